package vector

// This file sums narrow integers, and products of them, without widening every
// lane. An integer sum may be taken in any order, so neighbouring lanes are
// added as they are multiplied, and the accumulators have fewer lanes.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A product is something that an iteration adds to an accumulator. A nil y stands for one,
// and then x may be a condition.
type product struct {
	x, y *ir.Value
	acc  int
}

// findProducts returns all that the accumulators of a Reduce gain, with the number of
// lanes that are added together, or nil unless all are alike.
func (a *variance) findProducts() (products []product, group int) {
	if a.loop.Code != ir.Reduce || !a.loop.Has(ir.Exact) {
		return nil, 1
	}
	body := a.loop.Body()
	for k, next := range body.Terminator().Args {
		terms := addends(next, maxAddends)
		own := slices.Index(terms, body.Params[1+k])
		if !next.Type.IsInt() || next.Type.Size() < 4 || own < 0 || len(terms) < 2 {
			return nil, 1
		}
		for _, term := range slices.Delete(terms, own, own+1) {
			p, ok := narrowProduct(term)
			if !ok || products != nil && p.x.Type.Size() != products[0].x.Type.Size() {
				return nil, 1
			}
			p.acc = k
			products = append(products, p)
		}
	}
	if areByteSums(products) {
		return a.byteSums(products)
	}
	putSharedLast(products)
	return products, ir.I32.Size() / products[0].x.Type.Size()
}

// areByteSums reports whether all that is added are unsigned bytes and conditions.
func areByteSums(products []product) bool {
	return !slices.ContainsFunc(products, func(p product) bool { return p.y != nil || p.x.Type != ir.U8 && p.x.Type != ir.Bool })
}

// byteSums is findProducts for those. A count just adds its masks if they are as wide
// as itself, or if the time goes to an inner loop.
func (a *variance) byteSums(products []product) (_ []product, group int) {
	group = ir.I64.Size()
	for _, total := range a.loop.Results {
		group = min(group, total.Type.Size())
	}
	if !slices.ContainsFunc(products, func(p product) bool { return !p.x.Type.IsBool() || comparedSize(p.x) < group && !hasLoop(a.loop) }) {
		return nil, 1
	}
	return products, group
}

// comparedSize returns the size of the numbers that a condition is first about.
func comparedSize(cond *ir.Value) int {
	for cond.Type.IsBool() && cond.Def != nil && cond.Def.Code.IsArithmetic() {
		cond = cond.Arg(0)
	}
	return cond.Type.Size()
}

// putSharedLast makes y the factor that more of the products have.
func putSharedLast(products []product) {
	uses := map[*ir.Value]int{}
	for _, p := range products {
		uses[p.x]++
		uses[p.y]++
	}
	for i, p := range products {
		if p.y != nil && uses[p.x] > uses[p.y] {
			products[i].x, products[i].y = p.y, p.x
		}
	}
}

const maxAddends = 8

// addends returns up to the given number of values whose sum is v.
func addends(v *ir.Value, most int) []*ir.Value {
	if !v.Is(ir.Add) || most < 2 {
		return one(v)
	}
	left := addends(v.Arg(0), most-1)
	return append(left, addends(v.Arg(1), most-len(left))...)
}

// isLongEnough reports whether a step will have lanes to spare for adding together.
func (v *vectorizer) isLongEnough() bool {
	const least = 16
	trips, isConstant := v.loop.ConstantTrips()
	return (v.loop.Lanes == 0 || v.loop.Lanes >= least) && (!isConstant || trips >= least)
}

// unextended looks through the conversions that keep every value.
func unextended(v *ir.Value) *ir.Value {
	for v.Is(ir.Convert) {
		from := v.Arg(0).Type
		if !from.IsInt() || from.Size() >= v.Type.Size() || from.IsSigned() && !v.Type.IsSigned() {
			break
		}
		v = v.Arg(0)
	}
	return v
}

func narrowProduct(term *ir.Value) (p product, ok bool) {
	v := unextended(term)
	if v.Is(ir.Convert) && v.Arg(0).Type.IsBool() {
		return product{x: v.Arg(0)}, true
	}
	if v.Is(ir.Mul) {
		x, y := unextended(v.Arg(0)), unextended(v.Arg(1))
		holdsBytes := v.Type.Size() > 2 && v.Type.IsSigned() || v.Type.Size() > 1 && v.Type.IsSigned() == (x.Type.IsSigned() || y.Type.IsSigned())
		if x.Type.Size() == 1 && y.Type.Size() == 1 && holdsBytes || x.Type == ir.I16 && y.Type == ir.I16 && v.Type.IsSigned() && v.Type.Size() >= 4 {
			return product{x: x, y: y}, true
		}
		if p, ok := smallSquare(v); ok {
			return p, true
		}
	}
	return product{x: v}, v.Type.Size() == 1 || v.Type == ir.I16
}

// smallSquare recognises that of an I16 which was made in a U16, as with a difference of bytes.
func smallSquare(v *ir.Value) (p product, ok bool) {
	x, y := v.Arg(0), v.Arg(1)
	if v.Type != ir.U16 || !x.Is(ir.Convert) || x != y || x.Arg(0).Type != ir.I16 {
		return p, false
	}
	var facts ranges.Facts
	return product{x: x.Arg(0), y: x.Arg(0)}, facts.Of(x.Arg(0)).Within(ranges.Range{Lo: -255, Hi: 255})
}

func (t target) hasDot(x, y ir.Type) bool {
	sums := ir.I32.Vector(x.Lanes() * x.Size() / ir.I32.Size())
	return t.selects(&ir.Op{Code: ir.Dot, Args: []*ir.Value{{Type: x}, {Type: y}}, Results: one(&ir.Value{Type: sums})})
}

// widensBytes reports whether the products are of bytes, which the machine multiplies only as 16-bit lanes.
func (v *vectorizer) widensBytes() bool {
	signed, unsigned := ir.I8.Vector(v.machine.VectorBytes), ir.U8.Vector(v.machine.VectorBytes)
	return v.products != nil && v.products[0].x.Type.Size() == 1 && !areByteSums(v.products) && !v.hasDot(signed, signed) && !v.hasDot(unsigned, signed)
}

// addProducts ends a step whose body has been widened.
func (w *widener) addProducts(acc tuple) tuple {
	sums := slices.Clone(acc)
	for _, p := range w.products {
		x := w.vector(p.x)
		if x.Type.IsBool() {
			x = w.Convert(ir.U8, x)
		}
		y := w.Func.Int(x.Type.Signed(), 1)
		if p.y != nil {
			y = w.vector(p.y)
		} else if x.Type.Elem() == ir.I8 {
			y = w.Func.Int(x.Type.Unsigned(), 1)
		}
		if !x.Is(ir.Load) || x.Def.Mask() != w.mask { // else its other lanes are zero already
			x = w.Select(w.mask, x, w.Func.Zero(x.Type))
		}
		var terms *ir.Value
		switch {
		case areByteSums(w.products):
			terms = w.Value(ir.SumBytes, ir.IntType(w.productLanes, true).Vector(w.lanes/w.productLanes), x)
		case w.widensBytes():
			terms = w.dot(w.Convert(ir.I16, x), w.Convert(ir.I16, y))
		case p.y != nil && x.Type.Size() == 2 && acc[p.acc].Type.Size() == 8: // two products may reach 2^31, but never -2^31
			terms = w.WithInt(ir.Add, w.Convert(ir.I64, w.WithInt(ir.Sub, w.dot(x, y), 1)), 1)
		default:
			terms = w.dot(x, y)
		}
		sums[p.acc] = w.Add(sums[p.acc], w.Convert(acc[p.acc].Type, terms))
	}
	return sums
}

// dot multiplies bytes of one kind as an unsigned by a signed one, if the machine
// can do only that. Flipping the top bit of x moves it by 128, which is then taken out.
func (w *widener) dot(x, y *ir.Value) *ir.Value {
	t, other := ir.I32.Vector(w.lanes/w.productLanes), x.Type.With(ir.IntType(x.Type.Size(), !x.Type.IsSigned()))
	if x.Type.Size() > 1 || w.hasDot(x.Type, y.Type) || !w.hasDot(other, y.Type) {
		return w.Value(ir.Dot, t, x, y)
	}
	top := w.Func.Const(other, other.Normalize(0x80))
	return w.Add(w.Apply(ir.Neg, w.Value(ir.Dot, t, top, y)), w.Value(ir.Dot, t, w.Apply(ir.Xor, w.Convert(other, x), top), y))
}

// expandDot doubles the width of the lanes, or at last multiplies them apart.
func expandDot(b *ir.Builder, op *ir.Op) *ir.Value {
	x, y, t := op.Args[0], op.Args[1], op.Result().Type
	var terms *ir.Value
	if x.Type.Size() == 1 {
		// Which lanes meet does not matter, so the halves are added.
		terms = b.Value(ir.Dot, t.Vector(2*t.Lanes()), b.Convert(ir.I16, x), b.Convert(ir.I16, y))
	} else {
		terms = b.Mul(b.Convert(ir.I32, x), b.Convert(ir.I32, y))
	}
	return b.Add(b.Shuffle(t.Lanes(), from(0), terms), b.Shuffle(t.Lanes(), from(t.Lanes()), terms))
}
