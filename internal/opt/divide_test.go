package opt

import (
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// evaluate runs the straight-line block b on its parameters' bits, and returns those of v.
func evaluate(f *ir.Func, v *ir.Value, params ...uint64) uint64 {
	values := make([]uint64, f.NumValues())
	for i, p := range f.Body.Params {
		values[p.ID] = params[i]
	}
	for _, op := range f.Body.Ops {
		var args [3]uint64
		for i, arg := range op.Args {
			args[i] = values[arg.ID] | arg.Bits
		}
		values[op.Result().ID] = ir.Eval(op.Code, op.Result().Type, op.Args[0].Type, args[0], args[1], args[2])
	}
	return values[v.ID] | v.Bits
}

func TestDivide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func(t ir.Type) uint64 {
		n := []uint64{random.Uint64N(20), 1<<random.IntN(64) + random.Uint64N(3) - 1, random.Uint64() >> random.IntN(64)}[random.IntN(3)]
		return t.Normalize(n * (1 - 2*random.Uint64N(2)))
	}
	for typ := ir.I8; typ <= ir.U64; typ++ {
		for round := range 4000 {
			f, code, d := ir.NewFunc("divide"), []ir.Code{ir.Div, ir.Rem}[round%2], number(typ)
			x, y, r := f.AddParam(f.Body, typ), f.AddParam(f.Body, typ), ranges.Full(typ)
			if round%8 > 1 {
				y = f.Const(typ, d)
			}
			if hi := int64(number(typ)); hi > 0 {
				r = ranges.Range{Hi: hi}
			}
			v := divide(ir.NewBuilder(f), code, x, y, r)
			for range 12 {
				near := []uint64{number(typ), uint64(r.Hi), uint64(r.Lo), typ.Normalize(^uint64(0))}[random.IntN(4)]
				multiple := near - ir.Eval(ir.Rem, typ, typ, near, d, 0)
				for _, n := range []uint64{near, multiple, typ.Normalize(multiple - 1), typ.Normalize(multiple + 1)} {
					got, want := evaluate(f, v, n, d), ir.Eval(code, typ, typ, n, d, 0)
					if ranges.Point(int64(n)).Within(r) && got != want {
						t.Fatalf("%v.%v(%#x, %#x) in %v = %#x, want %#x", code, typ, n, d, r, got, want)
					}
				}
			}
		}
	}
}
