package cpu

// Each Alloc reuses its memory from one run to the next, which is much cheaper
// than fresh pages. These passes deal with what that would break.

import (
	"sync"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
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

// BoundAllocs gives a constant size to each Alloc that is sure to be small, so
// that it lies in the frame.
func BoundAllocs(f *ir.Func) {
	const small = 2048 // bytes
	analysis := sync.OnceValue(func() ranges.Table { return ranges.Analyze(f) })
	for op := range f.Body.All() {
		if op.Code == ir.Alloc && !op.Args[0].IsConst() && !op.Has(ir.Escapes) {
			if size := analysis().Of(op.Args[0]); size.Hi <= small {
				op.Args[0] = f.Int(ir.I64, max(size.Hi, 0))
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
