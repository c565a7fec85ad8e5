package cpu

// Each Alloc reuses its memory from one run to the next, which is much cheaper
// than fresh pages. These two passes deal with what that would break.

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// MarkSurvivors sets Escapes on each Alloc whose memory may be carried into a
// later iteration, so that it gets fresh memory every time.
func MarkSurvivors(f *ir.Func) {
	aliases := alias.Analyze(f)
	for loop := range f.Body.All() {
		if loop.Code != ir.For && loop.Code != ir.Loop {
			continue
		}
		for _, param := range loop.Body().Params {
			if param.Type != ir.Ptr {
				continue
			}
			for _, origin := range aliases.Origins(param) {
				if origin.Is(ir.Alloc) && loop.Defines(origin) {
					origin.Def.Flags |= ir.Escapes
				}
			}
		}
	}
}

// ClearAllocs makes the zeroing of reused memory explicit. It relies on sizes
// being rounded up to their alignment.
func ClearAllocs(f *ir.Func) {
	const widest, mostUnrolled = 64, 256
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Alloc || op.Has(ir.Uninitialized|ir.Escapes) {
			return nil, false
		}
		op.Flags |= ir.Uninitialized
		ptr, size := ir.NewCloner(b).Op(op).Result(), op.Args[0]
		if n, ok := size.Int(); ok && n <= mostUnrolled {
			step := alignment(int(n))
			for at := 0; at < int(n); at += step {
				b.Store(ptr, b.Int(int64(at)), f.Zero(ir.U64.Vector(step/8)))
			}
		} else {
			b.Each(b.Int(0), size, func(at *ir.Value) { b.Store(ptr, at, f.Zero(ir.U64.Vector(widest/8))) }).Imm = widest
		}
		return []*ir.Value{ptr}, true
	})
}
