package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/ir"
)

// Each case is an idiom for short integers, or one that differs from it in a type or a constant.
func TestNearIdioms(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(11, 12))
	short := []ir.Type{ir.U8, ir.I8, ir.U16, ir.I16}
	for k := range 800 {
		usually := func(typ ir.Type, others []ir.Type) ir.Type {
			return []ir.Type{typ, typ, typ, others[r.IntN(len(others))]}[r.IntN(4)]
		}
		in := short[r.IntN(len(short))]
		out, wide := usually(in, intTypes), usually([]ir.Type{ir.I32, ir.I64}[r.IntN(2)], intTypes)
		check(t, fmt.Sprint("case ", k), in, out, widths[1+r.IntN(6)], func(l loop) {
			about := func(n int64) *ir.Value { return l.Func.Int(wide, n+[]int64{0, 0, 0, 0, 0, 0, 1, -1}[r.IntN(8)]) }
			operand := func(k int) *ir.Value {
				switch typ := usually(in, short); r.IntN(8) {
				case 0:
					return l.Convert(wide, l.Func.Const(typ, special(r, typ)))
				case 1:
					return l.Convert(wide, l.Load(typ, l.arrays[k], l.Int(2*r.Int64N(50))))
				default:
					return l.Convert(wide, l.in(k, typ))
				}
			}
			x, y, weight := operand(0), operand(1), operand(2)
			difference := l.Sub(x, y)
			v := []*ir.Value{
				l.Add(x, y), difference, l.Mul(x, y), l.Max(difference, l.Apply(ir.Neg, difference)),
				l.Apply(ir.Shr, l.Add(l.Add(x, y), about(1)), about(1)),
				l.Apply(ir.Shr, l.Mul(x, y), about(16)),
				l.Apply(ir.Shr, l.Add(l.Mul(x, weight), l.Mul(y, l.Sub(about(255), weight))), about(8)),
			}[r.IntN(7)]
			least, greatest := out.Limits()
			for _, limit := range r.Perm(3)[:2] {
				v = []*ir.Value{v, l.Max(v, about(int64(least))), l.Min(v, about(int64(greatest)))}[limit]
			}
			l.out(l.i, l.Convert(out, v))
		})
	}
}
