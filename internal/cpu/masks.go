package cpu

import "github.com/weft-go/weft/internal/ir"

const defaultMaskWidth = 4

// maskWidths picks the lane size that each mask is laid out for. A comparison
// has that of its operands, and other masks follow the first that flows into
// them, so that a loop over one type never converts a mask.
func maskWidths(f *ir.Func) map[*ir.Value]int {
	widths := map[*ir.Value]int{}
	followers := map[*ir.Value][]*ir.Value{}
	var comparisons []*ir.Value
	flow := func(to, from *ir.Value) {
		if to.Type.IsBool() && to.Type.IsVector() {
			followers[from] = append(followers[from], to)
		}
	}
	for op := range f.Body.All() {
		switch op.Code {
		case ir.Eq, ir.Ne, ir.Lt, ir.Le:
			if t := op.Args[0].Type; t.IsVector() {
				widths[op.Result()] = t.Size()
				comparisons = append(comparisons, op.Result())
			}
		case ir.And, ir.Or, ir.Xor, ir.Not:
			for _, arg := range op.Args {
				flow(op.Result(), arg)
			}
		default:
			op.Flows(flow)
		}
	}
	var spread func(*ir.Value)
	spread = func(from *ir.Value) {
		for _, to := range followers[from] {
			if widths[to] == 0 {
				widths[to] = widths[from]
				spread(to)
			}
		}
	}
	for _, v := range comparisons {
		spread(v)
	}
	return widths
}

type recastKey struct {
	block *Block
	mask  *ir.Value
	width int
}

// Recast returns a mask as convert lays it out for another lane size. The uses in a block share that.
func (l *Lowering) Recast(mask *ir.Value, width int, convert func() []Reg) []Reg {
	key := recastKey{l.block, mask, width}
	if l.recast[key] == nil {
		l.recast[key] = convert()
	}
	return l.recast[key]
}
