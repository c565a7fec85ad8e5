package cpu

// This file cuts values into registers, and hands each operation to the part of
// the selector that knows it.
//
// An integer narrower than 64 bits lies in the low end of a general register,
// and the rest is undefined; a Bool is a byte. A vector shorter than MinVector
// likewise has undefined lanes above it. Where there are no mask registers, a
// mask is a vector whose lanes are all ones or all zeros. A mask has a part for
// each part of a vector whose lanes are its width in size.

import (
	"bytes"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// MinVector is the size in bytes of the shortest vector register.
const MinVector = 16

// A Selector picks the instructions of one function. Its methods return the
// registers of an operation's result.
//
// It may look through an operand to its definition and use that one's operands
// instead. Whatever then has no use is removed afterwards.
type Selector interface {
	Immediate(n int64) Reg
	// MaskParts returns the registers of a mask, laid out for lanes of the given size.
	MaskParts(v *ir.Value, width int) []Reg
	// Compare sets the flags for a comparison of scalars or an Any, and returns
	// the condition that then means true. The opposite of a condition c is c^1.
	Compare(op *ir.Op) int64
	// TestBool does so for a Bool in a register.
	TestBool(v *ir.Value) int64

	// Access selects an operation that IsAddressed.
	Access(op *ir.Op) []Reg
	// Convert selects a Convert, RawConvert, Saturate or Bitcast that needs an instruction.
	Convert(op *ir.Op) []Reg
	// Scalar selects what else gives an integer, a Bool or a pointer.
	Scalar(op *ir.Op) Reg
	// Blend selects a Select of vectors or of floats.
	Blend(op *ir.Op) []Reg
	// Float selects float arithmetic, scalar and vector alike.
	Float(op *ir.Op) []Reg
	// Integer selects arithmetic on vectors of integers.
	Integer(op *ir.Op) []Reg
	// MaskOp selects a comparison of vectors, or logic on masks.
	MaskOp(op *ir.Op) []Reg

	// Broadcast fills one register of the given shape with a scalar. A Bool makes a mask.
	Broadcast(v *ir.Value, sh Shape) Reg
	// FirstLane moves an integer from a vector to a general register.
	FirstLane(v *ir.Value) Reg
	Insert(op *ir.Op) Reg
	Lookup(op *ir.Op) []Reg
	// ShufflePart makes one register from lanes of others.
	ShufflePart(laneBytes int, picks []Pick) Reg
}

// A Shape is how a vector, or a scalar float, is cut into registers.
type Shape struct {
	Parts int
	Lanes int // in each part
	Bytes int // in each part
}

// Size returns the size of the register that holds a part.
func (sh Shape) Size() int { return max(sh.Bytes, MinVector) }

// ShapeFor returns the shape of a vector whose lanes have the given size.
func (l *Lowering) ShapeFor(lanes, laneBytes int) Shape {
	perPart := min(lanes, l.vectorBytes/laneBytes)
	return Shape{lanes / perPart, perPart, perPart * laneBytes}
}

// ShapeOf returns the shape of anything but a mask.
func (l *Lowering) ShapeOf(t ir.Type) Shape { return l.ShapeFor(t.Lanes(), t.Size()) }

// IsGeneral reports whether a t is held in a general register.
func IsGeneral(t ir.Type) bool { return !t.IsVector() && !t.IsFloat() }

// WordSize is the size of the scalar instructions that compute a t.
func WordSize(t ir.Type) int { return max(t.Size(), 4) }

// layout says how v is held: in how many registers, of what class and size.
func (l *Lowering) layout(v *ir.Value) (class Class, parts, bytes int) {
	t := v.Type
	switch {
	case IsGeneral(t):
		return General, 1, 8
	case !t.IsMask():
		return Vector, l.ShapeOf(t).Parts, l.ShapeOf(t).Bytes
	}
	sh := l.ShapeFor(t.Lanes(), l.MaskWidth(v))
	if l.hasMaskRegisters {
		return Mask, sh.Parts, 8
	}
	return Vector, sh.Parts, sh.Size()
}

// as returns the registers of v, laid out as like's are.
func (l *Lowering) as(v, like *ir.Value) []Reg {
	if v.Type.IsMask() {
		return l.selector.MaskParts(v, l.MaskWidth(like))
	}
	return l.Parts(v)
}

// Parts returns the registers of anything but a mask.
func (l *Lowering) Parts(v *ir.Value) []Reg {
	switch {
	case !v.IsConst():
		return l.Bound(v)
	case IsGeneral(v.Type):
		return []Reg{l.selector.Immediate(int64(v.Bits))}
	}
	sh := l.ShapeOf(v.Type)
	return slices.Repeat([]Reg{l.Repeated(v.Bits, v.Type.Size(), sh.Bytes)}, sh.Parts)
}

// One returns the first register of v.
func (l *Lowering) One(v *ir.Value) Reg { return l.Parts(v)[0] }

// Repeated returns a vector with the same bits in each lane.
func (l *Lowering) Repeated(bits uint64, laneBytes, size int) Reg {
	return l.Constant(Vector, bytes.Repeat(Word(bits)[:laneBytes], size/laneBytes))
}

// Tabulated returns a vector whose lane k is lane(k), with zeros above up to MinVector.
func (l *Lowering) Tabulated(laneBytes, lanes int, lane func(k int) int64) Reg {
	data := make([]byte, max(MinVector, lanes*laneBytes))
	for k := range lanes {
		copy(data[k*laneBytes:], Word(uint64(lane(k)))[:laneBytes])
	}
	return l.Constant(Vector, data)
}

// Each returns the registers that part emits for each of n parts.
func Each(n int, part func(i int) Reg) []Reg {
	regs := make([]Reg, n)
	for i := range regs {
		regs[i] = part(i)
	}
	return regs
}

// Partwise calls emit on the matching parts of up to three operands.
func Partwise(operands [][]Reg, emit func(srcs [3]Reg) Reg) []Reg {
	return Each(len(operands[0]), func(i int) Reg {
		var srcs [3]Reg
		for k, parts := range operands {
			srcs[k] = parts[i]
		}
		return emit(srcs)
	})
}

// Either returns then if cond holds, and otherwise the other.
func Either[T any](cond bool, then, otherwise T) T {
	if cond {
		return then
	}
	return otherwise
}

// LoadParts reads a whole value of type t.
func (l *Lowering) LoadParts(t ir.Type, mem Mem) []Reg {
	sh, class := l.ShapeOf(t), Either(IsGeneral(t), General, Vector)
	return Each(sh.Parts, func(i int) Reg {
		dst := l.NewReg(class, Either(class == General, 8, sh.Bytes))
		return l.Emit(Inst{Kind: Load, Size: uint8(sh.Bytes), Dst: dst, Mem: mem.Plus(i * sh.Bytes)})
	})
}

// StoreParts writes the whole of v.
func (l *Lowering) StoreParts(mem Mem, v *ir.Value) {
	bytes := l.ShapeOf(v.Type).Bytes
	for i, part := range l.Parts(v) {
		l.Emit(Inst{Kind: Store, Size: uint8(bytes), Src: [3]Reg{part}, Mem: mem.Plus(i * bytes)})
	}
}

// compute emits an arithmetic or memory operation, and binds its result.
func (l *Lowering) compute(op *ir.Op) {
	if regs := l.resultOf(op); len(op.Results) > 0 {
		l.bind(op.Result(), regs...)
	}
}

func (l *Lowering) resultOf(op *ir.Op) []Reg {
	if IsAddressed(op) {
		return l.selector.Access(op)
	}
	switch op.Code {
	case ir.Convert, ir.RawConvert, ir.Bitcast, ir.PointerBits:
		if keepsBits(op) {
			return l.as(op.Args[0], op.Result())
		}
		if t := op.Result().Type; op.Code == ir.Bitcast && t.IsFloat() && l.isOnFloatBits(op.Args[0], mostBitSteps) {
			return l.Parts(l.inVector(op.Args[0]))
		}
		return l.selector.Convert(op)
	case ir.Saturate:
		return l.selector.Convert(op)
	case ir.Splat, ir.Ramp, ir.First, ir.Shuffle, ir.Insert:
		return l.rearrange(op)
	case ir.Lookup:
		return l.selector.Lookup(op)
	}
	switch t := op.Result().Type; {
	case t.IsMask():
		return l.selector.MaskOp(op)
	case IsGeneral(t):
		return []Reg{l.selector.Scalar(op)}
	case op.Code == ir.Select:
		return l.selector.Blend(op)
	case t.IsFloat():
		return l.selector.Float(op)
	}
	return l.selector.Integer(op)
}

// keepsBits reports whether a conversion needs no instruction.
func keepsBits(op *ir.Op) bool {
	from, to := op.Args[0].Type, op.Result().Type
	if to.IsVector() {
		return from == to || op.Code == ir.Bitcast || from.IsInt() && to.IsInt() && from.Size() == to.Size()
	}
	return from == to || IsGeneral(from) && IsGeneral(to) && to.Size() <= from.Size()
}
