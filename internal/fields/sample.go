package fields

// This file gives layouts to a kernel that is checked or shown, and not called.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// samplePlan completes a layout with what the operations show of a field.
func samplePlan(f *ir.Func, use Use, spec layout.Spec) *layout.Plan {
	aliases, rank := alias.Analyze(f), 1
	cell := layout.Cell{Size: int(use.Cells.ElemSize)}
	for _, op := range f.Body.Find(isUnbound) {
		if !slices.Contains(candidates(f, aliases, op.Args[0]), use.Cells) {
			continue
		}
		if rank = int(op.Imm); cell.Scalars != nil {
			continue
		}
		offset := 0
		for _, v := range scalarsOf(op) {
			size := v.Type.Size()
			offset = (offset + size - 1) / size * size
			cell.Scalars, offset = append(cell.Scalars, layout.Scalar{Offset: offset, Size: size}), offset+size
		}
	}
	if spec.Levels == nil {
		spec = denseSpec(rank, use.HasLists)
	}
	plan, err := layout.NewPlan(spec, rank, cell)
	if err == nil && use.HasLists && plan.Activity != layout.Dynamic {
		err = layout.ErrNoLists
	}
	if err != nil {
		panic(ir.Errorf(f.Pos, "layout %q of %s: %v", spec, use.Name(), err))
	}
	return plan
}

func denseSpec(rank int, hasLists bool) (spec layout.Spec) {
	const side = 512
	if rank > 1 || !hasLists {
		spec = spec.With(layout.Dense, side)
	}
	if hasLists {
		spec = spec.With(layout.Dynamic, side)
	}
	return spec
}
