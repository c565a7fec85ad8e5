package opt

// This file says when two operations are the same, and finds them by hashing.

import (
	"math/bits"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// alike reports whether x and y would do the same, given the same arguments.
func alike(x, y *ir.Op) bool {
	return x.Code == y.Code && x.Imm == y.Imm && x.Flags == y.Flags && x.Lanes == y.Lanes && x.Buffer == y.Buffer &&
		x.Regions == nil && x.Target == y.Target && (x.Name == y.Name || x.IsAccess()) &&
		slices.EqualFunc(x.Results, y.Results, sameType) && slices.EqualFunc(x.Args, y.Args, sameType)
}

func sameType(x, y *ir.Value) bool { return x.Type == y.Type }

// equal reports whether x and y do the same.
func equal(x, y *ir.Op) bool {
	return x.Code == y.Code && sameOperands(x, y) && alike(x, y)
}

func sameOperands(x, y *ir.Op) bool {
	return slices.Equal(x.Args, y.Args) ||
		x.Code.IsCommutative() && x.Args[0] == y.Args[1] && x.Args[1] == y.Args[0] && slices.Equal(x.Args[2:], y.Args[2:])
}

func hash(op *ir.Op) int {
	const golden = 0x9e3779b97f4a7c15
	h := uint64(op.Code) + uint64(op.Imm)<<8
	for _, arg := range op.Args { // a sum, so that order does not matter
		mixed := uint64(arg.ID+1) * golden
		h += mixed ^ mixed>>29
	}
	return int(h * golden >> 33)
}

// An opTable is a hash set of operations, with open addressing.
type opTable struct {
	slots []*ir.Op
	used  int
}

// find returns the slot of an operation equal to op, or else an empty one for
// the caller to fill.
func (t *opTable) find(op *ir.Op) **ir.Op {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	for i := hash(op); ; i++ {
		if slot := &t.slots[i&(len(t.slots)-1)]; *slot == nil {
			t.used++
			return slot
		} else if equal(*slot, op) {
			return slot
		}
	}
}

// reserve makes room for n operations in a table that is empty.
func (t *opTable) reserve(n int) {
	length := 1 << bits.Len(uint(2*n|15))
	t.slots = slices.Grow(t.slots[:0], length)[:length]
}

func (t *opTable) grow() {
	old := *t
	*t = opTable{}
	t.reserve(old.used)
	for _, op := range old.slots {
		if op != nil {
			*t.find(op) = op
		}
	}
}
