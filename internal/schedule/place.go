package schedule

// This file moves a producer into a loop of its consumer, where it computes just
// the windows (window.go) that the iteration reads, into an array of their size:
//
//	for y { t[y] = f(y) }; for y0 { for y1 { t[32*y0+y1] + t[32*y0+y1+2] } }
//	=>  for y0 { t = make(34); for y in 32*y0..32*y0+34 { t[y-32*y0] = f(y) }; for y1 { ... } }
//
// Neighbouring iterations repeat work, but stay independent. With store_at they
// run in order instead, and the window slides (slide.go).

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A placement is the plan to compute a nest within a consumer's loop.
type placement struct {
	nest, consumer *ir.Op
	arrays         []*temporary
	loops          []*ir.Op // of the nest: those that have windows
	windows        map[*ir.Op]*window
}

func (s *scheduler) computeAt(o operands) error {
	consumer, storage := o.loops[0], s.storage[sliceName(o.store)]
	if consumer.Encloses(o.store.Block) {
		return nil // it came along with another output of its nest
	}
	p, err := s.planPlacement(o.store, consumer)
	if err != nil {
		return err
	}
	if storage != nil && storage != consumer && !storage.Encloses(consumer.Block) {
		return fmt.Errorf("it is stored at loop %s, which is not around loop %s", storage.Name, consumer.Name)
	}
	for _, loop := range p.loops {
		if err := s.renumberable(loop); err != nil {
			return err
		}
	}
	for _, t := range p.arrays {
		t.Commit()
	}
	if storage == nil || storage == consumer {
		s.place(p)
		return nil
	}
	if why := p.checkSlides(); why != nil {
		s.f.Remarkf(o.store.Pos, "%s is stored at loop %s, where it is computed: %v", sliceName(o.store), consumer.Name, why)
		s.place(p)
		return nil
	}
	s.slide(p)
	return nil
}

// storeAt only notes the loop, for the compute_at that follows.
func (s *scheduler) storeAt(o operands) error {
	s.storage[sliceName(o.store)] = o.loops[0]
	return nil
}

// storageFirst puts each store_at just before the compute_at of its stage. One
// that stands alone gets a compute_at for the same loop.
func storageFirst(calls []call) (ordered []call) {
	find := func(name string, c call) int {
		return slices.IndexFunc(calls, func(d call) bool { return d.name.text == name && d.stage.text == c.stage.text })
	}
	for _, c := range calls {
		switch {
		case c.name.text == "compute_at" && find("store_at", c) >= 0:
			ordered = append(ordered, calls[find("store_at", c)], c)
		case c.name.text != "store_at":
			ordered = append(ordered, c)
		case find("compute_at", c) < 0:
			ordered = append(ordered, c, call{c.stage, word{"compute_at", c.name.pos}, c.args})
		}
	}
	return ordered
}

func (s *scheduler) planPlacement(store, consumer *ir.Op) (*placement, error) {
	first, err := s.temporaryOf(store)
	if err != nil {
		return nil, err
	}
	p := &placement{nest: first.nest, consumer: consumer, arrays: []*temporary{first}, windows: map[*ir.Op]*window{}}
	if len(p.nest.Results) > 0 {
		return nil, fmt.Errorf("loop %s also computes a value from all its iterations", p.nest.Name)
	}
	if err := s.gatherArrays(p); err != nil {
		return nil, err
	}
	if err := p.checkMoves(); err != nil {
		return nil, err
	}
	for _, d := range first.loops() {
		if w := p.windowOf(d.loop); w != nil {
			p.loops, p.windows[d.loop] = append(p.loops, d.loop), w
		}
	}
	for _, t := range p.arrays {
		if p.loops == nil || p.windows[t.grid[0].loop] == nil && t.grid[0].extent == nil {
			return nil, fmt.Errorf("an iteration of loop %s may read any part of %s, which each would then compute in full", consumer.Name, t.name())
		}
	}
	return p, nil
}

// gatherArrays adds the other slices that the nest writes. They move with it.
func (s *scheduler) gatherArrays(p *placement) error {
	for _, a := range p.arrays[0].In(p.nest) {
		if !a.Writes() || p.holds(a.Base) {
			continue
		}
		t, err := s.temporaryOf(a.Op)
		if err == nil && t.nest != p.nest {
			err = errors.New("it has another producer")
		}
		if err != nil {
			return fmt.Errorf("its loop also writes %s, and %w; separate them with fission(%s)", sliceName(a.Op), err, p.nest.Name)
		}
		p.arrays = append(p.arrays, t)
	}
	return nil
}

// holds reports whether base points to memory that moves with the nest.
func (p *placement) holds(base *ir.Value) bool {
	return base.Is(ir.Alloc) && p.nest.Defines(base) ||
		slices.ContainsFunc(p.arrays, func(t *temporary) bool { return t.alloc.Result() == base })
}

// checkMoves checks that the nest may run later, in part, and more than once.
func (p *placement) checkMoves() error {
	for _, t := range p.arrays {
		for _, read := range t.reads {
			if !p.consumer.Encloses(read.op.Block) || p.consumer.Code == ir.Scan {
				return fmt.Errorf("%s at line %d is read outside the body of loop %s", read.op.Name, read.op.Pos.Line, p.consumer.Name)
			}
		}
		if err := t.checkFresh(); err != nil {
			return err
		}
	}
	for op := range p.nest.Nested() {
		if op.Code.OwnEffects()&ir.Faults != 0 {
			return fmt.Errorf("line %d may panic, in an iteration that would be skipped", op.Pos.Line)
		}
		if op.Code == ir.Load && !p.holds(op.Args[0]) {
			if err := p.arrays[0].checkInput(op); err != nil {
				return err
			}
		}
	}
	return nil
}

// windowOf returns the part of one of the nest's loops that the consumer needs, or nil for all.
func (p *placement) windowOf(loop *ir.Op) *window {
	if loop.Code != ir.For || len(loop.Results) > 0 || !loop.Has(ir.Independent) {
		return nil
	}
	var needs []need
	for _, t := range p.arrays {
		k := slices.IndexFunc(t.loops(), func(d dimension) bool { return d.loop == loop })
		if k < 0 || !t.owns(k) {
			return nil
		}
		for _, read := range t.reads {
			needs = append(needs, need{t.counter(k, read.at[k]), read.op, t.prover})
		}
	}
	return windowOver(p.consumer, needs)
}

// place carries out p with arrays that each iteration makes afresh.
func (s *scheduler) place(p *placement) {
	layouts := make([]layout, len(p.arrays))
	s.f.InsertAt(p.consumer.Body(), 0, func(b *ir.Builder) {
		for i, t := range p.arrays {
			l, bytes := p.layout(b, t, 0)
			l.array = t.realloc(b, bytes)
			layouts[i] = l
		}
	})
	s.moveIn(p, layouts[len(layouts)-1].array.Def.Position()+1)
	for i, t := range p.arrays {
		s.relocate(t, layouts[i])
	}
}

// A layout says where an array keeps each cell of a temporary.
type layout struct {
	array            *ir.Value
	origins, strides []poly.Poly
	wrap             func(b *ir.Builder, row *ir.Value) *ir.Value // if not nil, where a ring keeps a row
}

// maxFixedWindow is the longest window that is not cut down to a smaller array.
const maxFixedWindow = 256

// layout emits the size of t's windows in the dimensions from first on.
func (p *placement) layout(b *ir.Builder, t *temporary, first int) (l layout, bytes *ir.Value) {
	l.origins, l.strides = make([]poly.Poly, len(t.grid)), make([]poly.Poly, len(t.grid))
	stride, bytes := one, b.Int(1)
	for k := len(t.grid) - 1; k >= first; k-- {
		d := t.grid[k]
		extent := d.extent
		if w := p.windows[d.loop]; w != nil {
			l.origins[k], extent = w.start.Sub(t.counter(k, nil)), w.length
			if n, constant := extent.Int(); d.extent != nil && (!constant || n > maxFixedWindow || k == 0 && !bytes.IsConst()) {
				l.origins[k] = poly.Atom(b.Max(l.origins[k].Emit(b), b.Int(0)))
				extent = poly.Atom(b.Min(extent.Emit(b), d.extent.Emit(b)))
			}
		}
		l.strides[k], stride = stride, stride.Mul(extent)
		bytes = b.Mul(bytes, b.Max(extent.Emit(b), b.Int(0)))
	}
	return l, bytes
}

// realloc emits the array that takes t's place.
func (t *temporary) realloc(b *ir.Builder, bytes *ir.Value) *ir.Value {
	size := t.alloc.Buffer.ElemSize
	if _, whole := (poly.Cache{}).Of(bytes).Div(max(size, 1)); !whole { // an array has whole elements
		size = 1
	}
	array := b.Alloc(t.name(), size, bytes, 0)
	if t.isCovered() {
		array.Def.Flags = ir.Uninitialized
	}
	return array
}

func (l layout) offset(b *ir.Builder, at []poly.Poly) *ir.Value {
	var offset poly.Poly
	for k, i := range at {
		if k == 0 && l.wrap != nil {
			i = poly.Atom(l.wrap(b, i.Emit(b)))
		}
		offset = offset.Add(i.Sub(l.origins[k]).Mul(l.strides[k]))
	}
	return offset.Emit(b)
}

// moveIn puts the nest into the consumer's body, at the given index, and keeps its loops to their windows.
func (s *scheduler) moveIn(p *placement, at int) {
	p.nest.Remove()
	s.f.InsertAt(p.consumer.Body(), at, func(b *ir.Builder) { b.Block.Append(p.nest) })
	for _, loop := range p.loops {
		s.f.Before(loop, func(b *ir.Builder) {
			w := p.windows[loop]
			loop.Args[0], loop.Args[1] = b.Max(loop.Args[0], w.start.Emit(b)), b.Min(loop.Args[1], w.end(b))
		})
	}
	for _, loop := range append([]*ir.Op{p.nest}, loopsIn(p.nest)...) {
		rename(loop, loop.Name, relatives(loop))
	}
}

// relocate sends t's accesses to another array, and drops the old one.
func (s *scheduler) relocate(t *temporary, l layout) {
	for _, c := range slices.Concat(t.own, t.reads) {
		s.f.Before(c.op, func(b *ir.Builder) { c.op.Args[0], c.op.Args[1] = l.array, l.offset(b, c.at) })
	}
	t.alloc.Remove()
}

// end emits the counter that follows the window.
func (w *window) end(b *ir.Builder) *ir.Value {
	end := w.lasts[0].Add(one).Emit(b)
	for _, last := range w.lasts[1:] {
		end = b.Min(end, last.Add(one).Emit(b))
	}
	return end
}
