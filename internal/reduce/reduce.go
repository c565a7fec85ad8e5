// Package reduce builds the fixed shapes of ir.Reduce and ir.Scan out of plain
// loops. The stages that run them on threads, in vectors and on GPUs share
// these pieces, which is why they all give the same bits.
package reduce

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A Tuple is the value of all of an operation's accumulators at one time.
type Tuple = []*ir.Value

// Identities returns the tuple that lanes start with.
func Identities(op *ir.Op) Tuple { return op.Args[2 : 2+len(op.Results)] }

// Combine emits x ⊕ y.
func Combine(b *ir.Builder, op *ir.Op, x, y Tuple) Tuple {
	return b.Inline(op.Regions[1], slices.Concat(x, y)...)
}

// An Array is scratch memory for tuples, with an allocation for each member.
type Array struct {
	b     *ir.Builder
	bases []*ir.Value
	types []ir.Type
}

// NewArray emits an uninitialised array of n tuples like the given one.
func NewArray(b *ir.Builder, name string, like Tuple, n *ir.Value) Array {
	a := Array{b: b, types: ir.Types(like)}
	for _, t := range a.types {
		size := int64(t.Size())
		a.bases = append(a.bases, b.Alloc(name, size, b.Mul(n, b.Int(size)), ir.Uninitialized))
	}
	return a
}

// From returns the array that starts at tuple i of a.
func (a Array) From(i *ir.Value) Array {
	a.bases = slices.Clone(a.bases)
	for k, t := range a.types {
		a.bases[k] = a.b.Value(ir.Addr, ir.Ptr, a.bases[k], a.b.WithInt(ir.Mul, i, int64(t.Size())))
	}
	return a
}

// Load emits a read of tuple i.
func (a Array) Load(i *ir.Value) Tuple {
	tuple := make(Tuple, len(a.types))
	for k, t := range a.types {
		tuple[k] = a.b.Load(t, a.bases[k], a.b.WithInt(ir.Mul, i, int64(t.Size())))
	}
	return tuple
}

// Store emits a write of tuple i.
func (a Array) Store(i *ir.Value, tuple Tuple) {
	for k, t := range a.types {
		a.b.Store(a.bases[k], a.b.WithInt(ir.Mul, i, int64(t.Size())), tuple[k])
	}
}

// Spans emits how many spans of a constant size, a power of two, cover n >= 0 iterations.
func Spans(b *ir.Builder, n *ir.Value, size int64) *ir.Value {
	return b.WithInt(ir.Shr, b.WithInt(ir.Add, n, size-1), int64(bits.TrailingZeros64(uint64(size))))
}

// Span emits the bounds of span k when lo..hi is cut every size iterations.
func Span(b *ir.Builder, lo, hi, k, size *ir.Value) (start, end *ir.Value) {
	start = b.Add(lo, b.Mul(k, size))
	return start, b.Add(start, b.Min(b.Sub(hi, start), size))
}

// Blocks emits a Reduce as the pairwise combination of its blocks. The
// callback emits the total of the non-empty block from start to end.
func Blocks(b *ir.Builder, op *ir.Op, block func(start, end *ir.Value) Tuple) Tuple {
	lo, hi := op.Args[0], op.Args[1]
	return Pairwise(b, op, Spans(b, b.Trips(lo, hi), ir.ReduceBlock), func(k *ir.Value) Tuple {
		return block(Span(b, lo, hi, k, b.Int(ir.ReduceBlock)))
	})
}

// maxLevels is the height of a tree over 2^63 iterations.
const maxLevels = 54

// Pairwise emits the combination, level by level, of count tuples, each of
// which element emits. With none, the result is the identities.
//
// It works as a binary counter does. A stack holds the total of each finished
// subtree; element k takes in one entry for each trailing one bit of k, and the
// last element takes in them all. A single element never touches the stack.
func Pairwise(b *ir.Builder, op *ir.Op, count *ir.Value, element func(k *ir.Value) Tuple) Tuple {
	identities := Identities(op)
	if count.IsInt(1) {
		return element(b.Int(0))
	}
	stack := NewArray(b, "subtotals", identities, b.Int(maxLevels))
	loop := b.For(b.Int(0), count, identities, func(k *ir.Value, _ Tuple) Tuple {
		total := element(k)
		return b.If(b.Eq(count, b.Int(1)), func() Tuple { return total }, func() Tuple {
			height := b.Apply(ir.PopCount, k)
			last := b.Eq(b.WithInt(ir.Add, k, 1), count)
			taken := b.Select(last, height, b.Apply(ir.TrailingZeros, b.Not(k)))
			merged := b.For(b.Int(0), taken, total, func(j *ir.Value, total Tuple) Tuple {
				return Combine(b, op, stack.Load(b.Sub(b.WithInt(ir.Sub, height, 1), j)), total)
			}).Results
			stack.Store(b.Sub(height, taken), merged)
			return merged
		})
	})
	return loop.Results
}

// FoldLanes emits the fold by halves of the n >= 1 lanes of a block that start
// at lanes[first], which it overwrites. The other lanes would hold the
// identities, so they are skipped.
func FoldLanes(b *ir.Builder, op *ir.Op, lanes Array, first, n *ir.Value) Tuple {
	levels := int64(bits.TrailingZeros(ir.ReduceLanes))
	b.Each(b.Int(0), b.Int(levels), func(level *ir.Value) {
		half := b.Apply(ir.Shr, b.Int(ir.ReduceLanes/2), level)
		b.Each(b.Int(0), b.Min(half, b.Sub(n, half)), func(l *ir.Value) {
			at := b.Add(first, l)
			lanes.Store(at, Combine(b, op, lanes.Load(at), lanes.Load(b.Add(at, half))))
		})
	})
	return lanes.Load(first)
}
