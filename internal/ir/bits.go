package ir

// This file has the optional operations, which count and move bits. Each has an
// evaluator, and an expansion for the machines that lack it. Of the optional
// operations, an expansion may use only PopCount.

import "math/bits"

// The expansions cannot be in the table of operations, as building consults that.
var expansions = [numCodes]func(b *Builder, args []*Value) *Value{
	PopCount:      expandPopCount,
	LeadingZeros:  expandLeadingZeros,
	TrailingZeros: expandTrailingZeros,
	ByteSwap:      expandByteSwap,
}

// IsOptional reports whether a back end may leave c to Builder.Expand.
func (c Code) IsOptional() bool { return expansions[c] != nil }

// Expand emits an optional operation in terms of others, and returns its result.
func (b *Builder) Expand(op *Op) *Value { return expansions[op.Code](b, op.Args) }

func popCount(_, t Type, x, _, _ uint64) uint64 {
	return uint64(bits.OnesCount64(t.Unsigned().Normalize(x)))
}

func expandPopCount(b *Builder, args []*Value) *Value {
	return inPairs(b, args[0], 1, func(low, high *Value, _ int64) *Value { return b.Add(low, high) })
}

func leadingZeros(_, t Type, x, _, _ uint64) uint64 {
	return uint64(t.Bits() - bits.Len64(t.Unsigned().Normalize(x)))
}

func expandLeadingZeros(b *Builder, args []*Value) *Value {
	t := args[0].Type
	x := b.Convert(t.Unsigned(), args[0])
	for n := int64(1); n < int64(t.Bits()); n *= 2 {
		x = b.Or(x, b.WithInt(Shr, x, n))
	}
	return b.Convert(t, b.Apply(PopCount, b.Not(x)))
}

func trailingZeros(_, t Type, x, _, _ uint64) uint64 {
	return uint64(min(t.Bits(), bits.TrailingZeros64(x)))
}

func expandTrailingZeros(b *Builder, args []*Value) *Value {
	return b.Apply(PopCount, b.And(b.Not(args[0]), b.WithInt(Sub, args[0], 1)))
}

func byteSwap(_, t Type, x, _, _ uint64) uint64 { return bits.ReverseBytes64(x) >> (64 - t.Bits()) }

func expandByteSwap(b *Builder, args []*Value) *Value {
	return inPairs(b, args[0], 8, func(low, high *Value, width int64) *Value { return b.Or(b.WithInt(Shl, low, width), high) })
}

// inPairs merges neighbouring fields of v, from the given width up, until one is left.
func inPairs(b *Builder, v *Value, width int64, merge func(low, high *Value, width int64) *Value) *Value {
	x := b.Convert(v.Type.Unsigned(), v)
	for ; width < int64(v.Type.Bits()); width *= 2 {
		lower := int64(^uint64(0) / (1<<width + 1)) // the lower field of each pair
		x = merge(b.WithInt(And, x, lower), b.WithInt(And, b.WithInt(Shr, x, width), lower), width)
	}
	return b.Convert(v.Type, x)
}
