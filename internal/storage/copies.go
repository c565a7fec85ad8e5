package storage

// This file keeps an array's copies in Go's memory and on a GPU. Each is brought
// up to date when it is next needed, so a field that only kernels use never moves.

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A Device is a GPU. With runs f when the device is free.
type Device interface {
	With(f func(ir.Memory) error) error
}

type array struct {
	data  []byte
	state state
	blank bool // data is all zeros, whatever the GPU's copy is
}

// A state says which copies of an array are current.
type state int

const (
	inGo state = iota
	inBoth
	onDevice
)

// copies is the memory that a field has on one GPU. It is apart from the Store so that it can outlive that.
type copies struct {
	device  Device
	blocks  []block // by layout.Array
	cleanup runtime.Cleanup
}

type block struct {
	address uint64
	bytes   int
}

func (s *Store) words(id layout.Array) []int32 { return wordsOf(s.arrays[id].data) }

func wordsOf(data []byte) []int32 {
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(data))), cap(data)/4)[:len(data)/4]
}

func bytesOf(words []int32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*cap(words))[:4*len(words)]
}

// touch notes that Go's copy, which was current, is being changed.
func (a *array) touch() { a.state, a.blank = inGo, false }

func (a *array) replace(data []byte) {
	a.data = data
	a.touch()
}

// grow adds zeros to Go's copy, which is current.
func (a *array) grow(bytes int) {
	const cacheLine = 64
	data := make([]byte, bytes+2*layout.Slack+cacheLine)[layout.Slack:]
	data = data[-ir.Address(unsafe.Pointer(&data[0]))%cacheLine:][:bytes:bytes]
	if a.blank = a.blank || len(a.data) == 0; !a.blank {
		copy(data, a.data)
	}
	a.data, a.state = data, inGo
}

// wipe makes the array all zeros.
func (a *array) wipe() {
	if !a.blank {
		clear(a.data)
	}
	a.state, a.blank = inGo, true
}

// with runs f on the memory of the GPU that has the copies.
func (s *Store) with(f func(ir.Memory) error) error {
	if s.memory != nil {
		return f(s.memory)
	}
	return s.copies.device.With(f)
}

// fetch makes Go's copy of an array current.
func (s *Store) fetch(id layout.Array) error {
	if s.arrays[id].state != onDevice {
		return nil
	}
	return s.download(id)
}

func (s *Store) download(id layout.Array) error {
	a := &s.arrays[id]
	a.blank = false
	if err := s.with(func(m ir.Memory) error { return m.Download(a.data, s.copies.blocks[id].address) }); err != nil {
		return err
	}
	a.state = inBoth
	return nil
}

// fetchAll readies the cells and flags for Go code.
func (s *Store) fetchAll(writing bool) (err error) {
	if s.copies != nil { // otherwise the news can wait until the tiles are wanted
		err = errors.Join(s.fetch(layout.Cells), s.catchUp())
	}
	if writing && err == nil {
		s.arrays[layout.Cells].touch()
		s.arrays[layout.Flags].touch()
	}
	return err
}

// catchUp makes Go's copy of the flags current. It mostly is, though a kernel could have changed them.
func (s *Store) catchUp() error {
	changed, err := s.hear(layout.Changed)
	if changed {
		s.collected, s.listed, s.flagsChanged = false, false, true
	}
	if err == nil && s.flagsChanged {
		err = s.fetch(layout.Flags)
		s.flagsChanged = err != nil
	}
	if flags := &s.arrays[layout.Flags]; err == nil && flags.state == onDevice {
		flags.state = inBoth
	}
	return err
}

// hear reports whether compiled code has set a byte of the news, and clears it.
func (s *Store) hear(what int) (bool, error) {
	news := &s.arrays[layout.News]
	if err := s.fetch(layout.News); err != nil || news.data[what] == 0 {
		return false, err
	}
	news.data[what] = 0
	news.touch()
	news.blank = isZero(news.data)
	return true, nil
}

// open returns the address of a current copy of an array, on a device or for nil in Go's memory.
func (s *Store) open(device Device, id layout.Array, writing bool) (address uint64, err error) {
	a := &s.arrays[id]
	if device == nil {
		if err = s.fetch(id); err == nil && writing {
			a.touch()
		}
		return ir.Address(unsafe.Pointer(unsafe.SliceData(a.data))), err
	}
	b := &s.copies.blocks[id]
	if a.state == inGo {
		if err := s.with(func(m ir.Memory) error { return b.fill(m, a) }); err != nil {
			return 0, err
		}
		a.state = inBoth
	}
	if writing {
		a.state = onDevice
	}
	return b.address, nil
}

func (b *block) fill(m ir.Memory, a *array) error {
	if b.address == 0 || b.bytes < len(a.data) {
		if err := b.free(m); err != nil {
			return err
		}
		address, err := m.Alloc(uint64(cap(a.data)))
		if err != nil {
			return fmt.Errorf("%w: %w", ErrExhausted, err)
		}
		*b = block{address, cap(a.data)}
	}
	if a.blank {
		return m.Clear(b.address, len(a.data))
	}
	return m.Upload(b.address, a.data)
}

func (b *block) free(m ir.Memory) error {
	address := b.address
	if *b = (block{}); address == 0 {
		return nil
	}
	return m.Free(address)
}

func (c *copies) free(m ir.Memory) (err error) {
	for i := range c.blocks {
		err = errors.Join(err, c.blocks[i].free(m))
	}
	return err
}

// moveTo makes a GPU the one that has the copies.
func (s *Store) moveTo(device Device) error {
	if s.copies != nil && s.copies.device == device {
		return nil
	}
	if err := s.release(); err != nil {
		return err
	}
	s.copies = &copies{device: device, blocks: make([]block, len(s.arrays))}
	s.copies.cleanup = runtime.AddCleanup(s, func(c *copies) {
		go func() { _ = c.device.With(c.free) }() // nobody is left to hear of an error
	}, s.copies)
	return nil
}

// Release brings the field back from its GPU, and frees its memory there.
func (s *Store) Release() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.release()
}

func (s *Store) release() error {
	if s.copies == nil {
		return nil
	}
	for id := range s.arrays {
		if err := s.fetch(layout.Array(id)); err != nil {
			return err
		}
		s.arrays[id].state = inGo
	}
	c := s.copies
	c.cleanup.Stop()
	s.copies = nil
	return c.device.With(c.free)
}
