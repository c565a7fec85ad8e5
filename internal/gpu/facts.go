package gpu

// This file watches a task's arguments, so that it can be compiled for their alignments and sizes.

import (
	"math"
	"math/bits"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// Facts are what one compilation of a task assumes about its arguments. The
// zero value assumes nothing.
type Facts struct {
	// Small says that every offset in an array fits in 32 bits.
	Small bool
	// Arguments holds, for each, how many of its low bits are zero, and the bit fits.
	Arguments string
}

// fits marks an I64 argument that fits in 32 bits.
const fits = 0x80

// maxDisplacement bounds the constant that an access adds to its address.
const maxDisplacement = 1 << 20

// An Observer finds the facts about a task's arguments. It ignores those that
// would not change the code, so that there are few variants.
type Observer struct {
	wanted []byte // by argument, the best facts that can matter
	last   Facts  // most launches are like the one before, and then allocate nothing
}

// NewObserver returns the observer for a task.
func NewObserver(task *ir.Func) *Observer {
	o := &Observer{wanted: make([]byte, task.RecordSize/8)}
	want := func(v *ir.Value, zeros int) {
		if v.Is(ir.Param) && zeros > 0 {
			o.wanted[v.Def.Imm/8] = max(o.wanted[v.Def.Imm/8], byte(zeros))
		}
	}
	for _, r := range findRuns(task) {
		if zeros := bits.TrailingZeros64(uint64(r.widest())); r.widest() > r.size {
			want(r.base, zeros)
			for _, term := range r.start {
				for _, atom := range term.Atoms {
					want(atom, zeros-bits.TrailingZeros64(uint64(term.Coef)))
				}
			}
		}
	}
	for op := range task.Body.All() {
		if op.Code == ir.Param && op.Result().Type == ir.I64 {
			o.wanted[op.Imm/8] |= fits
		}
	}
	return o
}

// Observe returns the facts about a launch, given the bytes in the largest array that it can reach.
func (o *Observer) Observe(args []uint64, largest uint64) Facts {
	known := make([]byte, 0, MaxArguments)
	for k, wanted := range o.wanted {
		fact := min(wanted&^fits, byte(bits.TrailingZeros64(args[k])))
		if int64(args[k]) == int64(int32(args[k])) {
			fact |= wanted & fits
		}
		known = append(known, fact)
	}
	if o.last.Small = largest < math.MaxInt32-4*maxDisplacement; o.last.Arguments != string(known) {
		o.last.Arguments = string(known)
	}
	return o.last
}

// Best returns the facts about small, aligned arrays whose sizes are round numbers.
func (o *Observer) Best() Facts { return Facts{true, string(o.wanted)} }

// alignment returns a power of two, up to wideBytes, that divides base + offset.
func (facts Facts) alignment(base *ir.Value, offset poly.Poly) int64 {
	zeros := facts.zeros(base)
	for _, term := range offset {
		sum := bits.TrailingZeros64(uint64(term.Coef))
		for _, atom := range term.Atoms {
			sum += facts.zeros(atom)
		}
		zeros = min(zeros, sum)
	}
	return 1 << min(zeros, wideZeros)
}

func (facts Facts) zeros(v *ir.Value) int {
	if v.Is(ir.Alloc) {
		return wideZeros
	}
	return int(facts.about(v) &^ fits)
}

func (facts Facts) about(v *ir.Value) byte {
	if !v.Is(ir.Param) || facts.Arguments == "" {
		return 0
	}
	return facts.Arguments[v.Def.Imm/8]
}
