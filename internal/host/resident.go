package host

// This file keeps memory on the device between calls. Callers name it by its
// start: its address on the device, or for a mirror, the one in Go's memory. An
// array in a call record that lies within it is used where it is. Such an array
// must hold no slices or pointers.

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/weft-go/weft/internal/ir"
)

// Alloc returns the start of uninitialised memory.
func (d *Device) Alloc(bytes uint64) (start uint64, err error) {
	err = d.do(func() error {
		start, err = held{d}.Alloc(bytes)
		return err
	})
	return start, err
}

// Mirror uploads data. Until the copy is freed, calls use it in place of data,
// which they neither read nor change.
func (d *Device) Mirror(data []byte) error {
	start, bytes := ir.AddressOf(data), uint64(len(data))
	return d.do(func() error {
		if b, err := d.residence(start, bytes); b != nil || err != nil {
			return errors.New("the slice overlaps one that has a mirror")
		}
		b, err := d.pool.get(bytes)
		if err != nil {
			return err
		}
		if err := d.upload(b.address, data); err != nil {
			return errors.Join(err, d.pool.put(b))
		}
		b.mirrored = data
		d.keep(b, start)
		return nil
	})
}

func (d *Device) keep(b *block, start uint64) {
	b.start, d.resident = start, slices.Insert(d.resident, d.firstAfter(start), b)
}

func (d *Device) firstAfter(start uint64) int {
	return sort.Search(len(d.resident), func(i int) bool { return d.resident[i].start > start })
}

// residence returns the resident block that serves some bytes, or nil. It is an
// error if one serves only part of them.
func (d *Device) residence(start, bytes uint64) (*block, error) {
	i := d.firstAfter(start)
	straddles := i < len(d.resident) && d.resident[i].start < start+bytes
	if i > 0 {
		b := d.resident[i-1]
		if start+bytes <= b.start+b.bytes {
			return b, nil
		}
		straddles = straddles || start < b.start+b.bytes
	}
	if straddles {
		return nil, errors.New("only part of it has a mirror")
	}
	return nil, nil
}

// Free takes back the memory that has the given start.
func (d *Device) Free(start uint64) error {
	return d.within(start, 0, func(uint64) error { return held{d}.Free(start) })
}

// Clear zeroes all the memory that has the given start and size.
func (d *Device) Clear(start uint64, bytes int) error {
	return d.within(start, bytes, func(address uint64) error { return held{d}.Clear(address, bytes) })
}

// Upload copies to resident memory.
func (d *Device) Upload(start uint64, from []byte) error {
	return d.within(start, len(from), func(address uint64) error { return d.upload(address, from) })
}

// Download copies from resident memory.
func (d *Device) Download(to []byte, start uint64) error {
	return d.within(start, len(to), func(address uint64) error { return d.download(to, address) })
}

func (d *Device) within(start uint64, bytes int, f func(address uint64) error) error {
	return d.do(func() error {
		b, _ := d.residence(start, uint64(bytes))
		if b == nil {
			return fmt.Errorf("the %d bytes at %#x are not allocated", bytes, start)
		}
		return f(b.address + start - b.start)
	})
}
