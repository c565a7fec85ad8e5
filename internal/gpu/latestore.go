package gpu

// This file keeps a store away from a load of its cell that is still in flight,
// as in "v := a[i]; a[i] = 0", which can make a kernel three times slower on an
// H100. The store waits until the end of its block, when v has been used.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// DelayStores moves such stores down, as far as nothing can tell.
func DelayStores(f *ir.Func) {
	aliases := alias.Analyze(f)
	for _, store := range f.Body.Find(clearsLoadedCell) {
		touches := func(op *ir.Op) bool {
			if isAccess(op) {
				return aliases.MayAlias(op.Args[0], store.Args[0])
			}
			return op.IsLoop() || op.Code.OwnEffects()&^ir.Faults != 0
		}
		ops, at := store.Block.Ops, store.Position()
		for ; at+2 < len(ops) && !touches(ops[at+1]) && !ops[at+1].Contains(touches); at++ {
			ops[at], ops[at+1] = ops[at+1], store
		}
	}
}

func clearsLoadedCell(op *ir.Op) bool {
	return op.Code == ir.Store && op.Stored().IsConst() && op.EnclosingLoop() != nil &&
		slices.ContainsFunc(op.Block.Ops[:op.Position()], func(load *ir.Op) bool {
			return load.Code == ir.Load && slices.Equal(load.Args, op.Args[:2])
		})
}
