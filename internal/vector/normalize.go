package vector

// This file rewrites the inner loops whose bounds vary, so that the widener
// meets only uniform counters:
//
//	for j in lo..hi { S(j) }  =>  for k in 0..hi-lo { S(lo+k) }
//	for k in 0..n { S(k) }    =>  loop k { if n <= k { break }; S(k) }   if n still varies

import "github.com/weft-go/weft/internal/ir"

func normalize(f *ir.Func, loop *ir.Op) *variance {
	for {
		a := analyze(loop)
		uneven := loop.Find(func(op *ir.Op) bool { return op.Code == ir.For && a.anyVaries(op.Args[:2]) })
		if uneven == nil {
			return a
		}
		f.Before(uneven[0], func(b *ir.Builder) { rewriteLoop(b, uneven[0], a) })
		uneven[0].Remove()
	}
}

// rewriteLoop keeps the results of the loop, so that their uses stay valid.
func rewriteLoop(b *ir.Builder, loop *ir.Op, a *variance) {
	source, lo, hi, initial := loop.Body(), loop.Args[0], loop.Args[1], loop.Args[2:]
	var rewritten *ir.Op
	if a.divergent[loop] {
		trips := b.Trips(lo, hi)
		rewritten = b.Loop(ir.Types(initial), append(one(b.Int(0)), initial...), func(self *ir.Op, carried []*ir.Value) []*ir.Value {
			k := carried[0]
			b.When(b.Le(trips, k), func() { b.Break(self, carried[1:]...) })
			next := b.WithInt(ir.Add, k, 1)
			return append(one(next), b.Inline(source, append(one(b.Add(lo, k)), carried[1:]...)...)...)
		})
	} else {
		rewritten = b.For(b.Int(0), a.trips(loop).Emit(b), initial, func(k *ir.Value, carried []*ir.Value) []*ir.Value {
			return b.Inline(source, append(one(b.Add(lo, k)), carried...)...)
		})
	}
	rewritten.Results, rewritten.Name = loop.Results, loop.Name
	for _, v := range rewritten.Results {
		v.Def = rewritten
	}
}
