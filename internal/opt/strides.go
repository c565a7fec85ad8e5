package opt

// A loop over vectors whose strides are arguments is mostly called with strides of
// one. This file gives it a copy for those, which can move whole vectors:
//
//	for i { y[i*s] }  =>  if s == 1 { for i { y[i] } } else { for i { y[i*s] } }
//
// In a nest such a factor is more often the width of a row, so nests are left alone.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const maxStridedBody = 60 // operations

// CopyForUnitStrides is the pass.
func CopyForUnitStrides(f *ir.Func) {
	polys, room := poly.Cache{}, maxUnswitchedNest
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if !op.Code.IsCounted() || op.EnclosingLoop() != nil || op.HasLoop() || op.Size() > min(maxStridedBody, room) {
			return nil, false
		}
		strides, unit := stridesOf(op, polys), f.Bool(true)
		if strides == nil {
			return nil, false
		}
		for _, stride := range strides {
			unit = b.And(unit, b.Eq(stride, f.Int(stride.Type, 1)))
		}
		room -= op.Size()
		return b.If(unit, func() []*ir.Value {
			cloner := ir.NewCloner(b)
			for i, stride := range strides {
				cloner.Bind(strides[i:i+1], f.Int(stride.Type, 1))
			}
			return cloner.Op(op).Results
		}, func() []*ir.Value { return ir.NewCloner(b).Op(op).Results }), true
	})
}

// stridesOf returns the arguments that the loop's offsets step by, if all step by
// one of those or by a constant.
func stridesOf(loop *ir.Op, polys poly.Cache) (strides []*ir.Value) {
	for _, op := range loop.Find((*ir.Op).IsAccess) {
		step, rest, linear := polys.Of(op.Args[1]).Linear(loop.Index())
		if !linear || rest.Mentions(loop.Defines) {
			return nil
		}
		if _, isConstant := step.Int(); isConstant {
			continue
		}
		if len(step) > 1 || len(step[0].Atoms) > 1 || !step[0].Atoms[0].Is(ir.Param) {
			return nil
		}
		if stride := step[0].Atoms[0]; !slices.Contains(strides, stride) {
			strides = append(strides, stride)
		}
	}
	return strides
}
