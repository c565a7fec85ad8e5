package vector

import "github.com/weft-go/weft/internal/ir"

// splitWideningLoads cuts a load whose lanes are only ever widened into one load
// for each register of the result. Instruction sets widen as they load, but
// would first have to extract the upper part of a register.
func splitWideningLoads(f *ir.Func, vectorBytes int) {
	const notOnlyWidened = -1
	widths := map[*ir.Value]int{}
	for op := range f.Body.All() {
		for _, arg := range op.Args {
			if !arg.Is(ir.Load) || !arg.Type.IsVector() {
				continue
			}
			width := notOnlyWidened
			if op.Code == ir.Convert && op.Result().Type.Size() > arg.Type.Size() && (widths[arg] == 0 || widths[arg] == op.Result().Type.Size()) {
				width = op.Result().Type.Size()
			}
			widths[arg] = width
		}
	}
	pieces := map[*ir.Value][]*ir.Value{}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		switch {
		case op.Code == ir.Load && op.Mask() == nil && widths[op.Result()]*op.Result().Type.Lanes() > vectorBytes:
			whole := op.Result()
			t := whole.Type.Vector(vectorBytes / widths[whole])
			for at := 0; at < whole.Type.Lanes(); at += t.Lanes() {
				pieces[whole] = append(pieces[whole], b.Load(t, op.Args[0], b.WithInt(ir.Add, op.Args[1], int64(at*t.Size()))))
			}
			return op.Results, true
		case op.Code == ir.Convert && pieces[op.Args[0]] != nil:
			var widened []*ir.Value
			for _, piece := range pieces[op.Args[0]] {
				widened = append(widened, b.Convert(op.Result().Type, piece))
			}
			return one(b.Shuffle(op.Result().Type.Lanes(), from(0), widened...)), true
		}
		return nil, false
	})
}
