package host

// This file copies a call's arguments to the device, and what changed back.
//
// Arrays that overlap form one region, so they overlap on the device too. A large
// region that the record points to has a block of its own. The others, such as
// the rows of a [][]T, are packed into two blocks: those written, and the rest.

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sort"
	"sync"
	"unsafe"
	"weak"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

// A region is a stretch of Go's memory, and its place on the device.
type region struct {
	start, bytes uint64
	arrays       []record.Array
	block        *block
	offset       uint64
}

func (r region) address() uint64 { return r.block.address + r.offset }

func goMemory(start, bytes uint64) []byte { return unsafe.Slice((*byte)(ir.Pointer(start)), bytes) }

// placeArguments also picks the program that suits them.
func (c *call) placeArguments() error {
	c.arrays = slices.DeleteFunc(record.Arrays(c.arrays, c.buffers, unsafe.Pointer(&c.record[0])), func(a record.Array) bool { return a.Start == 0 })
	c.regions = appendRegions(c.regions, c.arrays)
	if err := c.allocateRegions(); err != nil {
		return err
	}
	for _, r := range c.regions {
		for _, a := range r.arrays {
			ir.U64.Write(c.slotOf(a), r.address()+a.Start-r.start)
		}
	}
	var err error
	c.program, err = c.sizedFor(c.record, c.largest)
	return err
}

func appendRegions(regions []region, arrays []record.Array) []region {
	slices.SortFunc(arrays, func(a, b record.Array) int { return cmp.Compare(a.Start, b.Start) })
	for len(arrays) > 0 {
		n, start, end := 1, arrays[0].Start, arrays[0].End()
		for ; n < len(arrays) && (arrays[n].Start < end || arrays[n].Start == start); n++ {
			end = max(end, arrays[n].End())
		}
		regions, arrays = append(regions, region{start: start, bytes: end - start, arrays: arrays[:n]}), arrays[n:]
	}
	return regions
}

// packedBytes are copied in Go's memory in about the time that a transfer takes to start.
const packedBytes = 32 << 10

// allocateRegions gives each region its place, and each block its image.
func (c *call) allocateRegions() error {
	var written, unwritten []*region
	for i := range c.regions {
		r := &c.regions[i]
		c.largest = max(c.largest, r.bytes)
		var err error
		if r.block, err = c.device.residence(r.start, r.bytes); err != nil {
			return fmt.Errorf("argument %s: %w", r.arrays[0].Buffer.Name, err)
		} else if r.block != nil {
			r.offset = r.start - r.block.start
			continue
		}
		switch {
		case r.bytes > packedBytes && slices.ContainsFunc(r.arrays, func(a record.Array) bool { return a.Slot == 0 }):
			if err := c.allocateTogether(r); err != nil {
				return err
			}
		case c.writes(*r):
			written = append(written, r)
		default:
			unwritten = append(unwritten, r)
		}
	}
	return cmp.Or(c.allocateTogether(written...), c.allocateTogether(unwritten...))
}

func (c *call) writes(r region) bool {
	return slices.ContainsFunc(r.arrays, func(a record.Array) bool { return c.units[a.Buffer.Index] > 0 })
}

// allocateTogether gives one block to regions that are all written, or all not.
func (c *call) allocateTogether(regions ...*region) error {
	if len(regions) == 0 {
		return nil
	}
	var bytes uint64
	for i, r := range regions {
		if i > 0 {
			bytes = (bytes/alignment + 1) * alignment
		}
		if len(r.arrays) > 1 { // the others may need more alignment than the first has
			bytes += r.start % 8
		}
		r.offset, bytes = bytes, bytes+r.bytes
	}
	b, err := c.newBlock(bytes)
	if err != nil {
		return err
	}
	first := regions[0]
	b.written = c.writes(*first)
	inPlace := !b.written && bytes == first.bytes && !slices.ContainsFunc(first.arrays, c.holdsPointers)
	if inPlace {
		b.image = goMemory(first.start, bytes)
	} else {
		b.image = c.temporary(bytes)
	}
	for _, r := range regions {
		if r.block = b; !inPlace {
			image, original := b.image[r.offset:], goMemory(r.start, r.bytes)
			inParts(len(original), func(lo, hi int) { copy(image[lo:hi], original[lo:hi]) })
		}
	}
	return nil
}

// temporary returns Go memory for the rest of the call. It is what the call before
// had, unless the collector has run, as new pages cost more than a transfer.
func (c *call) temporary(bytes uint64) []byte {
	if c.temporaries == nil {
		if c.temporaries = c.device.temporaries.Value(); c.temporaries == nil {
			c.temporaries = new([][]byte)
			c.device.temporaries = weak.Make(c.temporaries)
		}
	}
	if c.taken == len(*c.temporaries) {
		*c.temporaries = append(*c.temporaries, nil)
	}
	memory := &(*c.temporaries)[c.taken]
	if c.taken++; *memory == nil || uint64(len(*memory)) < bytes {
		*memory = alignedBytes(bytes)
	}
	return (*memory)[:bytes]
}

func (c *call) holdsPointers(a record.Array) bool {
	return slices.ContainsFunc(c.buffers, func(b *ir.Buffer) bool { return b.Parent == a.Buffer })
}

// slotOf returns the copy, bound for the device, of the pointer to a.
func (c *call) slotOf(a record.Array) unsafe.Pointer {
	if a.Slot == 0 {
		return unsafe.Add(unsafe.Pointer(&c.record[0]), a.Buffer.Offset)
	}
	r := c.regions[sort.Search(len(c.regions), func(i int) bool { return c.regions[i].start > a.Slot })-1]
	return unsafe.Pointer(&r.block.image[r.offset+a.Slot-r.start])
}

// copyBack stores just the elements that the kernel changed. Other goroutines
// may be writing the rest, and the pointers among them are the device's.
func (c *call) copyBack() error {
	final := map[*block][]byte{}
	for _, r := range c.regions {
		b := r.block
		if !b.written {
			continue
		}
		if final[b] == nil {
			final[b] = c.temporary(b.bytes)
			if err := c.device.download(final[b], b.address); err != nil {
				return err
			}
		}
		for _, a := range r.arrays {
			if unit, at := c.units[a.Buffer.Index], r.offset+a.Start-r.start; unit > 0 {
				storeChanged[unit](a.Memory(), b.image[at:], final[b][at:])
			}
		}
	}
	return nil
}

var storeChanged = [...]func(to, before, after []byte){
	1: changed[uint8], 2: changed[uint16], 4: changed[uint32], 8: changed[uint64],
}

func changed[T uint8 | uint16 | uint32 | uint64](toBytes, beforeBytes, afterBytes []byte) {
	size := int(unsafe.Sizeof(T(0)))
	inParts(len(toBytes), func(lo, hi int) {
		elements := func(b []byte) []T { return unsafe.Slice((*T)(unsafe.Pointer(&b[lo])), (hi-lo)/size) }
		to, before := elements(toBytes), elements(beforeBytes)
		for i, v := range elements(afterBytes) {
			if v != before[i] {
				to[i] = v
			}
		}
	})
}

// partBytes are worth a goroutine.
const partBytes = 1 << 20

// inParts calls visit, perhaps concurrently, on non-empty ranges that cover n bytes.
func inParts(n int, visit func(lo, hi int)) {
	step := (n/runtime.GOMAXPROCS(0)/partBytes + 1) * partBytes
	var others sync.WaitGroup
	for lo := step; lo < n; lo += step {
		others.Go(func() { visit(lo, min(lo+step, n)) })
	}
	if n > 0 {
		visit(0, min(step, n))
	}
	others.Wait()
}
