package gpu

// This file does several steps of a time loop in one pass over memory.
//
// A point's value some sweeps later is a function of the points around it now,
// so a new nest computes just that, with nothing in between stored. Alone, a point
// would repeat most of its neighbours' work; the tiling of the nest shares it.
// The nest writes to spare arrays, and a second one comes back. The last steps
// run as they were written, which fills in the arrays that were skipped.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

const (
	maxFusedSweeps = 8
	maxFusedSize   = 500 // operations in a point of the new nest, indices apart
	// A pass pays when the arrays outgrow the cache: at this many points to each thread that the device holds.
	pointsPerThread = 8
)

// TileTime fuses the steps of the time loops in f that are not within parallel loops.
func TileTime(f *ir.Func, m machine.Machine) {
	l := newLowering(f, m)
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.For {
			return nil, false
		}
		for outer := op.Parent(); outer != nil; outer = outer.Parent() {
			if outer.IsParallel() {
				return nil, false
			}
		}
		if l.b = b; len(op.Body().Ops) > 1 {
			if t := l.findSweeps(op); t != nil {
				t.fuse()
			}
		}
		return nil, false
	})
}

// A pass is some steps of a time loop, from one set of arrays to another.
type pass struct {
	*timeLoop
	steps    int
	first    *ir.Value // the time loop's counter
	from, to map[*field]*ir.Value

	point  tuple
	atEdge bool // some of the points that it needs may be outside the box
	values map[event]*ir.Cloner
}

// An event is a sweep, counted from the start of a pass, at a point near the pass's own.
type event struct {
	sweep int
	shift
}

// sweepAt returns the sweep with the given number, counted from the start of a pass.
func (t *timeLoop) sweepAt(number int) *sweep { return t.sweeps[number%len(t.sweeps)] }

// source returns the last event before sweep number before that wrote n, as seen from at.
func (t *timeLoop) source(before int, at shift, n neighbour) (e event, ok bool) {
	for k := before - 1; k >= 0; k-- {
		if t.sweepAt(k).stores[n.field] != nil {
			return event{k, at.plus(n.shift)}, true
		}
	}
	return e, false
}

// cone returns the operations that a point needs for some steps, and how far its loads reach.
func (t *timeLoop) cone(steps int) (size int, reach shift) {
	seen := map[event]bool{}
	var visit func(before int, at shift, n neighbour)
	visit = func(before int, at shift, n neighbour) {
		reach = reach.reaching(at.plus(n.shift))
		if e, ok := t.source(before, at, n); ok && !seen[e] {
			s := t.sweepAt(e.sweep)
			seen[e], size = true, size+s.work()
			for _, next := range s.loads {
				visit(e.sweep, e.shift, next)
			}
		}
	}
	for _, f := range t.fields {
		if f.live {
			visit(steps*len(t.sweeps), shift{}, neighbour{field: f})
		}
	}
	return size, reach
}

func (t *timeLoop) fuse() {
	b, steps, reach := t.b, 0, shift{}
	for (steps+1)*len(t.sweeps) <= maxFusedSweeps {
		size, further := t.cone(steps + 1)
		if size > maxFusedSize {
			break
		}
		steps, reach = steps+1, further
	}
	live := slices.DeleteFunc(slices.Clone(t.fields), func(f *field) bool { return !f.live })
	if steps*len(t.sweeps) < 2 || len(live) == 0 || slices.ContainsFunc(live, func(f *field) bool { return b.Extent(f.base) == nil }) {
		return
	}
	t.f.Remarkf(t.loop.Pos, "on the GPU, %d sweeps share each pass over memory", steps*len(t.sweeps))
	lo := t.loop.Args[0]
	rounds := b.WithInt(ir.Div, b.WithInt(ir.Sub, b.Trips(lo, t.loop.Args[1]), 1), int64(2*steps))
	rounds = b.Select(t.suits(reach), rounds, b.Int(0))
	b.When(b.Lt(b.Int(0), rounds), func() {
		own, spare := map[*field]*ir.Value{}, map[*field]*ir.Value{}
		for _, f := range live {
			own[f], spare[f] = f.base, b.Alloc("spare", int64(f.t.Size()), b.Extent(f.base), ir.Uninitialized)
		}
		b.Each(b.Int(0), rounds, func(round *ir.Value) {
			first := b.Add(lo, b.WithInt(ir.Mul, round, int64(2*steps)))
			pass{timeLoop: t, steps: steps, first: first, from: own, to: spare}.emit(reach)
			pass{timeLoop: t, steps: steps, first: b.WithInt(ir.Add, first, int64(steps)), from: spare, to: own}.emit(reach)
		})
	})
	t.loop.Args[0] = b.Add(lo, b.WithInt(ir.Mul, rounds, int64(2*steps)))
}

// suits emits whether the box is large, and whether the points in and around it are distinct elements.
func (t *timeLoop) suits(reach shift) *ir.Value {
	b, ok, whole := t.b, t.f.Bool(true), box{}
	var near shift
	for _, s := range t.sweeps {
		for _, n := range s.loads {
			near = near.reaching(n.shift)
		}
	}
	for a, loop := range t.sweeps[0].loops {
		count := b.Trips(loop.Args[0], loop.Args[1])
		whole = append(whole, span{loop.Args[0], count})
		ok = b.And(ok, b.And(b.Le(b.Int(2*(reach[a]+wideBytes)), count), b.Le(count, b.Int(maxThreads))))
	}
	for _, f := range t.fields {
		least := b.Int(int64(f.t.Size()))
		for a, stride := range slices.Backward(f.strides) {
			bytes := stride.Emit(b)
			ok = b.And(ok, b.And(b.Le(least, bytes), b.Le(bytes, b.Int(maxThreads))))
			least = b.Mul(bytes, b.WithInt(ir.Add, whole[a].count, 2*near[a]))
		}
	}
	return b.And(ok, b.Le(b.Int(int64(pointsPerThread*t.Threads)), whole.cappedVolume(b)))
}

// emit writes the nests of a pass: one for whole tiles of the points that need
// only points in the box, and one, run once for each axis, for the others.
func (p pass) emit(reach shift) {
	b, loops := p.b, p.sweeps[0].loops
	inner := make(box, len(loops))
	for a, loop := range loops {
		start := b.WithInt(ir.Add, loop.Args[0], reach[a])
		if perWide := int64(wideBytes / p.fields[0].t.Size()); a == len(loops)-1 {
			start = b.WithInt(ir.And, b.WithInt(ir.Add, start, perWide-1), -perWide)
		}
		inner[a] = span{start, b.WithInt(ir.And, b.Sub(b.WithInt(ir.Sub, loop.Args[1], reach[a]), start), -tileSide)}
	}
	p.nest(inner, func(point tuple) tuple { return point })

	p.atEdge = true
	b.Each(b.Int(0), b.Int(int64(len(loops))), func(axis *ir.Value) {
		// Earlier axes are done but for their inner parts, and this one skips its own.
		edges, gaps := make(box, len(loops)), make(tuple, len(loops))
		for a, loop := range loops {
			gaps[a] = b.Select(b.Eq(axis, b.Int(int64(a))), inner[a].count, b.Int(0))
			done, rest := b.Lt(b.Int(int64(a)), axis), b.Sub(b.Sub(loop.Args[1], loop.Args[0]), gaps[a])
			edges[a] = span{b.Select(done, inner[a].start, loop.Args[0]), b.Select(done, inner[a].count, rest)}
		}
		p.nest(edges, func(point tuple) tuple {
			for a, i := range point {
				point[a] = b.Select(b.Lt(i, inner[a].start), i, b.Add(i, gaps[a]))
			}
			return point
		})
	})
}

// nest emits loops over x. Place turns their counters into a point.
func (p pass) nest(x box, place func(counters tuple) tuple) {
	var bounds []tuple
	for _, s := range x {
		bounds = append(bounds, tuple{s.start, p.b.Add(s.start, s.count)})
	}
	p.parallelNest(bounds, nil, func(counters tuple) { p.emitPoint(place(counters)) }).Pos = p.sweeps[0].loops[0].Pos
}

func (p pass) emitPoint(point tuple) {
	b := p.b
	p.point, p.values = point, map[event]*ir.Cloner{}
	for _, f := range p.fields {
		if f.live {
			e, _ := p.source(p.steps*len(p.sweeps), shift{}, neighbour{field: f})
			stored := p.evaluate(e).Values(p.sweepAt(e.sweep).stores[f].Args)
			b.Store(p.to[f], stored[1], stored[2])
		}
	}
}

// evaluate emits an event, but for its stores. One outside the box is moved into
// it, so that its loads are in range; its values are not used.
func (p pass) evaluate(e event) *ir.Cloner {
	if c := p.values[e]; c != nil {
		return c
	}
	b, s, c := p.b, p.sweepAt(e.sweep), ir.NewCloner(p.b)
	c.Bind(tuple{p.loop.Index()}, b.WithInt(ir.Add, p.first, int64(e.sweep/len(p.sweeps))))
	for a, loop := range s.loops {
		i := b.WithInt(ir.Add, p.point[a], e.shift[a])
		if p.atEdge {
			i = b.Min(b.Max(i, loop.Args[0]), b.WithInt(ir.Sub, loop.Args[1], 1))
		}
		c.Bind(tuple{loop.Index()}, i)
	}
	for _, op := range s.ops {
		if n, ok := s.loads[op]; ok {
			c.Bind(op.Results, p.read(e, n, c.Value(op.Args[1])))
		} else if op.Code != ir.Store {
			c.Op(op)
		}
	}
	p.values[e] = c
	return c
}

// read emits what event e finds at a neighbour. Outside the box, no sweep changes an array.
func (p pass) read(e event, n neighbour, offset *ir.Value) *ir.Value {
	b, inside := p.b, p.f.Bool(true)
	var value *ir.Value
	if source, ok := p.source(e.sweep, e.shift, n); ok {
		value = p.evaluate(source).Value(p.sweepAt(source.sweep).stores[n.field].Stored())
	} else {
		value = b.Load(n.t, p.from[n.field], offset)
	}
	if !p.atEdge {
		return value
	}
	for a, loop := range p.sweeps[0].loops {
		i := b.WithInt(ir.Add, p.point[a], e.shift[a]+n.shift[a])
		inside = b.And(inside, b.And(b.Le(loop.Args[0], i), b.Lt(i, loop.Args[1])))
	}
	return b.Select(inside, value, b.Load(n.t, n.base, offset))
}
