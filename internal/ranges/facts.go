package ranges

// This file keeps what is known at one point of a walk over a function. Ranges
// are worked out on demand and remembered; everything goes into an undo log, so
// that leaving a block forgets what held only inside it.

import (
	"math"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Each question may look at this many definitions, which keeps passes linear.
const fuelPerQuestion = 96

// Facts is what is known at the current point of a walk. The walker calls Enter
// at the start of each block, Pass after each operation, and Restore at the end.
// It may rewrite the function on the way. The zero value knows nothing yet.
type Facts struct {
	values    []knowledge // by Value.ID
	undo      []change
	relations []relation
	unequal   [][2]*ir.Value
	fuel      int
}

type knowledge struct {
	Range
	known    bool
	relation int32 // 1 + the index of the latest relation on this value
}

type change struct {
	id  int
	old knowledge
}

// A Mark is a state of Facts to go back to. The zero Mark is knowing nothing.
type Mark struct{ undo, relations, unequal int }

// Mark returns the current state.
func (f *Facts) Mark() Mark { return Mark{len(f.undo), len(f.relations), len(f.unequal)} }

// Restore forgets all that was learnt since m.
func (f *Facts) Restore(m Mark) {
	for _, c := range slices.Backward(f.undo[m.undo:]) {
		f.values[c.id] = c.old
	}
	f.undo, f.relations, f.unequal = f.undo[:m.undo], f.relations[:m.relations], f.unequal[:m.unequal]
}

func (f *Facts) lookup(v *ir.Value) knowledge {
	if v.ID < len(f.values) {
		return f.values[v.ID]
	}
	return knowledge{}
}

// edit returns the knowledge of v, ready to be changed.
func (f *Facts) edit(v *ir.Value) *knowledge {
	if v.ID >= len(f.values) {
		f.values = append(f.values, make([]knowledge, v.ID+1-len(f.values))...)
	}
	f.undo = append(f.undo, change{v.ID, f.values[v.ID]})
	return &f.values[v.ID]
}

func (f *Facts) set(v *ir.Value, r Range) {
	k := f.edit(v)
	k.Range, k.known = r, true
}

// Of returns the range of an integer or boolean value.
func (f *Facts) Of(v *ir.Value) Range {
	f.fuel = fuelPerQuestion
	return f.of(v)
}

func (f *Facts) of(v *ir.Value) Range {
	if v.IsConst() {
		return Point(int64(v.Bits))
	}
	if k := f.lookup(v); k.known {
		return k.Range
	}
	if f.fuel--; f.fuel < 0 || v.Type.IsFloat() {
		return Full(v.Type)
	}
	r := f.derive(v)
	f.set(v, r)
	return r
}

// Enter learns what holds in b because of the operation that owns it. It
// returns the state to restore when b ends.
func (f *Facts) Enter(b *ir.Block) Mark {
	mark, op := f.Mark(), b.Parent
	if op == nil {
		return mark
	}
	if op.Code == ir.If {
		f.Assume(op.Args[0], b == op.Regions[0])
	}
	if op.Code == ir.For || op.Code == ir.Loop {
		f.enterCarried(op)
	}
	if op.Code.IsCounted() && (b == op.Body() || op.Code == ir.Scan && b == op.Regions[2]) {
		f.fuel = fuelPerQuestion
		f.order(op.Args[0], b.Params[0], 0)
		f.order(b.Params[0], op.Args[1], 1)
	}
	return mark
}

func (f *Facts) enterCarried(loop *ir.Op) {
	_, params := loop.Carried()
	for k, p := range params {
		if p.Type.IsInt() {
			f.fuel = fuelPerQuestion
			f.set(p, f.ofCarried(loop, k))
		}
	}
}

// Pass learns what holds once op has run and control has stayed in its block.
func (f *Facts) Pass(op *ir.Op) {
	switch op.Code {
	case ir.Bounds:
		f.fuel = fuelPerQuestion
		f.narrow(op.Args[0], Range{0, math.MaxInt64})
		f.order(op.Args[0], op.Args[1], 1)
	case ir.Check, ir.Guard:
		f.Assume(op.Args[0], true)
	case ir.If:
		for k, arm := range op.Regions {
			if arm.Breaks() {
				f.Assume(op.Args[0], k == 1)
			}
		}
	}
}

// Assume learns that the scalar cond has the given truth.
func (f *Facts) Assume(cond *ir.Value, truth bool) {
	f.fuel = fuelPerQuestion
	f.assume(cond, truth)
}

func (f *Facts) assume(cond *ir.Value, truth bool) {
	if f.fuel--; cond.IsConst() || f.fuel < 0 {
		return
	}
	if truth {
		f.set(cond, Point(1))
	} else {
		f.set(cond, Point(0))
	}
	switch op := cond.Def; {
	case op == nil:
	case op.Code == ir.Not:
		f.assume(op.Args[0], !truth)
	case op.Code == ir.And && truth, op.Code == ir.Or && !truth:
		f.assume(op.Args[0], truth)
		f.assume(op.Args[1], truth)
	case op.Code == ir.Eq && truth, op.Code == ir.Ne && !truth:
		f.order(op.Args[0], op.Args[1], 0)
		f.order(op.Args[1], op.Args[0], 0)
	case op.Code == ir.Eq, op.Code == ir.Ne:
		f.unequal = append(f.unequal, [2]*ir.Value(op.Args))
		f.exclude(op.Args[0], op.Args[1])
	default:
		if x, y, gap, ok := Ordering(cond, truth); ok {
			f.order(x, y, gap)
		}
	}
}

// Ordering restates that cond, if it is an Lt or Le of integers, has the given
// truth, as x + gap <= y.
func Ordering(cond *ir.Value, truth bool) (x, y *ir.Value, gap int64, ok bool) {
	if !cond.Is(ir.Lt) && !cond.Is(ir.Le) || !cond.Arg(0).Type.IsInt() {
		return nil, nil, 0, false
	}
	if x, y = cond.Arg(0), cond.Arg(1); !truth {
		x, y = y, x
	}
	if cond.Is(ir.Lt) == truth {
		gap = 1
	}
	return x, y, gap, true
}

// order learns that x + gap <= y, in the order of their type.
func (f *Facts) order(x, y *ir.Value, gap int64) {
	if !x.Type.IsInt() || !f.of(y).Ordered(y.Type) {
		return
	}
	if !x.Type.IsSigned() {
		f.narrow(x, Range{0, math.MaxInt64})
	}
	if hi, ok := checkedSub(f.of(y).Hi, gap); ok {
		f.narrow(x, Range{math.MinInt64, hi})
	}
	if lo, ok := checkedAdd(f.of(x).Lo, gap); ok {
		f.narrow(y, Range{lo, math.MaxInt64})
	}
	if l, ok := f.slack(x, y, gap); ok && l.size > 1 {
		f.relate(l)
	}
}

// exclude learns that x is not y, which matters if y is an end of x's range.
func (f *Facts) exclude(x, y *ir.Value) {
	if n, ok := y.Int(); ok && x.Type.IsInt() {
		switch r := f.of(x); {
		case r.Lo == r.Hi:
		case n == r.Lo:
			f.narrow(x, Range{n + 1, r.Hi})
		case n == r.Hi:
			f.narrow(x, Range{r.Lo, n - 1})
		}
	}
}

// narrow learns that v lies in r, and what follows for the values it is made of.
func (f *Facts) narrow(v *ir.Value, r Range) {
	old := f.of(v)
	if r = old.meet(r); r == old {
		return
	}
	f.set(v, r)
	switch op := v.Def; {
	case op == nil:
	case f.IsCopy(v):
		f.narrow(op.Args[0], r)
	case op.Code == ir.Add && op.Args[1].IsConst():
		if before, ok := r.Sub(f.of(op.Args[1])); ok && before.Within(Full(v.Type)) {
			f.narrow(op.Args[0], before)
		}
	case op.Code == ir.Or && r.Lo >= 0:
		f.narrow(op.Args[0], Range{0, r.Hi})
		f.narrow(op.Args[1], Range{0, r.Hi})
	}
}

// IsCopy reports whether v converts an integer without changing its normalised bits.
func (f *Facts) IsCopy(v *ir.Value) bool {
	return (v.Is(ir.Convert) || v.Is(ir.Bitcast)) && v.Type.IsInt() && v.Arg(0).Type.IsInt() &&
		f.of(v.Arg(0)).Within(Full(v.Type))
}

// Original returns what v is a copy of, through any number of conversions.
func (f *Facts) Original(v *ir.Value) *ir.Value {
	for f.IsCopy(v) {
		v = v.Arg(0)
	}
	return v
}

// IsExact reports whether v is a sum, difference or product that does not wrap.
func (f *Facts) IsExact(v *ir.Value) bool {
	f.fuel = fuelPerQuestion
	return f.exact(v)
}

func (f *Facts) exact(v *ir.Value) bool {
	if !v.Is(ir.Add) && !v.Is(ir.Sub) && !v.Is(ir.Mul) && !v.Is(ir.Neg) && !v.Is(ir.Shl) {
		return false
	}
	r, ok := f.unwrapped(v.Def)
	return ok && r.Within(Full(v.Type))
}

// Walk visits every operation of fn in order, before its regions, with what is
// known just before it runs. The visitor must leave the blocks as they are.
func Walk(fn *ir.Func, visit func(op *ir.Op, facts *Facts)) {
	f := Facts{values: make([]knowledge, fn.NumValues())}
	f.walk(fn.Body, visit)
}

func (f *Facts) walk(b *ir.Block, visit func(*ir.Op, *Facts)) {
	mark := f.Enter(b)
	for _, op := range b.Ops {
		visit(op, f)
		for _, region := range op.Regions {
			f.walk(region, visit)
		}
		f.Pass(op)
	}
	f.Restore(mark)
}

// A Table holds the range of each integer where it is defined, by Value.ID.
// Moving an operation out of a branch or above a check makes its entry stale.
type Table []knowledge

// Analyze returns the ranges of the values in fn.
func Analyze(fn *ir.Func) Table {
	t := make(Table, fn.NumValues())
	Walk(fn, func(op *ir.Op, facts *Facts) {
		if op == op.Block.Ops[0] {
			t.record(op.Block.Params, facts)
		}
		t.record(op.Results, facts)
	})
	return t
}

func (t Table) record(values []*ir.Value, facts *Facts) {
	for _, v := range values {
		if v.Type.IsInt() {
			t[v.ID] = knowledge{Range: facts.Of(v), known: true}
		}
	}
}

// Of returns the range of v. For a value newer than t, it is that of v's type.
func (t Table) Of(v *ir.Value) Range {
	switch {
	case v.IsConst():
		return Point(int64(v.Bits))
	case v.ID < len(t) && t[v.ID].known:
		return t[v.ID].Range
	}
	return Full(v.Type)
}
