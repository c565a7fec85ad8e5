package arm64

// This file turns a row of the table and its operands into a word, and encodes
// loads and stores, whose rows would differ only in their fields.

import (
	"math/bits"

	"github.com/weft-go/weft/internal/cpu"
)

func log2(n int) uint32 { return uint32(bits.TrailingZeros(uint(n))) }

var registerFields = [...]uint8{'d': 0, 'n': 5, 'a': 10, 'm': 16}

// assemble takes the registers in the order of the row's operands.
func (f *form) assemble(size int, imm int64, regs ...uint8) uint32 {
	word := f.word | [...]uint32{wordBit: uint32(size/8) << 31, floatBit: uint32(size/8) << 22, laneField: log2(size) << 22}[f.sizing]
	for _, operand := range f.operands {
		if operand[0] == '#' {
			word |= immediate(operand, size, imm)
			continue
		}
		if operand[0] == 'E' {
			word |= uint32(2*imm+1) * uint32(size) << 16
		}
		for _, field := range operand[1:] {
			word |= uint32(regs[0]) << registerFields[field]
		}
		regs = regs[1:]
	}
	return word
}

// immediate returns the bits that stand for an operand that is not a register.
func immediate(kind string, size int, imm int64) uint32 {
	n, width, is64 := uint32(imm), uint32(8*size), uint32(size/8)<<22
	switch kind {
	case "#12": // perhaps shifted by 12
		return cpu.Either(n < 1<<12, n<<10, n>>12<<10|1<<22)
	case "#^16":
		return immediate("#16", size, ^imm)
	case "#16": // shifted by a multiple of 16
		shift := max(bits.Len64(uint64(imm))-1, 0) &^ 15
		return uint32(shift/16)<<21 | uint32(uint64(imm)>>shift)<<5
	case "#mask":
		fields, _ := bitmask(uint64(imm), size)
		return fields
	case "#lsl":
		return n << 10
	case "#left":
		return is64 | -n%width<<16 | (width-1-n)<<10
	case "#right":
		return is64 | n<<16 | (width-1)<<10
	case "#rotate":
		return is64 | n<<10
	case "#cond":
		return n << 12
	case "#^cond":
		return (n ^ 1) << 12
	case "#<<", "#widen":
		return (width + n) << 16
	case "#>>":
		return (2*width - n) << 16
	case "#lanes":
		return uint32(size) << 16
	case "#byte":
		return n << 11
	}
	panic("arm64: no operand " + kind)
}

// fits12 reports whether n can be a #12.
func fits12(n int64) bool { return n&^0xfff == 0 || n&^0xfff000 == 0 }

// bitmask encodes a #mask: a rotated run of ones, repeated at a power of two.
func bitmask(x uint64, size int) (fields uint32, ok bool) {
	if size == 4 {
		x = x<<32 | x&(1<<32-1)
	}
	if x == 0 || ^x == 0 {
		return 0, false
	}
	start := bits.TrailingZeros64(x &^ bits.RotateLeft64(x, 1))
	x = bits.RotateLeft64(x, -start)
	ones := bits.TrailingZeros64(^x)
	period := min(ones+bits.TrailingZeros64(x>>ones), 64)
	fields = uint32(period/64)<<22 | uint32(-start&(period-1))<<16 | uint32(-2*period&63|(ones-1))<<10
	return fields, period&(period-1) == 0 && bits.RotateLeft64(x, period) == x
}

// A transfer is a load or a store, but for its address.
type transfer struct {
	size     int
	isLoad   bool
	isVector bool
}

// prefetch is encoded as a transfer of 8 bytes, with this bit.
const prefetchBit = 1 << 23

func bit(set bool) uint32 { return cpu.Either[uint32](set, 1, 0) }

func (t transfer) word(reg, base uint8) uint32 {
	return log2(t.size)&3<<30 | 0x38000000 | bit(t.isVector)<<26 | uint32(t.size/16)<<23 | bit(t.isLoad)<<22 | uint32(base)<<5 | uint32(reg)
}

// displaced encodes [base, #disp], if disp is within reach.
func (t transfer) displaced(reg, base uint8, disp int) (word uint32, ok bool) {
	if steps := disp / t.size; disp >= 0 && disp%t.size == 0 && steps < 1<<12 {
		return t.word(reg, base) | 1<<24 | uint32(steps)<<10, true
	}
	return t.word(reg, base) | uint32(disp)&0x1ff<<12, -256 <= disp && disp < 256
}

// indexes reports whether mem is an address that indexed can encode.
func (t transfer) indexes(mem cpu.Mem) bool {
	return mem.Index != 0 && mem.Disp == 0 && (mem.Scale <= 1 || int(mem.Scale) == t.size)
}

// indexed encodes [base, index], with the index perhaps scaled by the size.
func (t transfer) indexed(reg, base, index uint8, scaled bool) uint32 {
	return t.word(reg, base) | 0x00206800 | uint32(index)<<16 | bit(scaled)<<12
}

// paired encodes the transfer of two registers at [base, #disp], if there is one.
func (t transfer) paired(first, second, base uint8, disp int) (word uint32, ok bool) {
	steps, sizeField := disp/t.size, (log2(t.size)-2)<<bit(!t.isVector)
	word = sizeField<<30 | 0x29000000 | bit(t.isVector)<<26 | bit(t.isLoad)<<22 | uint32(steps)&0x7f<<15 | uint32(second)<<10 | uint32(base)<<5 | uint32(first)
	return word, t.size >= 4 && disp%t.size == 0 && -64 <= steps && steps < 64
}
