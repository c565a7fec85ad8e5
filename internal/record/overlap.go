package record

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// An Overlap says, by Buffer.Index, how the buffers of one call share memory.
// It is nil if nothing that the kernel writes overlaps anything else.
type Overlap []Sharing

// Sharing is one buffer's part in an Overlap.
type Sharing struct {
	Class  int // see ir.Buffer.Class
	SameAs int // the first buffer that is the very same argument; often itself
}

// A Checker finds the Overlap of calls to one kernel.
type Checker struct {
	buffers []*ir.Buffer
	written []bool
	nested  bool
	pairs   [][2]extent // if nothing is nested, those that must be apart
}

// An extent locates a top-level array without touching its ir.Buffer.
type extent struct {
	start, count uintptr // offsets in the record
	elemSize     uint64
}

func (e extent) in(record unsafe.Pointer) (start, end uint64) {
	start = uint64(*(*uintptr)(unsafe.Add(record, e.start)))
	if e.count == e.start {
		return start, start + e.elemSize
	}
	return start, start + e.elemSize**(*uint64)(unsafe.Add(record, e.count))
}

// NewChecker returns a checker for a kernel that may write the marked buffers.
func NewChecker(buffers []*ir.Buffer, written []bool) *Checker {
	c := &Checker{buffers: buffers, written: written}
	var earlier []*ir.Buffer
	for _, b := range buffers {
		if b.Kind == ir.AllocBuffer {
			continue
		}
		for _, other := range earlier {
			if written[b.Index] || written[other.Index] {
				c.pairs = append(c.pairs, [2]extent{extentOf(b), extentOf(other)})
			}
		}
		earlier = append(earlier, b)
	}
	c.nested = len(c.pairs) > 0 && slices.ContainsFunc(earlier, func(b *ir.Buffer) bool { return b.Parent != nil })
	return c
}

func extentOf(b *ir.Buffer) extent {
	return extent{uintptr(b.Offset), uintptr(b.Offset + b.Kind.CountOffset()), uint64(b.ElemSize)}
}

// Check returns the overlap of a call. It does not allocate unless there is one.
func (c *Checker) Check(record unsafe.Pointer) Overlap {
	if c.nested {
		return c.sweep(record)
	}
	for i := range c.pairs {
		start0, end0 := c.pairs[i][0].in(record)
		start1, end1 := c.pairs[i][1].in(record)
		if start0 < end1 && start1 < end0 {
			return c.sweep(record)
		}
	}
	return nil
}

var arrayLists = sync.Pool{New: func() any { return new([]Array) }}

// sweep sorts the arrays by address and joins each run of overlapping ones
// into a class, if one of them is written.
func (c *Checker) sweep(record unsafe.Pointer) Overlap {
	list := arrayLists.Get().(*[]Array)
	defer arrayLists.Put(list)
	*list = Arrays((*list)[:0], c.buffers, record)
	arrays := slices.DeleteFunc(*list, func(a Array) bool { return a.Bytes == 0 })
	slices.SortFunc(arrays, func(a, b Array) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), a.Buffer.Index-b.Buffer.Index)
	})
	var overlap Overlap
	for len(arrays) > 0 {
		n, end, written := 0, arrays[0].End(), false
		for ; n < len(arrays) && arrays[n].Start < end; n++ {
			end, written = max(end, arrays[n].End()), written || c.written[arrays[n].Buffer.Index]
		}
		if n > 1 && written {
			overlap = c.join(overlap, arrays[:n])
		}
		arrays = arrays[n:]
	}
	return overlap
}

func (c *Checker) join(overlap Overlap, run []Array) Overlap {
	for i := len(overlap); i < len(c.buffers); i++ {
		overlap = append(overlap, Sharing{SameAs: i})
	}
	class := run[0].Buffer.Index + 1
	for i, a := range run {
		if old := overlap[a.Buffer.Index].Class; old != 0 && old != class {
			overlap.rename(old, class)
		}
		overlap[a.Buffer.Index].Class = class
		if i > 0 && same(run[i-1], a) {
			overlap[a.Buffer.Index].SameAs = overlap[run[i-1].Buffer.Index].SameAs
		}
	}
	return overlap
}

// same reports whether one pointer can stand for both arrays.
func same(a, b Array) bool {
	return a.Slot == 0 && b.Slot == 0 && a.Start == b.Start && a.Bytes == b.Bytes
}

func (o Overlap) rename(old, class int) {
	for i := range o {
		if o[i].Class == old {
			o[i].Class = class
		}
	}
}
