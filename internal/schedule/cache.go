package schedule

// This file packs what each iteration of a loop reads of a slice into a local
// array, in the order in which it is read:
//
//	for i { for j { for p { b[p*n+j] } } }
//	=>  for p { for j { t[p][j] = b[p*n+j] } }; for i { for j { for p { t[p][j] } } }
//
// The array has a dimension for each inner loop that the address depends on,
// the vectorised one last. The copy reads just the elements that the loops would.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// cache packs the slice's loads within a loop. Under a vectorised loop, it
// leaves alone those that are the same in all lanes.
func (s *scheduler) cache(o operands) error {
	loop := o.loops[0]
	if s.machine.GPU {
		if err := s.prepareToShare(loop); err != nil {
			return err
		}
	}
	var loads []*ir.Op
	var names []string
	for op := range loop.Nested() {
		if op.Code != ir.Load || op.Result().Type == ir.Ptr || op.Parent() == loop {
			continue
		}
		uniform := func(l *ir.Op) bool { return l.Lanes > 1 && loop.Encloses(l.Block) && !addressUses(op, l) }
		if !slices.ContainsFunc(loopsAround(op), uniform) {
			if names = append(names, sliceName(op)); sliceName(op) == o.slice {
				loads = append(loads, op)
			}
		}
	}
	if loads == nil {
		return fmt.Errorf("the loops within %s read nothing of %s that could be cached; %s", loop.Name, o.slice, listing("slice", names))
	}
	var packs []*pack
	for _, load := range loads {
		p, err := s.planPack(loop, load)
		if err != nil {
			return err
		}
		packs = append(packs, p)
	}
	if s.machine.GPU {
		packs = s.packHalos(packs)
	}
	for _, p := range packs {
		s.pack(p)
	}
	return nil
}

// addressUses reports whether the address of an access within loop depends on loop's counter.
func addressUses(access, loop *ir.Op) bool {
	return uses(access.Args[0], loop) || uses(access.Args[1], loop)
}

// uses reports whether v may depend on loop's counter, other than through the bounds of inner loops.
func uses(v *ir.Value, loop *ir.Op) bool {
	innerCounter := func(v *ir.Value) bool { return depend.IsCounter(v) && v != loop.Index() }
	return !madeOf(loop, v, innerCounter, func(op *ir.Op) bool { return op.Regions == nil })
}

// A pack is the plan for one load.
type pack struct {
	load  *ir.Op
	nest  *ir.Op      // the copy goes before it
	dims  []*ir.Op    // loops
	facts []poly.Poly // hold for just the counters of dims at which load runs
	known *depend.System
}

func (s *scheduler) planPack(loop, load *ir.Op) (*pack, error) {
	var path []*ir.Op
	for at, op := load, load.Parent(); op != loop; at, op = op, op.Parent() {
		// Only a check that comes first can be what keeps the load in bounds.
		if op.Code != ir.For && op.Code != ir.Reduce || op.Effects()&ir.Jumps != 0 || slices.ContainsFunc(at.Block.Ops[:at.Position()], mayFault) {
			return nil, fmt.Errorf("%s may be skipped, or checked, within the statement at line %d", load.Name, op.Pos.Line)
		}
		path = append([]*ir.Op{op}, path...)
	}
	p := &pack{load: load, nest: path[0]}
	s.hoist(p.nest)
	scope := s.deps.Within(p.nest)
	if !madeOf(p.nest, load.Args[0], depend.IsCounter, rereadable(scope)) || !madeOf(p.nest, load.Args[1], depend.IsCounter, rereadable(scope)) {
		return nil, fmt.Errorf("the index of %s is not known before loop %s starts", load.Name, p.nest.Name)
	}
	if pair := overwriter(scope, load); pair != nil {
		return nil, fmt.Errorf("%v, so a copy would be stale", pair)
	}
	if err := p.findDomain(scope, path); err != nil {
		return nil, err
	}
	if s.machine.GPU { // adjacent threads copy adjacent elements
		slices.SortStableFunc(p.dims, func(x, y *ir.Op) int { return p.closeness(scope, x) - p.closeness(scope, y) })
	}
	scope.ExpectModest()
	scope.Commit()
	return p, nil
}

// closeness is 1 if loop moves the load by a constant, and otherwise 0.
func (p *pack) closeness(scope *depend.Scope, loop *ir.Op) int {
	stride, _, _ := scope.Poly(p.load.Args[1]).Linear(loop.Index())
	if n, constant := stride.Int(); constant && n != 0 {
		return 1
	}
	return 0
}

// findDomain sets dims, and projects the bounds of the loops around the load onto them.
func (p *pack) findDomain(scope *depend.Scope, path []*ir.Op) error {
	for _, loop := range path {
		facts, err := affineBounds(scope, p.nest, loop)
		if err != nil {
			return err
		}
		p.facts = append(p.facts, facts...)
	}
	p.known = scope.At(p.nest.Block)
	for _, loop := range slices.Backward(path) {
		if addressUses(p.load, loop) {
			p.dims = append([]*ir.Op{loop}, p.dims...)
			continue
		}
		var exact bool
		if p.facts, exact = eliminate(p.facts, loop.Index()); !exact {
			return fmt.Errorf("loop %s skips some of what a copy would read", loop.Name)
		}
	}
	slices.SortStableFunc(p.dims, func(x, y *ir.Op) int { return max(x.Lanes, 1) - max(y.Lanes, 1) })
	return nil
}

// shadows returns for each k the facts about dims[:k].
func shadows(facts []poly.Poly, dims []*ir.Op) [][]poly.Poly {
	levels := make([][]poly.Poly, len(dims)+1)
	levels[len(dims)] = facts
	for k, loop := range slices.Backward(dims) {
		levels[k], _ = eliminate(levels[k+1], loop.Index())
	}
	return levels
}

func (s *scheduler) pack(p *pack) {
	t, name := p.load.Result().Type, sliceName(p.load)+"_cache"
	var array *ir.Value
	offset := poly.Const(0)
	s.f.Before(p.nest, func(b *ir.Builder) {
		bytes := b.Int(int64(t.Size()))
		for k, loop := range slices.Backward(p.dims) {
			alone := shadows(p.facts, slices.Concat(p.dims[k:k+1], p.dims[:k], p.dims[k+1:]))[1]
			lo, hi := limits(b, essential(p.known, alone, loop.Index()), loop.Index(), poly.Atom)
			polys := poly.Cache{}
			offset = offset.Add(poly.Atom(loop.Index()).Sub(polys.Of(lo)).Mul(polys.Of(bytes)))
			bytes = b.Mul(bytes, b.Trips(lo, hi))
		}
		array = b.Alloc(name, int64(t.Size()), bytes, ir.Uninitialized)
		p.emitCopy(b, array, offset)
	})
	s.f.Before(p.load, func(b *ir.Builder) { p.load.Args = []*ir.Value{array, offset.Emit(b)} })
}

// emitCopy emits the loops that fill array.
func (p *pack) emitCopy(b *ir.Builder, array *ir.Value, offset poly.Poly) {
	levels, copies := shadows(p.facts, p.dims), ir.NewCloner(b)
	copied := func(v *ir.Value) poly.Poly { return poly.Atom(copies.Value(v)) }
	var level func(k int)
	level = func(k int) {
		if k == len(p.dims) {
			value := recompute(copies, p.nest, p.load.Result())
			b.Store(array, offset.Substitute(copied).Emit(b), value).Name = array.Def.Buffer.Name
			return
		}
		counter := p.dims[k].Index()
		lo, hi := limits(b, essential(p.known.With(levels[k]...), levels[k+1], counter), counter, copied)
		loop := likeLoop(b.Each(lo, hi, func(i *ir.Value) {
			copies.Bind([]*ir.Value{counter}, i)
			level(k + 1)
		}), p.dims[k])
		loop.Flags, loop.Lanes = ir.Independent, 0
	}
	b.When(allHold(b, slices.DeleteFunc(slices.Clone(levels[0]), p.known.Proves)), func() { level(0) })
}
