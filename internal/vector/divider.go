package vector

// This file takes square roots off the divider in loops that wait for it, and
// gives them to the idle multipliers. One Goldschmidt step and one correction
// turn an estimate into the correctly rounded root (Markstein, "IA-64 and
// Elementary Functions"); a test tries every estimate on every hard case.

import (
	"math"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// Cycles for one register of float32.
const (
	operationCycles = 0.5
	refinedCycles   = 12 * operationCycles
)

// RelieveDivider works on vectorised code.
func RelieveDivider(f *ir.Func, m machine.Machine, selects Selects) {
	chosen := map[*ir.Op]bool{}
	for loop := range f.Body.All() {
		if loop.Code.IsLoop() && !hasLoop(loop) {
			chooseRoots(loop, m, selects, chosen)
		}
	}
	if len(chosen) == 0 {
		return
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !chosen[op] {
			return nil, false
		}
		x := op.Args[0]
		return b.Rarely(b.Value(ir.Any, ir.Bool, isExtreme(b, x)),
				func() []*ir.Value { return one(b.Apply(ir.Sqrt, x)) },
				func() []*ir.Value { return one(refineRoot(b, x, b.Value(ir.EstimateRoot, x.Type, x))) }),

			true
	})
}

// chooseRoots moves roots over for as long as that shortens the busier unit's work.
func chooseRoots(loop *ir.Op, m machine.Machine, selects Selects, chosen map[*ir.Op]bool) {
	registers := func(op *ir.Op) float64 {
		t := op.Results[0].Type
		return float64(t.Lanes()*t.Size()) / float64(m.VectorBytes)
	}
	var divider, others float64
	var roots []*ir.Op
	for op := range loop.Nested() {
		switch {
		case len(op.Results) != 1 || !op.Result().Type.IsVector() || isRare(op, loop):
		case op.Code == ir.Sqrt:
			divider, roots = divider+m.RootCycles*registers(op), append(roots, op)
		case op.Code == ir.Div:
			divider += m.DivideCycles * registers(op)
		default:
			others += operationCycles * math.Ceil(registers(op))
		}
	}
	for _, op := range roots {
		n := registers(op)
		if n >= 1 && others+refinedCycles*n < divider && selects(&ir.Op{Code: ir.EstimateRoot, Args: op.Args, Results: op.Results}) {
			chosen[op], divider, others = true, divider-m.RootCycles*n, others+refinedCycles*n
		}
	}
}

// isExtreme emits whether x is not finite, or so small that a remainder could underflow.
func isExtreme(b *ir.Builder, x *ir.Value) *ir.Value {
	least, infinity := int64(math.Float32bits(0x1p-100)), int64(math.Float32bits(float32(math.Inf(1))))
	above := b.WithInt(ir.Sub, b.Bitcast(ir.U32, x), least)
	return b.Le(b.Func.Int(above.Type, infinity-least), above)
}

func refineRoot(b *ir.Builder, x, estimate *ir.Value) *ir.Value {
	half := b.Func.Float(x.Type, 0.5)
	root, slope := b.Mul(x, estimate), b.Mul(estimate, half)
	miss := b.Apply(ir.FMA, b.Apply(ir.Neg, root), slope, half)
	root, slope = b.Apply(ir.FMA, root, miss, root), b.Apply(ir.FMA, slope, miss, slope)
	remainder := b.Apply(ir.FMA, b.Apply(ir.Neg, root), root, x)
	return b.Apply(ir.FMA, remainder, slope, root)
}
