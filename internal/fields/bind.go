package fields

// This file gives a function's fields their layouts, and runs the steps that follow from them.

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/poly"
)

// A Binding is what a call gives for one of a function's [Uses].
type Binding struct {
	Plan   *layout.Plan // nil if a pointer on the way to the field is nil
	SameAs int          // the first use that is the very same field; often itself
}

type binder struct {
	f       *ir.Func
	machine machine.Machine
	entry   *entry
	present map[*ir.Buffer]bool // the fields that are there, and the structs that lead to them
	same    map[*ir.Buffer]*ir.Buffer
	aliases *alias.Analysis
	polys   poly.Cache

	own        map[*ir.Op]bool       // the operations on the cell that a loop over the active ones is at
	aligned    map[*ir.Op]*ir.Buffer // the operations on that cell of a field whose nodes hold whole tiles of the visited one
	queued     map[*ir.Op]bool       // the parts of appends whose places are found before their loop
	unchanged  map[*ir.Op]map[int]bool
	shapes     map[*ir.Op]shape // by loop over the active cells
	strippable map[*ir.Op]bool  // see mayStrip
	cached     map[*ir.Op]state // the reads of halos
}

// Bind makes the operations on fields loads and stores. Without bindings it
// takes the sample or else dense layouts, which serves to check a kernel and to show its code.
func Bind(f *ir.Func, bindings []Binding, sample layout.Spec, m machine.Machine) (err error) {
	defer ir.Catch(&err)
	if !needsBinding(f) {
		return nil
	}
	b := &binder{f: f, machine: m, entry: newEntry(f), present: map[*ir.Buffer]bool{}, same: map[*ir.Buffer]*ir.Buffer{}, polys: poly.Cache{}}
	b.assign(Uses(f), bindings, sample)
	b.resolve()
	ir.Rewrite(f, b.settle)
	ir.Rewrite(f, unrollWindow)
	b.findOrder()
	b.unify()
	b.findRedundancies()
	ir.Rewrite(f, b.expand)
	b.entry.finish()
	return nil
}

func (b *binder) assign(uses []Use, bindings []Binding, sample layout.Spec) {
	for i, use := range uses {
		binding := Binding{SameAs: i}
		if bindings != nil {
			binding = bindings[i]
		} else {
			binding.Plan = samplePlan(b.f, use, sample)
		}
		if use.Cells.Name = nameOf(use.Cells); binding.Plan == nil {
			continue
		}
		use.Cells.Layout, b.same[use.Cells] = binding.Plan, uses[binding.SameAs].Cells
		for holder := use.Cells; holder != nil; holder = holder.Parent {
			b.present[holder] = true
		}
	}
}

// fieldOf returns the field of an unbound operation.
func (b *binder) fieldOf(op *ir.Op) *ir.Buffer { return b.same[op.Args[0].Def.Buffer] }

// coordinatesOf returns those that an unbound operation takes, if any.
func coordinatesOf(op *ir.Op) []*ir.Value {
	if op.Name == layout.Clear || op.Name == layout.Visit {
		return nil
	}
	return op.Args[1:][:op.Imm]
}

// scalarsOf returns the cell that an unbound operation takes or gives, if any.
func scalarsOf(op *ir.Op) []*ir.Value {
	switch op.Name {
	case layout.At:
		return op.Results
	case layout.Clear:
		return op.Args[1:]
	case layout.Set, layout.Deactivate:
		return op.Args[1+layout.MaxRank:]
	}
	return nil
}

// settle removes the operations whose outcome is now known: those on an absent field, and Bounds.
func (b *binder) settle(at *ir.Builder, op *ir.Op) (results []*ir.Value, replaced bool) {
	switch {
	case !isUnbound(op):
	case op.Args[0].IsConst():
		at.Check(ir.NilFault, b.f.Bool(false))
		return b.f.Zeros(op.Results), true
	case op.Name == layout.Bounds:
		plan, axis := b.fieldOf(op).Layout, op.Args[1]
		at.Emit(ir.Bounds, nil, axis, number(at, plan.Rank))
		lo, hi := at.Int(0), at.Int(0)
		for a := range plan.Rank {
			is := at.Eq(axis, number(at, a))
			lo, hi = at.Select(is, number(at, plan.Lo[a]), lo), at.Select(is, number(at, plan.Lo[a]+plan.Extent[a]), hi)
		}
		return []*ir.Value{lo, hi}, true
	}
	return nil, false
}

// The most iterations and operations of a loop over a cell's neighbours that is unrolled.
const (
	windowTrips = 7
	windowOps   = 12_000
)

// unrollWindow makes the offsets to neighbours constants, so that their lookups can be shared.
func unrollWindow(at *ir.Builder, loop *ir.Op) ([]*ir.Value, bool) {
	if loop.Code != ir.For || loop.Has(ir.Parallel) || loop.Body().Terminator().Code != ir.Yield {
		return nil, false
	}
	trips, constant := loop.ConstantTrips()
	if !constant || trips > windowTrips {
		return nil, false
	}
	if loop.Size()*int(trips) > windowOps || !loop.Contains(isUnbound) || loop.HasLoop() || visitOf(loop) != nil {
		return nil, false
	}
	carried := loop.Args[2:]
	for i := range trips {
		carried = at.Inline(loop.Body(), append([]*ir.Value{at.WithInt(ir.Add, loop.Args[0], i)}, carried...)...)
	}
	return carried, true
}

// unify leaves one pointer for each field, however many names it has.
func (b *binder) unify() {
	for _, op := range b.f.Body.Find(isUnbound) {
		op.Args[0] = b.entry.pointer(b.fieldOf(op))
	}
}
