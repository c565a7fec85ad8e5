package depend

import (
	"slices"

	"github.com/weft-go/weft/internal/intset"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A Pair is a run of access A and a run of access B, in one execution of a
// scope, that touch the same byte.
type Pair struct {
	A, B *Access

	scope *Scope
	// The accesses meet just if every gap is closed: one for each level of a
	// [][]T. Without gaps, nothing is known.
	gaps []gap

	plain, guarded *System     // made when first needed
	unsolved       []poly.Poly // distances that plain knows too little about
	excluded       []badCase   // what guarded takes for granted
}

// A gap is closed when least <= distance <= most.
type gap struct {
	distance    poly.Poly
	least, most int64
}

// Find returns the first pair, of one access from as and one from bs, that
// passes the test, or nil. It skips pairs that may run in either order: two
// loads, two like Updates, and those that never meet.
//
// Neighbouring accesses are first tried as one wide access, so the test must
// not tell apart the accesses of a loop's body but by asking the pair.
func (s *Scope) Find(as, bs []*Access, test func(*Pair) bool) *Pair {
	others := families(bs)
	for _, x := range families(as) {
		for _, y := range others {
			p := s.try(x.hull, y.hull, test)
			if p != nil && (x.hull != x.members[0] || y.hull != y.members[0]) {
				p = s.findAmong(x.members, y.members, test)
			}
			if p != nil {
				return p
			}
		}
	}
	return nil
}

func (s *Scope) findAmong(as, bs []*Access, test func(*Pair) bool) *Pair {
	for _, a := range as {
		for _, b := range bs {
			if p := s.try(a, b, test); p != nil {
				return p
			}
		}
	}
	return nil
}

func (s *Scope) try(a, b *Access, test func(*Pair) bool) *Pair {
	if !a.Writes() && !b.Writes() || commute(a.Op, b.Op) {
		return nil
	}
	if p := s.Pair(a, b); p != nil && test(p) {
		return p
	}
	return nil
}

// A family is the like accesses of one loop's body whose offsets differ by constants.
type family struct {
	hull    *Access
	members []*Access
}

func families(accesses []*Access) []*family {
	type key struct {
		block  *ir.Block
		base   *ir.Value
		code   ir.Code
		update int64
		t      ir.Type
		offset string
	}
	var list []*family
	byKey := map[key]*family{}
	for _, a := range accesses {
		start, rest := a.Offset.Constant()
		body := a.block
		for body.Parent != nil && !body.Parent.Code.IsLoop() {
			body = body.Parent.Block
		}
		k := key{body, a.Base, a.Op.Code, a.Op.Imm, a.Op.AccessType(), rest.String()}
		f := byKey[k]
		if f == nil {
			f = &family{hull: a}
			byKey[k], list = f, append(list, f)
		} else {
			old, _ := f.hull.Offset.Constant()
			least, end := min(start, old), max(start+a.Size, old+f.hull.Size)
			f.hull = &Access{f.hull.Op, a.Base, rest.Add(poly.Const(least)), end - least, body}
		}
		f.members = append(f.members, a)
	}
	return list
}

// Pair returns the pair of a and b, or nil if it is plain that they never meet.
func (s *Scope) Pair(a, b *Access) *Pair {
	if !s.mayShare(a.Base, b.Base) {
		return nil
	}
	p := &Pair{A: a, B: b, scope: s}
	if s.fuel--; s.fuel > 0 {
		p.gaps = s.gapsBetween(a, b)
	}
	for _, g := range p.gaps {
		if g.least > g.most || len(g.distance) == 0 && (g.least > 0 || g.most < 0) {
			return nil
		}
	}
	return p
}

func (s *Scope) gapsBetween(a, b *Access) []gap {
	var gaps []gap
	switch x, y := a.Base, b.Base; {
	case x == y && !s.Varies(x):
	case isRow(x) && isRow(y) && x.Def.Buffer == y.Def.Buffer:
		// Rows that do not overlap are one array just if they come from one cell.
		if gaps = s.gapsBetween(s.access(x.Def), s.access(y.Def)); gaps == nil {
			return nil
		}
	case x == y && x.Is(ir.Alloc):
		// Each run of an Alloc gives another array.
		for op := x.Def.Parent(); op != nil; op = op.Parent() {
			if op.Code.IsCounted() {
				i := poly.Atom(op.Index())
				gaps = append(gaps, gap{distance: s.second(i).Sub(i)})
			}
		}
	default:
		return nil
	}
	constant, distance := s.second(b.Offset).Sub(a.Offset).Constant()
	if !tame(distance) || !tame(poly.Const(constant)) {
		return append(gaps, gap{distance: s.unknown()})
	}
	var unit int64
	for _, t := range distance {
		unit = intset.GCD(unit, t.Coef)
	}
	unit = max(unit, 1)
	distance, _ = distance.Div(unit)
	return append(gaps, gap{distance, -intset.FloorDiv(b.Size-1+constant, unit), intset.FloorDiv(a.Size-1-constant, unit)})
}

// isRow reports whether ptr is read from an argument, and overlaps no other pointer that is.
func isRow(ptr *ir.Value) bool {
	return ptr.Is(ir.Load) && ptr.Def.Buffer != nil && ptr.Def.Buffer.Class == 0 && ptr.Def.Buffer.Parent != nil
}

// Later returns what p, a polynomial in the scope's values, is when B runs. As
// it stands, it is what it is when A runs.
func (p *Pair) Later(q poly.Poly) poly.Poly { return p.scope.second(q) }

// Distance returns the counter of loop when B runs, less that when A runs.
func (p *Pair) Distance(loop *ir.Op) poly.Poly {
	i := poly.Atom(loop.Index())
	return p.Later(i).Sub(i)
}

// Possible reports whether the accesses may meet with each polynomial at least
// zero. A false answer may rest on guards: see [Scope.Commit].
func (p *Pair) Possible(facts ...poly.Poly) bool {
	if p.plain == nil {
		p.solve()
	}
	if !p.plain.Possible(facts...) {
		return false
	}
	if p.guarded == nil && len(p.unsolved) > 0 && p.scope.assumes {
		p.guarded = p.plain.With()
		for _, d := range p.unsolved {
			p.guarded.equate(d, &p.excluded)
		}
	}
	if p.excluded == nil || p.guarded.Possible(facts...) {
		return true
	}
	p.scope.assumed = append(p.scope.assumed, p.excluded...)
	return false
}

// Carried reports whether B may meet A in a later iteration of loop, the scope.
func (p *Pair) Carried(loop *ir.Op) bool {
	return !p.inStep(loop) && p.Possible(Below(nil, p.Distance(loop)))
}

// inStep spots, without a solver, accesses that only loop's counter moves and
// that meet within an iteration if at all.
func (p *Pair) inStep(loop *ir.Op) bool {
	for _, g := range p.gaps {
		if len(g.distance) == 2 {
			c := g.distance[1].Coef
			if g.distance.Equal(p.Distance(loop).Scale(c)) && max(g.most, -g.least) < max(c, -c) {
				return true
			}
		}
	}
	return false
}

func (p *Pair) solve() {
	s := p.scope
	facts := len(s.Domain(p.A.block)) + len(s.Domain(p.B.block))
	if s.fuel -= solverCost + facts*facts/solverCost; s.fuel < 0 {
		p.plain = s.NewSystem()
		return
	}
	p.plain = s.both(p.A.block, p.B.block).With()
	for _, g := range p.gaps {
		slack := poly.Const(g.least)
		if g.least < g.most {
			slack = s.unknown()
			p.plain.Assume(slack.Sub(poly.Const(g.least)), poly.Const(g.most).Sub(slack))
		}
		p.unsolved = append(p.unsolved, p.plain.equate(g.distance.Sub(slack), nil)...)
	}
}

// both returns what is known when the first access of a pair runs in a, and the second in b.
func (s *Scope) both(a, b *ir.Block) *System {
	system := s.joint[[2]*ir.Block{a, b}]
	if system == nil {
		system = s.At(a)
		for _, fact := range s.Domain(b) {
			if fact = s.second(fact); !slices.ContainsFunc(s.Domain(a), fact.Equal) {
				system.Assume(fact)
			}
		}
		s.joint[[2]*ir.Block{a, b}] = system
	}
	return system
}
