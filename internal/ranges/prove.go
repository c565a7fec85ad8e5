package ranges

// This file proves comparisons from linear relations. To show that a sum is not
// negative, it cancels the sum's innermost value against a relation that bounds
// that value, and tries again, until intervals alone settle it. That is
// Fourier-Motzkin elimination, aimed at one goal and cut short.
//
// Sums are of true integers: an operation is looked into only if it cannot wrap.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const (
	maxTerms     = 4
	maxCoef      = 1 << 24
	maxDepth     = 4 // relations in one proof
	maxRelations = 6 // tried for one value, the latest first
)

// A linear is a constant plus a few multiples of values.
type linear struct {
	constant int64
	size     int
	terms    [maxTerms]term
}

type term struct {
	coef  int64
	value *ir.Value
}

// A relation says that a sum is not negative. There is one for each of its
// terms, linked to the one before on the same value.
type relation struct {
	linear
	previous int32
}

func (l *linear) coef(v *ir.Value) int64 {
	for _, t := range l.terms[:l.size] {
		if t.value == v {
			return t.coef
		}
	}
	return 0
}

// addConstant adds x*y to l. Like its kin, it returns false and spoils l if
// the result is too large.
func (l *linear) addConstant(x, y int64) bool {
	product, okMul := checkedMul(x, y)
	sum, okAdd := checkedAdd(l.constant, product)
	l.constant = sum
	return okMul && okAdd
}

func (l *linear) addTerm(coef int64, v *ir.Value) bool {
	i := 0
	for i < l.size && l.terms[i].value != v {
		i++
	}
	if i == maxTerms {
		return false
	}
	if i == l.size {
		l.terms[i] = term{0, v}
		l.size++
	}
	coef += l.terms[i].coef
	if l.terms[i].coef = coef; coef == 0 {
		l.size--
		l.terms[i] = l.terms[l.size]
	}
	return abs(coef) <= maxCoef
}

func (l *linear) addMultiple(scale int64, m *linear) bool {
	for _, t := range m.terms[:m.size] {
		if !l.addTerm(scale*t.coef, t.value) {
			return false
		}
	}
	return l.addConstant(scale, m.constant)
}

func abs(n int64) int64 { return max(n, -n) }

// addValue adds scale*v to l, looking into v.
func (f *Facts) addValue(l *linear, scale int64, v *ir.Value) bool {
	if n, ok := v.Int(); ok {
		return l.addConstant(scale, n)
	}
	if f.fuel--; v.Def == nil || f.fuel < 0 || abs(scale) > maxCoef {
		return l.addTerm(scale, v)
	}
	switch args := v.Def.Args; {
	case f.IsCopy(v):
		return f.addValue(l, scale, args[0])
	case !f.exact(v):
	case v.Is(ir.Add):
		return f.addValue(l, scale, args[0]) && f.addValue(l, scale, args[1])
	case v.Is(ir.Sub):
		return f.addValue(l, scale, args[0]) && f.addValue(l, -scale, args[1])
	case v.Is(ir.Neg):
		return f.addValue(l, -scale, args[0])
	default:
		if n, ok := factor(v.Def); ok {
			return f.addValue(l, scale*n, args[0])
		}
	}
	return l.addTerm(scale, v)
}

// factor returns the small constant by which op multiplies, divides or shifts.
func factor(op *ir.Op) (int64, bool) {
	n, ok := op.Args[1].Int()
	if op.Code == ir.Shl || op.Code == ir.Shr {
		n = 1 << min(uint64(n), 62)
	}
	return n, ok && -maxCoef <= n && n <= maxCoef
}

// Divisor returns the constant, above 1 and small, by which v divides or shifts an integer.
func Divisor(v *ir.Value) (n int64, ok bool) {
	if !v.Is(ir.Div) && !v.Is(ir.Shr) {
		return 0, false
	}
	n, ok = factor(v.Def)
	return n, ok && n > 1
}

// slack returns y - x - gap.
func (f *Facts) slack(x, y *ir.Value, gap int64) (l linear, ok bool) {
	ok = l.addConstant(-1, gap) && f.addValue(&l, 1, y) && f.addValue(&l, -1, x)
	return l, ok
}

func (f *Facts) relate(l linear) {
	for _, t := range l.terms[:l.size] {
		k := f.edit(t.value)
		f.relations = append(f.relations, relation{l, k.relation})
		k.relation = int32(len(f.relations))
	}
}

// AtMost reports whether the integers x and y are known to have x + gap <= y.
func (f *Facts) AtMost(x, y *ir.Value, gap int64) bool {
	f.fuel = fuelPerQuestion
	rx, ry := f.of(x), f.of(y)
	if !rx.Ordered(x.Type) && !f.NonNegative(x) || !ry.Ordered(y.Type) && !f.NonNegative(y) {
		return false
	}
	if top, ok := checkedAdd(rx.Hi, gap); ok && top <= ry.Lo {
		return true
	}
	l, ok := f.slack(x, y, gap)
	return ok && f.prove(l, maxDepth)
}

// NonNegative reports whether the integer v is known to have its top bit clear.
func (f *Facts) NonNegative(v *ir.Value) bool {
	var l linear
	return f.Of(v).Lo >= 0 || f.addValue(&l, 1, v) && f.prove(l, maxDepth)
}

// Truth returns the value of a boolean, if that is known.
func (f *Facts) Truth(cond *ir.Value) (truth, known bool) {
	if r := f.Of(cond); r.Lo == r.Hi {
		return r.Lo == 1, true
	}
	if cond.Is(ir.Eq) || cond.Is(ir.Ne) {
		return cond.Is(ir.Ne), f.differ(cond.Arg(0), cond.Arg(1))
	}
	for _, truth := range [2]bool{true, false} {
		if x, y, gap, ok := Ordering(cond, truth); ok && f.AtMost(x, y, gap) {
			return truth, true
		}
	}
	return false, false
}

func (f *Facts) differ(x, y *ir.Value) bool {
	recent := f.unequal[max(0, len(f.unequal)-32):]
	return slices.Contains(recent, [2]*ir.Value{x, y}) || x.Type.IsInt() && (f.AtMost(x, y, 1) || f.AtMost(y, x, 1))
}

// prove reports whether l is known not to be negative.
func (f *Facts) prove(l linear, depth int) bool {
	if l.size == 0 {
		return l.constant >= 0
	}
	if f.fuel -= 2; f.fuel < 0 {
		return false
	}
	t := l.innermost()
	if rest, r := l, f.of(t.value); rest.addTerm(-t.coef, t.value) {
		least := r.Lo
		if t.coef < 0 {
			least = r.Hi
		}
		if rest.addConstant(t.coef, least) && f.prove(rest, depth) {
			return true
		}
	}
	if depth == 0 {
		return false
	}
	for i, n := f.lookup(t.value).relation, 0; i > 0 && n < maxRelations; i, n = f.relations[i-1].previous, n+1 {
		if f.cancel(l, t, f.relations[i-1].linear, depth) {
			return true
		}
	}
	return t.value.Def != nil && f.byDefinition(l, t, depth)
}

func (l *linear) innermost() term {
	best := l.terms[0]
	for _, t := range l.terms[1:l.size] {
		if d := t.value.Block().Depth() - best.value.Block().Depth(); d > 0 || d == 0 && t.value.ID > best.value.ID {
			best = t
		}
	}
	return best
}

// cancel proves l by taking from it the multiple of fact that removes t.
func (f *Facts) cancel(l linear, t term, fact linear, depth int) bool {
	coef := fact.coef(t.value)
	if coef*t.coef <= 0 {
		return false
	}
	rest := linear{constant: abs(coef) - 1} // an integer above -1 is not negative
	return rest.addMultiple(abs(coef), &l) && rest.addMultiple(-abs(t.coef), &fact) && f.prove(rest, depth-1)
}

// byDefinition proves l from the bounds that an operation puts on its result.
func (f *Facts) byDefinition(l linear, t term, depth int) bool {
	v, op := t.value, t.value.Def
	// near uses that scale*v is at most x+offset, or at least that, as l needs.
	near := func(scale int64, x *ir.Value, offset int64) bool {
		sign := t.coef / abs(t.coef)
		fact := linear{constant: -sign * offset}
		return fact.addTerm(sign*scale, v) && f.addValue(&fact, -sign, x) && f.cancel(l, t, fact, depth)
	}
	if len(op.Args) != 2 || !op.Code.IsArithmetic() || !v.Type.IsInt() {
		return false
	}
	x, y, upper := op.Args[0], op.Args[1], t.coef < 0
	rx, ry := f.of(x), f.of(y)
	switch n, divides := Divisor(v); {
	case !rx.Ordered(v.Type) || !ry.Ordered(v.Type):
	case op.Code == ir.Min && upper, op.Code == ir.Max && !upper:
		return near(1, x, 0) || near(1, y, 0)
	case op.Code == ir.Min, op.Code == ir.Max:
		return near(1, x, 0) && near(1, y, 0)
	case divides && (op.Code == ir.Shr || rx.Lo >= 0):
		return upper && near(n, x, 0) || !upper && near(n, x, 1-n)
	case op.Code == ir.Rem && upper:
		return ry.Lo > 0 && near(1, y, -1) || rx.Lo >= 0 && near(1, x, 0)
	case op.Code == ir.And && upper:
		return ry.Lo >= 0 && near(1, y, 0) || rx.Lo >= 0 && near(1, x, 0)
	}
	return false
}
