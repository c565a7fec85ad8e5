package engine

// This file lets a call with arguments of the wrong size leave them as they were.
// Such a call fails a guard before it writes, but so may a valid one. The variant
// that then runs finds out, and what it has written is taken back. Sizes that have
// once been found right need no such care again.

import (
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

// UndoMisfits makes k's calls do that, for arrays in Go's memory. It must come before the first.
func (k *Kernel) UndoMisfits() {
	backend, written := k.backend, alias.Written(k.source)
	k.backend = func(source *ir.Func, o compile.Options) (Program, error) {
		p, err := backend(source, o)
		if err != nil || !o.Assume.Nothing {
			return p, err
		}
		return &undoing{Program: p, buffers: source.Buffers, written: written, integers: integerParams(source)}, nil
	}
}

// mostFitting bounds the sets of sizes that a variant remembers.
const mostFitting = 256

type undoing struct {
	Program
	buffers  []*ir.Buffer
	written  []bool
	integers []*ir.Op // Params

	mu      sync.Mutex
	fitting map[string]bool // see sizesOf
}

func integerParams(f *ir.Func) []*ir.Op {
	return f.Body.Find(func(op *ir.Op) bool {
		return op.Code == ir.Param && op.Result().Type != ir.Ptr && !op.Result().Type.IsFloat()
	})
}

// sizesOf appends all that a guard on sizes may read: the integer arguments, the
// lengths of the arrays, and the structs that the call points to.
func (u *undoing) sizesOf(sizes []byte, call unsafe.Pointer, arrays []record.Array) []byte {
	for _, op := range u.integers {
		sizes = append(sizes, unsafe.Slice((*byte)(unsafe.Add(call, op.Imm)), op.Result().Type.Size())...)
	}
	for _, a := range arrays {
		const largestHeader = 256 // a larger struct is data
		if sizes = binary.AppendUvarint(sizes, a.Bytes); a.Buffer.Kind == ir.PointerBuffer && a.Bytes <= largestHeader {
			sizes = append(sizes, a.Memory()...)
		}
	}
	return sizes
}

func (u *undoing) Run(call unsafe.Pointer) error {
	arrays := record.Arrays(make([]record.Array, 0, 8), u.buffers, call)
	sizes := u.sizesOf(make([]byte, 0, 128), call, arrays)
	u.mu.Lock()
	fits := u.fitting[string(sizes)]
	u.mu.Unlock()
	if fits {
		return u.Program.Run(call)
	}
	if err := u.runOrUndo(call, arrays); err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.fitting)%mostFitting == 0 {
		u.fitting = map[string]bool{}
	}
	u.fitting[string(sizes)] = true
	return nil
}

func (u *undoing) runOrUndo(call unsafe.Pointer, arrays []record.Array) error {
	arrays = slices.DeleteFunc(arrays, func(a record.Array) bool { return !u.written[a.Buffer.Index] })
	var saved []byte
	for _, a := range arrays {
		saved = append(saved, a.Memory()...)
	}
	err := u.Program.Run(call)
	for i := 0; err != nil && i < len(arrays); i++ {
		saved = saved[restore(arrays[i].Memory(), saved):]
	}
	return err
}

// restore is copy, but stores only what differs: the pointers in a struct are not Weft's to write.
func restore(to, from []byte) int {
	for i, x := range from[:len(to)] {
		if to[i] != x {
			to[i] = x
		}
	}
	return len(to)
}
