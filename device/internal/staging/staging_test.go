package staging

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"
)

// A bus to memory that has the addresses from 0, and fails past its end.
type bus struct {
	memory []byte
	pins   int // that it will still grant
}

var errBus = errors.New("refused")

func (b *bus) Pin(n int) ([]byte, error) {
	if b.pins--; b.pins < 0 {
		return nil, errBus
	}
	return make([]byte, n), nil
}

func (b *bus) ToDevice(address uint64, from []byte) error {
	if int(address)+len(from) > len(b.memory) {
		return errBus
	}
	copy(b.memory[address:], from)
	return nil
}

func (b *bus) FromDevice(to []byte, address uint64) error {
	if int(address)+len(to) > len(b.memory) {
		return errBus
	}
	copy(to, b.memory[address:])
	return nil
}

func TestCopies(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	data := make([]byte, 4*pieceBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	for _, pins := range []int{0, 1, maxLanes} {
		for _, n := range []int{1, 2*pieceBytes - 1, 2 * pieceBytes, len(data)} {
			b, back := &bus{make([]byte, n+3), pins}, make([]byte, n)
			c := &Copier{Bus: b}
			err := errors.Join(c.Upload(3, data[:n]), c.Download(back, 3))
			if err != nil || !bytes.Equal(b.memory[3:], data[:n]) || !bytes.Equal(back, data[:n]) {
				t.Errorf("%d bytes through %d buffers: %v, or wrong data", n, pins, err)
			}
			if !errors.Is(c.Upload(4, back), errBus) || !errors.Is(c.Download(back, 4), errBus) {
				t.Errorf("%d bytes through %d buffers: the last piece's error is lost", n, pins)
			}
			if staged := len(c.lanes) > 1; staged != (pins > 1 && n >= 2*pieceBytes) {
				t.Errorf("%d bytes, %d buffers allowed: %d used", n, pins, len(c.lanes))
			}
		}
	}
}
