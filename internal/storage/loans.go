package storage

// This file lends fields to a call of a kernel.

import (
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A Loan is a Handle of any type, as a call finds it. Both parts are nil if a pointer on the way is.
type Loan struct {
	handle *Handle[byte]
	store  *Store
}

// LoanAt returns the loan of the Handle at p, which may be nil.
func LoanAt(p unsafe.Pointer) Loan {
	if p == nil {
		return Loan{}
	}
	return Loan{(*Handle[byte])(p), (*Handle[byte])(p).store}
}

// IsUnmade reports whether the field is there, but is a zero value.
func (l Loan) IsUnmade() bool { return l.handle != nil && l.store == nil }

// Plan returns the field's layout, or nil if it has none.
func (l Loan) Plan() *layout.Plan {
	if l.store == nil {
		return nil
	}
	return l.store.Plan
}

// Begin readies a locked field for a call on a device, or for nil on the CPU.
// A dense one then has its cells in the handle, and the call needs no requests.
func (l Loan) Begin(device Device, writing bool) error {
	s := l.store
	if s == nil {
		return nil
	}
	if device != nil {
		if err := s.moveTo(device); err != nil {
			return err
		}
	}
	if s.Plan.Activity != layout.Dense {
		return nil
	}
	address, err := s.open(device, layout.Cells, writing)
	if err == nil {
		l.handle.cells = unsafe.Slice((*byte)(ir.Pointer(address)), s.Plan.NodeCells)
	}
	return err
}

// Loans are those of one call, in which a field may stand several times.
type Loans []Loan

// First returns the first loan of the same field as loan i.
func (loans Loans) First(i int) (first int) {
	for loans[first].store != loans[i].store {
		first++
	}
	return first
}

// Lock gives a call its fields to itself. All calls take them in the order of their addresses.
func (loans Loans) Lock() {
	for s := loans.after(nil); s != nil; s = loans.after(s) {
		s.lock.Lock()
	}
}

func (loans Loans) after(s *Store) (next *Store) {
	address := func(s *Store) uintptr { return uintptr(unsafe.Pointer(s)) }
	for _, l := range loans {
		if address(l.store) > address(s) && (next == nil || address(l.store) < address(next)) {
			next = l.store
		}
	}
	return next
}

// Unlock ends a call. It takes the cells out of the handles, where they may be an
// address on a GPU. A call that has failed may have left slots marked.
func (loans Loans) Unlock(failed bool) {
	for _, l := range loans {
		if l.store != nil {
			l.handle.cells = nil
		}
	}
	for i, l := range loans {
		if l.store == nil || loans.First(i) < i {
			continue
		}
		for level := 0; failed && level < len(l.store.Plan.Tables); level++ {
			l.store.arrays[layout.Wants(level)].wipe()
		}
		l.store.lock.Unlock()
	}
}
