package autodiff

// This file is forward mode: each active operation is followed by its tangent's.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// Tangent makes f compute the tangents of its results and its named slices too.
func Tangent(f *ir.Func) error {
	return derive(f, "Tangent", func(d *derivation) {
		d.findActivity()
		d.clampCapacities()
		for op := range f.Body.All() {
			if op.Has(ir.Parallel) && (slices.ContainsFunc(op.Results, d.isActive) || d.mayUpdate(op)) {
				op.Flags |= ir.Derived
			}
		}
		t := &tangents{derivation: d}
		t.companions = companions{
			f: f, of: map[*ir.Value]*ir.Value{}, wants: d.isActive, typed: func(t ir.Type) ir.Type { return t }, follow: t.operation,
		}
		t.add()
	})
}

// mayUpdate reports whether a loop both reads and writes some array with a shadow.
// If it takes a product there, the tangent is no update that may run in any order.
func (d *derivation) mayUpdate(loop *ir.Op) bool {
	first := map[*ir.Buffer]ir.Code{}
	for op := range loop.Nested() {
		if !d.isShadowed(op) {
			continue
		}
		for _, b := range d.buffersOf(op.Args[0]) {
			if code, ok := first[b]; ok && code != op.Code {
				return true
			}
			first[b] = op.Code
		}
	}
	return false
}

type tangents struct {
	*derivation
	companions
}

func itself(v *ir.Value) *ir.Value { return v }

func (t *tangents) operation(b *ir.Builder, op *ir.Op) {
	switch {
	case op.Code == ir.Result && t.isActive(op.Args[0]) && op.Args[0].Type.IsFloat():
		b.Result(t.inShadow(op.Imm), t.value(op.Args[0]))
	case t.isShadowedStore(op):
		emitLike(b, op, t.value(op.Args[0]), op.Args[1], t.value(op.Stored())).Name = "d" + op.Name
	case len(op.Results) == 1 && op.Code != ir.Addr && t.isActive(op.Result()):
		t.of[op.Result()] = t.tangent(b, op)
	}
}

func (t *tangents) tangent(b *ir.Builder, op *ir.Op) (total *ir.Value) {
	v := op.Result()
	switch {
	case op.Code == ir.Select:
		return b.Select(op.Args[0], t.value(op.Args[1]), t.value(op.Args[2]))
	case v.Type == ir.Ptr:
		return t.shadowOf(b, op, itself, t.value)
	case op.Code == ir.Param:
		return b.Param(v.Type, t.inShadow(op.Imm))
	case op.Code == ir.Load:
		load := emitLike(b, op, t.value(op.Args[0]), op.Args[1])
		load.Name = "d" + op.Name
		return load.Result()
	}
	// An addend goes first, so that a sum's tangent is a chain of FMAs. But the
	// sum of a lone loop would wait for each link, so there it goes last.
	order := slices.Backward(op.Args)
	if op.Code == ir.FMA && op.Args[2].Def == nil && len(op.Block.Loops(nil)) == 1 && !isSquare(op) && t.of[op.Args[0]] != nil && t.of[op.Args[1]] != nil {
		order = slices.All(op.Args)
	}
	at := site{b, op, itself, itself, func(x *ir.Value) *ir.Value { return reciprocal(b, x) }}
	for k, arg := range order {
		if passesOn(op, k) && t.of[arg] != nil {
			total = sum(b, total, b.Convert(v.Type, at.chain(k, t.of[arg])))
		}
	}
	return total
}
