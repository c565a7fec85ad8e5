// Package depend finds which memory accesses of a loop nest may touch the same
// cell, and in which iterations.
//
// A [Scope] is the code in question. A [Pair] is one run of each of two of its
// accesses, with the constraints under which they meet; callers ask whether that
// can happen in some order of iterations. Answers err only towards "it can".
//
// Offsets and loop bounds are taken as true integers. That is sound for
// accesses that pass their bounds checks, short of arithmetic that overflows
// 64 bits on the way to a small index.
package depend

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// An Analysis serves one pass over a function. It stays valid while that pass
// rewrites the function.
type Analysis struct {
	f       *ir.Func
	alias   *alias.Analysis
	guards  bool
	guarded map[guardKey]bool // the cases that emitted guards rule out
	rows    []poly.Poly       // see RememberRows
	fuel    int               // what is left to spend on pairs
}

// Fuel keeps huge kernels near linear: once it is spent, any two accesses of
// an array may meet. Looking at a pair costs 1.
const (
	initialFuel  = 100_000
	fuelPerValue = 4
	solverCost   = 25
)

// Analyze prepares to answer questions about f. With guards, answers may rest on
// conditions that can be tested at entry: see [Scope.Commit].
func Analyze(f *ir.Func, guards bool) *Analysis {
	fuel := initialFuel + fuelPerValue*f.NumValues()
	return &Analysis{f: f, alias: alias.Analyze(f), guards: guards, guarded: map[guardKey]bool{}, fuel: fuel}
}

// MayAlias reports whether accesses through p and q may touch the same array.
func (a *Analysis) MayAlias(p, q *ir.Value) bool { return a.alias.MayAlias(p, q) }

// A Scope is one execution of some neighbouring operations, usually of one
// loop. It is valid until they are changed.
type Scope struct {
	*Analysis
	Accesses []*Access // in the order of the text

	ops     []*ir.Op
	loops   []*ir.Op    // counted
	written []*ir.Value // bases
	polys   poly.Cache
	varies  map[*ir.Value]bool
	twins   map[*ir.Value]*ir.Value
	domains map[*ir.Block][]poly.Poly
	joint   map[[2]*ir.Block]*System // of the two accesses of a pair
	assumed []badCase
	// assumes says whether tests in this scope may rest on guards.
	assumes bool
}

// An Access is a Load, Store or Update, or a Request, whose base may point anywhere.
type Access struct {
	Op     *ir.Op
	Base   *ir.Value
	Offset poly.Poly // in bytes
	Size   int64

	block *ir.Block // it runs only if this does
}

// Writes reports whether a changes memory.
func (a *Access) Writes() bool { return a.Op.Code != ir.Load }

// String spells a as the source does.
func (a *Access) String() string {
	if a.Op.Code == ir.Request {
		return "a field's storage"
	}
	if a.Op.Name == "" && a.Base.Def != nil && a.Base.Def.Buffer != nil {
		return a.Base.Def.Buffer.Name
	}
	return a.Op.Name
}

// Within returns the scope of ops, which follow each other in one block.
func (a *Analysis) Within(ops ...*ir.Op) *Scope {
	s := &Scope{
		Analysis: a, ops: ops, assumes: a.guards,
		polys: poly.Cache{}, varies: map[*ir.Value]bool{}, twins: map[*ir.Value]*ir.Value{},
		domains: map[*ir.Block][]poly.Poly{}, joint: map[[2]*ir.Block]*System{},
	}
	for _, op := range ops {
		s.collect(op)
		for inner := range op.Nested() {
			s.collect(inner)
		}
	}
	return s
}

func (s *Scope) collect(op *ir.Op) {
	if op.Code.IsCounted() {
		s.loops = append(s.loops, op)
	}
	if !op.IsAccess() && op.Code != ir.Request {
		return
	}
	a := s.access(op)
	s.Accesses = append(s.Accesses, a)
	if a.Writes() && !slices.Contains(s.written, a.Base) {
		s.written = append(s.written, a.Base)
	}
}

func (s *Scope) access(op *ir.Op) *Access {
	return &Access{op, op.Args[0], s.Poly(op.Args[1]), int64(op.AccessType().Size()), op.Block}
}

// In returns the accesses that are, or lie within, one of ops.
func (s *Scope) In(ops ...*ir.Op) []*Access {
	return s.Where(func(a *Access) bool {
		return slices.ContainsFunc(ops, func(op *ir.Op) bool { return op == a.Op || op.Encloses(a.Op.Block) })
	})
}

// Where returns the accesses that match.
func (s *Scope) Where(matches func(*Access) bool) []*Access {
	var found []*Access
	for _, a := range s.Accesses {
		if matches(a) {
			found = append(found, a)
		}
	}
	return found
}

// Poly returns the polynomial of a 64-bit integer.
func (s *Scope) Poly(v *ir.Value) poly.Poly {
	p := s.polys.Of(v)
	if !p.Mentions(isScanAlias) {
		return p
	}
	return p.Substitute(func(atom *ir.Value) poly.Poly {
		if isScanAlias(atom) {
			atom = CountedBy(atom).Index()
		}
		return poly.Atom(atom)
	})
}

// isScanAlias reports whether v is the second name that a Scan has for its counter.
func isScanAlias(v *ir.Value) bool {
	loop := CountedBy(v)
	return loop != nil && loop.Index() != v
}

// IsCounter reports whether v is the counter of a loop.
func IsCounter(v *ir.Value) bool { return CountedBy(v) != nil }

// CountedBy returns the loop whose counter v is, or nil.
func CountedBy(v *ir.Value) *ir.Op {
	b := v.Block()
	if v.Def != nil || b == nil || b.Parent == nil || !b.Parent.Code.IsCounted() || b.Params[0].ID != v.ID&^twinBit {
		return nil
	}
	if len(b.Parent.Regions) > 1 && b == b.Parent.Regions[1] {
		return nil // an operand of ⊕
	}
	return b.Parent
}

// Writes reports whether the scope may write the array that base points into.
func (s *Scope) Writes(base *ir.Value) bool {
	return slices.ContainsFunc(s.written, func(w *ir.Value) bool { return s.mayShare(w, base) })
}

// mayShare is MayAlias within one execution of the scope.
func (s *Scope) mayShare(p, q *ir.Value) bool {
	return s.MayAlias(p, q) && (p == q || s.defines(p) || s.defines(q) || !s.alias.AreApart(p, q))
}

// Varies reports whether v may take several values in one execution of the scope.
func (s *Scope) Varies(v *ir.Value) bool {
	varies, known := s.varies[v]
	if known {
		return varies
	}
	switch def := v.Def; {
	case !s.defines(v):
	case def != nil && (def.IsPure() || def.Code == ir.Load && !s.Writes(def.Args[0])):
		varies = slices.ContainsFunc(def.Args, s.Varies)
	default:
		varies = true
	}
	s.varies[v] = varies
	return varies
}

func (s *Scope) defines(v *ir.Value) bool {
	return slices.ContainsFunc(s.ops, func(op *ir.Op) bool { return op.Defines(v) })
}

// twinBit marks the ID of a twin: a stand-in, found in no block, for what a
// varying value is when the second access of a pair runs.
const twinBit = 1 << 30

// second returns p as it is when the second access of a pair runs.
func (s *Scope) second(p poly.Poly) poly.Poly {
	if !p.Mentions(s.Varies) {
		return p
	}
	terms := slices.Clone(p)
	for i, t := range terms {
		terms[i].Atoms = make([]*ir.Value, len(t.Atoms))
		for k, v := range t.Atoms {
			terms[i].Atoms[k] = s.twin(v)
		}
		slices.SortFunc(terms[i].Atoms, func(x, y *ir.Value) int { return x.ID - y.ID })
	}
	return poly.Sum(terms...)
}

func (s *Scope) twin(v *ir.Value) *ir.Value {
	if !s.Varies(v) {
		return v
	}
	if s.twins[v] == nil {
		twin := *v
		twin.ID |= twinBit
		s.twins[v], s.varies[&twin] = &twin, true
	}
	return s.twins[v]
}

// beside returns p as it is for the same access of a pair as v.
func (s *Scope) beside(v *ir.Value, p poly.Poly) poly.Poly {
	if v.ID&twinBit != 0 {
		return s.second(p)
	}
	return p
}

// unknown returns a new atom, with a negative ID, that stands for no value.
func (s *Scope) unknown() poly.Poly {
	v := &ir.Value{ID: -1 - len(s.varies), Type: ir.I64}
	s.varies[v] = true
	return poly.Atom(v)
}

// Trips returns how often a counted loop runs, if that is positive.
func (s *Scope) Trips(loop *ir.Op) poly.Poly { return s.Poly(loop.Args[1]).Sub(s.Poly(loop.Args[0])) }
