package autodiff

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

// CheckOverlap refuses the variant of a derivative for arguments that share
// memory, unless they are all adjoints that it only adds to.
func CheckOverlap(f *ir.Func, overlap record.Overlap) error {
	for i, sharing := range overlap {
		b := f.Buffers[i]
		if sharing.Class == 0 || b.Kind == ir.AllocBuffer || !b.Apart && !b.Primal {
			continue
		}
		other := b
		for _, c := range f.Buffers {
			if c != b && overlap[c.Index].Class == sharing.Class {
				other = c
			}
		}
		return ir.Errorf(f.Pos, "%s cannot be called with %s overlapping %s; pass a copy, or if only their capacities overlap, slices like x[:n:n]",
			f.Name, b.Name, other.Name)
	}
	return nil
}
