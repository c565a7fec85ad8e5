package vector

// This file handles stores that bypass the cache. They pay only for arrays that
// would not fit in it, which is known only at run time, and they must be aligned.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// conditionStreams gives each Streaming store to an argument a last operand
// that says whether the array is large. Vectorize takes it off again.
func conditionStreams(f *ir.Func, m machine.Machine) {
	large := map[*ir.Value]*ir.Value{}
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Parent() != nil {
			return nil, false
		}
		for _, store := range op.Find(func(op *ir.Op) bool { return op.Code == ir.Store && op.Has(ir.Streaming) }) {
			base := store.Args[0]
			if large[base] == nil && alias.IsArgument(base) && base.Def.Buffer != nil && base.Def.Parent() == nil {
				large[base] = b.Le(b.Int(int64(m.L3/2)), b.Extent(base))
			}
			if large[base] != nil {
				store.Args = append(slices.Clip(store.Args), large[base])
			}
		}
		return nil, false
	})
}

// streamingSteps is wholeSteps for the whole loop, with a copy that streams if the
// output is large. Short rows so pay nothing for that.
func (v *vectorizer) streamingSteps(b *ir.Builder, headLanes int, carried tuple, do step) (end *ir.Value, results tuple) {
	lo, hi := v.loop.Args[0], v.loop.Args[1]
	stores := slices.DeleteFunc(slices.Clone(v.loop.Body().Ops), func(op *ir.Op) bool { return !v.mayStream(op) || !v.fillsLineSoon(op) })
	if len(stores) == 0 {
		return v.wholeSteps(b, v.loop.Lanes, lo, hi, carried, do)
	}
	stepsFrom := func(start *ir.Value, carried tuple) tuple {
		end, carried := v.wholeSteps(b, v.loop.Lanes, start, hi, carried, do)
		v.streams, v.large = nil, b.Func.Bool(false)
		return append(one(end), carried...)
	}
	results = b.If(stores[0].Args[3], func() tuple {
		// The head brings the first store to a line. Others stream if they are then aligned too.
		head := b.WithInt(ir.Shr, v.bytesToLine(b, stores[0], lo), int64(log2(stores[0].AccessType().Size())))
		start := b.Add(lo, b.Min(head, b.Trips(lo, hi)))
		carried := v.maskedSteps(b, headLanes, lo, start, carried, do)
		v.streams, v.large = map[*ir.Op]*ir.Value{}, b.Func.Bool(true)
		for _, op := range stores {
			v.streams[op] = b.And(op.Args[3], b.Eq(v.bytesToLine(b, op, start), b.Int(0)))
		}
		return stepsFrom(start, carried)
	}, func() tuple { return stepsFrom(lo, carried) })
	return results[0], results[1:]
}

// bytesToLine emits how far the store of an iteration is from the next line.
func (v *vectorizer) bytesToLine(b *ir.Builder, store *ir.Op, index *ir.Value) *ir.Value {
	address := b.Value(ir.Addr, ir.Ptr, store.Args[0], v.newWidener(b, v.narrow, index, nil).offset(store, 0, 0))
	return b.WithInt(ir.And, b.Apply(ir.Neg, b.Value(ir.PointerBits, ir.I64, address)), cacheLine-1)
}

func (v *vectorizer) mayStream(op *ir.Op) bool {
	if op.Code != ir.Store || len(op.Args) < 4 || v.isMostlyMasked() || op.AccessType().Size()*v.loop.Lanes < v.machine.VectorBytes {
		return false
	}
	return v.isAdjacent(op) && v.isKnownAtTop(op.Args[1])
}

// fillsLineSoon reports whether a store completes each line before the processor gives up and writes it in parts.
func (v *vectorizer) fillsLineSoon(store *ir.Op) bool {
	const shortBody = 30 // cycles
	return store.AccessType().Size()*v.loop.Lanes >= cacheLine || cycles(v.loop.Body()) < shortBody
}

// storeWhole stores a vector whose lanes are all on.
func (w *widener) storeWhole(op *ir.Op, base, offset, v *ir.Value) {
	store := func(flags ir.Flags) func() []*ir.Value {
		return func() []*ir.Value { w.Store(base, offset, v).Flags = flags; return nil }
	}
	if streams := w.streams[op]; streams != nil {
		w.If(streams, store(ir.Streaming), store(0))
	} else {
		store(0)()
	}
}
