package ir

import (
	"math"
	"strconv"
)

// A Type is a scalar type, or a vector of one.
type Type uint32

// The scalar types. Go's int is I64; uint and uintptr are U64. In memory a
// Bool is one byte, 0 or 1.
const (
	Bool Type = iota + 1
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
	Ptr
)

const laneShift = 8

var scalars = [...]struct {
	name string
	size int
}{
	Bool: {"bool", 1}, Ptr: {"ptr", 8}, F32: {"f32", 4}, F64: {"f64", 8},
	I8: {"i8", 1}, I16: {"i16", 2}, I32: {"i32", 4}, I64: {"i64", 8},
	U8: {"u8", 1}, U16: {"u16", 2}, U32: {"u32", 4}, U64: {"u64", 8},
}

// IntType returns the integer type of the given size in bytes.
func IntType(size int, signed bool) Type {
	t := U8
	if signed {
		t = I8
	}
	for ; size > 1; size /= 2 {
		t++
	}
	return t
}

// Elem returns the type of one lane of t.
func (t Type) Elem() Type { return t & (1<<laneShift - 1) }

// Lanes returns the number of lanes in t; a scalar has one.
func (t Type) Lanes() int { return int(t>>laneShift) + 1 }

// IsVector reports whether t has more than one lane.
func (t Type) IsVector() bool { return t>>laneShift != 0 }

// Vector returns the type with t's element and the given number of lanes.
func (t Type) Vector(lanes int) Type { return t.Elem() | Type(lanes-1)<<laneShift }

// With returns the type with t's lanes and the given element.
func (t Type) With(elem Type) Type { return elem.Vector(t.Lanes()) }

// Size returns the bytes in one lane of t.
func (t Type) Size() int { return scalars[t.Elem()].size }

// Bits returns the bits in one lane of t.
func (t Type) Bits() int { return 8 * t.Size() }

// IsBool reports whether t's lanes are booleans.
func (t Type) IsBool() bool { return t.Elem() == Bool }

// IsMask reports whether t is a vector of booleans.
func (t Type) IsMask() bool { return t.IsBool() && t.IsVector() }

// IsInt reports whether t's lanes are integers.
func (t Type) IsInt() bool { return I8 <= t.Elem() && t.Elem() <= U64 }

// IsSigned reports whether t's lanes are signed integers.
func (t Type) IsSigned() bool { return I8 <= t.Elem() && t.Elem() <= I64 }

// IsFloat reports whether t's lanes are floats.
func (t Type) IsFloat() bool { return t.Elem() == F32 || t.Elem() == F64 }

// Signed returns the signed integer type of t's shape.
func (t Type) Signed() Type { return t.With(IntType(t.Size(), true)) }

// Unsigned returns the unsigned integer type of t's shape.
func (t Type) Unsigned() Type { return t.With(IntType(t.Size(), false)) }

// Limits returns the bits of the least and the greatest number of type t.
// For floats they are the infinities.
func (t Type) Limits() (least, greatest uint64) {
	switch {
	case t.IsFloat():
		return t.FromFloat(math.Inf(-1)), t.FromFloat(math.Inf(1))
	case t.IsSigned():
		return ^uint64(0) << (t.Bits() - 1), 1<<(t.Bits()-1) - 1
	}
	return 0, t.Normalize(^uint64(0))
}

// Normalize returns the one 64-bit form of a number of type t: signed integers
// are sign-extended and all else is zero-extended.
func (t Type) Normalize(bits uint64) uint64 {
	unused := 64 - t.Bits()
	switch {
	case t.IsBool():
		return bits & 1
	case t.IsSigned():
		return uint64(int64(bits<<unused) >> unused)
	}
	return bits << unused >> unused
}

// FromFloat returns the bits of x rounded to the float type t.
func (t Type) FromFloat(x float64) uint64 {
	if t.Elem() == F32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// ToFloat returns the number of float type t that has the given bits.
func (t Type) ToFloat(bits uint64) float64 {
	if t.Elem() == F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (t Type) String() string {
	if t.IsVector() {
		return scalars[t.Elem()].name + "x" + strconv.Itoa(t.Lanes())
	}
	return scalars[t].name
}
