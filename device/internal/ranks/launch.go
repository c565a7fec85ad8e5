package ranks

// This file runs a nest: fetch, compute, and deliver.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/distribute"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A launch is a nest with the arguments of its latest run. It is reused, as a
// time loop on a small grid must not wait for the allocator.
type launch struct {
	*call
	*distribute.Nest
	distribute.Arguments
	operands []operand // by the nest's arrays
	used     []*array  // the distributed ones among those, once each
	placed   *placement
	posted   []message // which are under way

	record  distribute.Record
	kernels map[*ir.Func]*engine.Kernel // compiled when this rank first needs them
	plans   map[string]*placement
	key     []byte // spare
	ranger  ranger
}

func newLaunch(n *distribute.Nest) *launch {
	return &launch{Nest: n, record: n.NewRecord(), kernels: map[*ir.Func]*engine.Kernel{}, plans: map[string]*placement{}}
}

// An operand is a slice: part of launch.used[use], or if use is -1, memory that every rank has.
type operand struct {
	use    int
	offset int64
}

// A worker runs the shares of one launch, for one kind of nest.
type worker interface {
	// work runs this rank's share, and calls finish before it needs what is being fetched.
	work() error
	// handOver follows each turn, and passes on what the next share starts from.
	handOver(from int)
	// results are the loop's, on every rank.
	results() (distribute.Tuple, error)
}

func (l *launch) perform(c *call, args []uint64) (_ distribute.Tuple, err error) {
	l.call, l.Arguments = c, l.Nest.Arguments(args)
	defer func() { l.call = nil }() // which holds the call's own arrays
	if l.Hi <= l.Lo {
		return l.Initial, nil
	}
	if err := l.findOperands(); err != nil {
		return nil, err
	}
	if l.placed, err = l.placement(); err != nil {
		return nil, err
	}
	l.record.SetLaunch(c.arguments, l.Arguments)
	p, w := l.placed, l.newWorker()
	for turn, r := range p.rounds {
		if err := l.round(r, w, p.mine == turn || p.mine >= 0 && !p.inTurns); err != nil {
			return nil, err
		}
		if p.inTurns {
			w.handOver(p.shares[turn].rank)
		}
	}
	return w.results()
}

func (l *launch) newWorker() worker {
	if l.Kind == distribute.Tree {
		return &treeWorker{launch: l}
	}
	l.ranger = ranger{l, l.Initial}
	return &l.ranger
}

func (l *launch) findOperands() error {
	l.operands, l.used = l.operands[:0], l.used[:0]
	for k, address := range l.Addresses {
		a, offset := l.find(address)
		if source := l.Arrays[k]; a == nil && source.Written && l.roomAt(address) > 0 {
			return fmt.Errorf("%v: the loop writes %s, which is not a distributed slice", l.Pos, source.Name)
		}
		if a != nil && !slices.Contains(l.used, a) {
			l.used = append(l.used, a)
		}
		l.operands = append(l.operands, operand{slices.Index(l.used, a), offset})
	}
	return nil
}

func (l *launch) round(r *round, w worker, working bool) error {
	// A halo stays good until its array is written. Between calls, Go code may have done that.
	for _, m := range r.fetches {
		if r.fetched <= max(l.started, l.used[m.use].changed) {
			l.posted = append(l.posted, m)
		}
	}
	r.fetched = l.tick()
	err := l.post()
	if err == nil && working {
		err = w.work()
	}
	if err = cmp.Or(err, l.finish()); err != nil { // even a failed call must not leave its arrays to the network
		return err
	}
	for k, o := range l.operands {
		if o.use >= 0 && l.Arrays[k].Written {
			l.used[o.use].changed = l.tick()
		}
	}
	l.posted = append(l.posted, r.deliveries...)
	return cmp.Or(l.post(), l.finish())
}

// post starts the posted messages. Receives go first, so that what comes need not be buffered.
func (l *launch) post() error {
	if l.local.GPU != nil {
		if err := l.download(l.posted); err != nil {
			l.posted = nil
			return err
		}
	}
	for _, m := range l.posted {
		if !m.sends {
			l.net.Receive(m.peer, l.used[m.use].bytes(m.bytes))
		}
	}
	for _, m := range l.posted {
		if m.sends {
			l.send(m.peer, l.used[m.use].bytes(m.bytes))
		}
	}
	return nil
}

// finish waits for the posted messages, if any are left.
func (l *launch) finish() (err error) {
	if len(l.posted) > 0 {
		l.net.Wait()
	}
	for _, m := range l.posted {
		if !m.sends && err == nil {
			err = l.used[m.use].upload(m.bytes)
		}
	}
	l.posted = l.posted[:0]
	return err
}

// download takes from the GPU what is to be sent, once however many ranks get it.
func (l *launch) download(messages []message) (err error) {
	sent := make([][]ranges.Range, len(l.used))
	for _, m := range messages {
		if m.sends {
			sent[m.use] = append(sent[m.use], m.bytes)
		}
	}
	for use, a := range l.used {
		for _, r := range ranges.Join(sent[use]...) {
			err = errors.Join(err, a.download(r))
		}
	}
	return err
}

// run calls one of the nest's kernels on some iterations of a stretch.
func (l *launch) run(f *ir.Func, s stretch, iterations ranges.Range) error {
	for k, o := range l.operands {
		if address := l.Addresses[k]; o.use < 0 {
			l.record.SetArray(k, address, l.roomAt(address), 0)
		} else if extent := s.extents[o.use]; extent.IsEmpty() {
			l.record.SetArray(k, l.used[o.use].address(0), 0, -o.offset)
		} else {
			l.record.SetArray(k, l.used[o.use].workingAddress(extent.Lo), extent.Len(), extent.Lo-o.offset)
		}
	}
	l.record.SetRange(iterations.Lo, iterations.Hi+1)
	if l.local.GPU != nil {
		return l.invoke(f, l.local.GPU.Compile)
	}
	return l.invoke(f, l.local.CPU)
}

func (l *launch) invoke(f *ir.Func, backend engine.Backend) (err error) {
	if l.kernels[f] == nil {
		if l.kernels[f], err = engine.New(f, backend, compile.Options{}); err != nil {
			return err
		}
	}
	return l.kernels[f].Run(l.record.Pointer())
}

// combine returns x ⊕ y.
func (l *launch) combine(x, y distribute.Tuple) (distribute.Tuple, error) {
	l.record.SetOperands(x, y)
	err := l.invoke(l.Combine, l.local.CPU)
	return l.record.Results(), err
}
