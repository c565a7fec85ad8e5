package ptx

// This file speeds up several float32 divisions, or square roots, in a row.
//
// The assembler expands each into an estimate and a correction, and a branch
// for extreme operands. Those branches keep it from interleaving anything. Here
// the same corrections are written out, with one branch for the whole batch.
// That they round correctly depends on the hardware's estimates, so they are
// used only for generations where the assembler was seen to rely on the same.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A refinement computes $r from $0 and $1, in the scratch registers %a, %b and
// %c. It holds while twice an operand's bits, or with signed the bits
// themselves, lie within a range.
type refinement struct {
	steps          []string
	signed         bool
	least, highest uint32
}

var refinements = map[ir.Code]refinement{
	ir.Div: {
		steps: []string{
			"rcp.approx.ftz.f32 %a, $1", "neg.f32 %b, $1",
			"fma.rn.f32 %c, %b, %a, 0f3F800000", "fma.rn.f32 %a, %a, %c, %a", // a better reciprocal
			"mul.rn.f32 $r, $0, %a", "fma.rn.f32 %c, %b, $r, $0", "fma.rn.f32 $r, %a, %c, $r",
		},
		least: (127 - 40) << 24, highest: (127 + 40) << 24, // so that no step overflows or underflows
	},
	ir.Sqrt: {
		steps: []string{
			"rsqrt.approx.ftz.f32 %a, $0", "mul.rn.f32 $r, $0, %a", "mul.rn.f32 %a, %a, 0f3F000000",
			"neg.f32 %b, $r", "fma.rn.f32 %c, %b, $r, $0", "fma.rn.f32 $r, %c, %a, $r",
		},
		signed: true, least: (127 - 100) << 23, highest: (127 + 127) << 23,
	},
}

// batchAt returns the independent operations at the start of ops that can be refined together.
func (p *printer) batchAt(ops []*ir.Op) []*ir.Op {
	if _, ok := refinements[ops[0].Code]; !ok || p.capability < Ampere || p.capability > Hopper {
		return nil
	}
	n := 0
	for ops[n].Code == ops[0].Code && ops[n].Result().Type == ir.F32 &&
		!slices.ContainsFunc(ops[n].Args, func(v *ir.Value) bool { return slices.Contains(ops[:n], v.Def) }) {
		n++
	}
	if n < 2 {
		return nil
	}
	return ops[:n]
}

func (p *printer) refine(batch []*ir.Op) {
	r := refinements[batch[0].Code]
	p.code.WriteString("\t{\n\t.reg .b32 %a, %b, %c, %worst;\n\t.reg .pred %usual;\n")
	p.emit("mov.b32", "%worst", 0)
	for _, op := range batch {
		names := []string{"$r", p.register(op.Result())}
		for k, arg := range op.Args {
			names = append(names, fmt.Sprint("$", k), p.register(arg))
			p.emit("sub.u32", "%t", arg, r.least)
			if !r.signed {
				p.emit("add.u32", "%t", "%t", arg)
			}
			p.emit("max.u32", "%worst", "%worst", "%t")
		}
		p.emit(strings.NewReplacer(names...).Replace(strings.Join(r.steps, ";\n\t")))
	}
	p.emit("setp.le.u32", "%usual", "%worst", r.highest-r.least)
	p.emit("@%usual bra", p.label(batch[0], "refined"))
	for _, op := range batch {
		p.instruction(op)
	}
	p.mark(batch[0], "refined")
	p.code.WriteString("\t}\n")
}
