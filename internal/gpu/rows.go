package gpu

// This file gives each point of a nest, here called a row, a team of threads
// for its inner Independent loops. The host picks the team's size. Where rows
// differ in length, small teams pass the long ones on to larger teams.

import (
	"slices"

	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// The longest rows for a thread, a part of a warp, and a warp.
const (
	tinyRow   = 4
	shortRow  = 64
	mediumRow = 8192

	shortTeam = ir.ReduceLanes / batchSize
)

// teamLoops lists the loops in block that a team can share. It reports too
// whether a team can run block at all.
func teamLoops(block *ir.Block) (loops []*ir.Op, ok bool) {
	for _, op := range block.Ops {
		pointers := slices.Contains(ir.Types(op.Results), ir.Ptr)
		switch {
		case pointers && op.Effects()&(ir.Writes|ir.Allocates) != 0:
			return nil, false
		case isTeamLoop(op):
			loops = append(loops, op)
		case isTeamPath(op):
			for _, region := range op.Regions {
				inner, ok := teamLoops(region)
				if !ok {
					return nil, false
				}
				loops = append(loops, inner...)
			}
		}
	}
	return loops, true
}

func isTeamLoop(op *ir.Op) bool { return op.IsParallel() && !isShort(op) }

func isShort(loop *ir.Op) bool {
	if !loop.Code.IsCounted() {
		return false
	}
	trips, known := cost.ConstantTrips(loop)
	return known && trips < warpSize/2
}

// isTeamPath reports whether op is control flow that leads a whole team to such a loop.
func isTeamPath(op *ir.Op) bool {
	return (op.Code == ir.For || op.Code == ir.If) && op.Effects()&ir.Jumps == 0 &&
		slices.ContainsFunc(op.Regions, func(region *ir.Block) bool {
			return slices.ContainsFunc(region.Ops, func(inner *ir.Op) bool { return isTeamLoop(inner) || isTeamPath(inner) })
		})
}

func (n *nest) withTeams(whole box, loops []*ir.Op) {
	b, no := n.b, n.f.Bool(false)
	rows := n.cappedVolume(whole)
	few := b.Lt(rows, b.Int(int64(n.Threads/8)))
	alone, short, long := no, no, no
	if n.suitsThreads(loops) {
		alone = b.Not(few)
	}
	resizable := !slices.ContainsFunc(loops, func(op *ir.Op) bool { return op.Code == ir.Scan })
	shrinkable := resizable && n.Warp > 0 && !slices.ContainsFunc(loops, func(op *ir.Op) bool {
		return !anyOrder(op) && (op.Has(ir.Ordered) || inFlight(op, op.Body()) == 1)
	})
	if length := n.longest(loops); length != nil {
		alone = b.Or(alone, b.Le(length, b.Int(tinyRow)))
		short = b.And(n.f.Bool(shrinkable), b.Le(length, b.Int(shortRow)))
		long = b.And(n.f.Bool(resizable), b.And(b.Lt(b.Int(mediumRow), length), b.Lt(rows, b.Int(int64(n.Threads/warpSize)))))
	}
	teams := func(size int64) func() { return func() { n.launchTeams(whole, size) } }
	n.either(alone, func() { n.launch(whole, n.plain()) }, func() {
		if shrinkable && n.isUneven(loops) {
			n.balanced(whole)
			return
		}
		n.either(short, teams(shortTeam), func() { n.either(long, teams(int64(n.GroupThreads)), teams(warpSize)) })
	})
}

// suitsThreads reports whether rows, given enough of them, are best left to one
// thread each: neighbours read the same lines, or a team would idle in a serial loop.
func (n *nest) suitsThreads(loops []*ir.Op) bool {
	x := n.loops[n.order[0]]
	for _, op := range find(n.inner, isLoop) {
		inTeamLoop := slices.ContainsFunc(loops, func(loop *ir.Op) bool { return loop == op || loop.Encloses(op.Block) })
		if !inTeamLoop && !isShort(op) && !isTeamPath(op) {
			return true
		}
	}
	return !slices.ContainsFunc(loops, func(loop *ir.Op) bool {
		return slices.ContainsFunc(find(loop, isAccess), func(op *ir.Op) bool { return n.stride(op, x).isScattered() })
	})
}

// longest emits the most iterations that any of the loops has, or returns nil if the host cannot tell.
func (n *nest) longest(loops []*ir.Op) *ir.Value {
	length := n.b.Int(0)
	for _, loop := range loops {
		if slices.ContainsFunc(loop.Args[:2], n.loops[0].Defines) {
			return nil
		}
		length = n.b.Max(length, reduce.Trips(n.b, loop.Args[0], loop.Args[1]))
	}
	return length
}

// isUneven reports whether each row has one length of its own, which is known before it writes.
func (n *nest) isUneven(loops []*ir.Op) bool {
	first, ops := loops[0], n.inner.Body().Ops
	return slices.ContainsFunc(first.Args[:2], n.loops[0].Defines) && first.Parent() == n.inner &&
		!slices.ContainsFunc(loops, func(op *ir.Op) bool { return !slices.Equal(op.Args[:2], first.Args[:2]) }) &&
		!slices.ContainsFunc(ops[:slices.Index(ops, first)], func(op *ir.Op) bool { return op.Effects()&ir.Writes != 0 })
}

// teamGrid emits a grid of count teams. Body gets each team's number.
func (l *lowering) teamGrid(count *ir.Value, size int64, body func(t team, number *ir.Value)) {
	group := size
	if l.Warp > 0 {
		group = max(size, groupSize)
	}
	l.grid(l.b.WithInt(ir.Mul, count, size), group, func(th thread) {
		t, number := team{lowering: l, size: group, lane: th.local}.part(size)
		number = l.b.Add(l.b.WithInt(ir.Mul, th.group, group/size), number)
		if group == size {
			body(t, number)
		} else {
			l.when(l.b.Lt(number, count), func() { body(t, number) })
		}
	})
}

func (n *nest) coverRows(whole box, size int64, visit func(y layout)) {
	b := n.b
	n.cover(whole, b.WithInt(ir.Max, b.WithInt(ir.Div, n.threadLimit(n.inner), size), 1), func(part box) {
		visit(newLayout(b, part, n.order, n.plain().patch))
	})
}

func (n *nest) launchTeams(whole box, size int64) {
	n.coverRows(whole, size, func(y layout) {
		n.teamGrid(y.numbered, size, func(t team, number *ir.Value) { n.row(t, y, number, nil) })
	})
}

// balanced runs short rows at once, and lists the others for two more grids.
func (n *nest) balanced(whole box) {
	b, sizes := n.b, []int64{warpSize, int64(n.GroupThreads)}
	n.coverRows(whole, shortTeam, func(y layout) {
		counts := b.Alloc("row counts", 4, b.Int(8), 0)
		lists := b.Alloc("long rows", 4, b.WithInt(ir.Mul, y.numbered, 8), ir.Uninitialized)
		entry := func(list, k *ir.Value) *ir.Value { return b.WithInt(ir.Mul, b.Add(b.Mul(list, y.numbered), k), 4) }
		n.teamGrid(y.numbered, shortTeam, func(t team, number *ir.Value) {
			b.Scope(nil, func(row *ir.Op) tuple {
				n.row(t, y, number, func(length *ir.Value) {
					b.When(b.Lt(b.Int(shortRow), length), func() {
						b.When(t.leads(), func() {
							list := b.Convert(ir.I64, b.Lt(b.Int(mediumRow), length))
							k := atomic(b, ir.Add, counts, b.WithInt(ir.Mul, list, 4), n.f.Int(ir.I32, 1))
							b.Store(lists, entry(list, b.Convert(ir.I64, k)), b.Convert(ir.I32, number))
						})
						b.Break(row)
					})
				})
				return nil
			})
		})
		for list, size := range sizes {
			teams := b.WithInt(ir.Min, y.numbered, max(int64(n.Threads)/size, 1))
			n.teamGrid(teams, size, func(t team, first *ir.Value) {
				count := b.Convert(ir.I64, b.Load(ir.I32, counts, b.Int(4*int64(list))))
				b.Each(b.Int(0), ceilDiv(b, reduce.Trips(b, first, count), teams), func(round *ir.Value) {
					number := b.Load(ir.I32, lists, entry(b.Int(int64(list)), b.Add(first, b.Mul(round, teams))))
					n.row(t, y, b.Convert(ir.I64, number), nil)
				})
			})
		}
	})
}

// row emits one row for a team. Gate, if set, sees its length before anything is written.
func (n *nest) row(t team, y layout, number *ir.Value, gate func(length *ir.Value)) {
	b := n.b
	offsets, _ := y.point(b, number)
	r := rowRunner{team: t, cloner: ir.NewCloner(b), failed: n.f.Bool(false), gate: gate}
	r.cloner.Bind(n.indices(), n.corner(y.box, offsets, n.plain().copies)...)
	r.place = func(offset *ir.Value) *ir.Value {
		room := b.Sub(b.Int(ir.AttemptBits), log2(b, y.numbered))
		last := b.WithInt(ir.Sub, b.Apply(ir.Shl, b.Int(1), room), 1)
		return b.Add(b.Apply(ir.Shl, y.position(b, offsets), room), b.Min(offset, last))
	}
	r.block(n.inner.Body(), n.f.Bool(true))
}

// A rowRunner emits code for a team. All its threads repeat what only reads, and
// the first does what writes. No barrier stands in a branch, which some drivers
// get wrong: code that is not to run is turned off, one operation at a time.
type rowRunner struct {
	team
	cloner  *ir.Cloner
	place   func(offset *ir.Value) *ir.Value // the position of a fault within the row
	gate    func(length *ir.Value)
	failed  *ir.Value
	pending ir.Effects // since the last barrier
}

func (r *rowRunner) block(block *ir.Block, reached *ir.Value) (yields tuple) {
	b, c := r.b, r.cloner
	for _, op := range block.Ops[:len(block.Ops)-1] {
		b.Pos = op.Pos
		if op.IsPure() {
			c.Op(op)
			continue
		}
		switch active := b.And(reached, b.Not(r.failed)); {
		case isTeamLoop(op):
			c.Bind(op.Results, r.share(op, active)...)
		case !isTeamPath(op):
			c.Bind(op.Results, r.repeat(op, active)...)
		case op.Code == ir.For:
			c.Bind(op.Results, r.serialLoop(op, active)...)
		default:
			cond := c.Value(op.Args[0])
			then := r.block(op.Regions[0], b.And(reached, cond))
			c.Bind(op.Results, r.choose(cond, then, r.block(op.Regions[1], b.And(reached, b.Not(cond))))...)
		}
	}
	return c.Values(block.Terminator().Args)
}

// order emits a barrier if op could race with what came before it.
func (r *rowRunner) order(op *ir.Op) {
	effects := op.Effects() & (ir.Reads | ir.Writes)
	if effects != 0 && r.pending != 0 && (effects|r.pending)&ir.Writes != 0 {
		barrier(r.b, r.size)
		r.pending = 0
	}
	r.pending |= effects
}

func (r *rowRunner) repeat(op *ir.Op, active *ir.Value) tuple {
	r.order(op)
	writes, zeros := op.Effects()&ir.Writes != 0, r.zeros(op.Results)
	if writes {
		active = r.b.And(active, r.leads())
	}
	results := r.provided(active, append(zeros, r.f.Bool(false)), func() tuple {
		results, failed := r.attempt(op, r.place(r.b.Int(0)), zeros, func() tuple { return r.cloner.Op(op).Results })
		return append(slices.Clip(results), failed)
	})
	if !mayFault(op) {
		results = results[:len(zeros)]
	}
	if writes {
		results = r.broadcast(results)
	}
	return r.noteFailure(op, results)
}

// noteFailure takes the flag, if there is one, off the end of op's results.
func (r *rowRunner) noteFailure(op *ir.Op, results tuple) tuple {
	n := len(op.Results)
	if len(results) > n {
		r.failed = r.b.Or(r.failed, results[n])
	}
	return results[:n]
}

func (r *rowRunner) serialLoop(op *ir.Op, active *ir.Value) tuple {
	b, args := r.b, r.cloner.Values(op.Args)
	initial := args[2:]
	if mayFault(op) {
		initial = append(initial, r.failed)
	}
	before, failed := r.pending|op.Effects()&(ir.Reads|ir.Writes), r.failed
	loop := b.For(args[0], b.Select(active, args[1], args[0]), initial, func(i *ir.Value, carried tuple) tuple {
		r.pending = before
		r.cloner.Bind(op.Body().Params, append(tuple{i}, r.noteFailure(op, carried)...)...)
		return append(r.block(op.Body(), active), r.failed)[:len(initial)]
	})
	r.pending, r.failed = before, failed
	return r.noteFailure(op, loop.Results)
}

func (r *rowRunner) share(source *ir.Op, active *ir.Value) tuple {
	b := r.b
	op := r.detached(func() *ir.Op { return r.cloner.Op(source) })
	lo, hi := op.Args[0], b.Select(active, op.Args[1], op.Args[0])
	if r.gate != nil {
		r.gate(reduce.Trips(b, lo, hi))
		r.gate = nil
	}
	r.order(op)
	t := r.team
	t.position = func(i *ir.Value) *ir.Value { return r.place(b.Sub(i, lo)) }
	if op.Code == ir.Scan {
		return r.noteFailure(op, t.scanRow(op, lo, hi))
	}
	var blocks *ir.Value
	if t.size < warpSize {
		blocks = b.Int(1)
	}
	return r.noteFailure(op, t.broadcast(t.reduce(op, t.monoid(op), lo, hi, blocks)))
}
