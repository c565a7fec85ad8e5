package ir

import "unsafe"

// Pointer turns the bits of a Ptr value back into a pointer. Something else
// must be keeping that memory alive, and off any goroutine's stack.
func Pointer(address uint64) unsafe.Pointer {
	word := uintptr(address)
	return *(*unsafe.Pointer)(unsafe.Pointer(&word))
}

// Address returns the bits of p as a Ptr value.
func Address(p unsafe.Pointer) uint64 { return uint64(uintptr(p)) }

// AddressOf returns the bits of a Ptr to the start of memory.
func AddressOf(memory []byte) uint64 { return Address(unsafe.Pointer(unsafe.SliceData(memory))) }

// Read returns the normalised bits of the scalar of type t at p.
func (t Type) Read(p unsafe.Pointer) uint64 {
	switch t.Size() {
	case 1:
		return t.Normalize(uint64(*(*uint8)(p)))
	case 2:
		return t.Normalize(uint64(*(*uint16)(p)))
	case 4:
		return t.Normalize(uint64(*(*uint32)(p)))
	}
	return *(*uint64)(p)
}

// Write stores a scalar of type t at p.
func (t Type) Write(p unsafe.Pointer, bits uint64) {
	switch {
	case t == Ptr:
		*(*unsafe.Pointer)(p) = Pointer(bits) // so that the collector sees it
	case t.Size() == 1:
		*(*uint8)(p) = uint8(bits)
	case t.Size() == 2:
		*(*uint16)(p) = uint16(bits)
	case t.Size() == 4:
		*(*uint32)(p) = uint32(bits)
	default:
		*(*uint64)(p) = bits
	}
}
