package weft

// This file is the path of a call on a Device. Generated code lends its buffers
// to the call as slices, and goes on as in any other call. Whatever fails panics,
// as the Go function may, and End makes that an error.

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// A Launch is for generated code. It is one call of a kernel on a device, and
// stays on that call's stack.
type Launch struct {
	device *Device
	kernel string
	code   *deviceCode // that has run, or nil

	count int // of loans, which fill few and then more
	few   [8]*memory
	more  []*memory
}

// Begin is for generated code, which must defer End.
func (d *Device) Begin(kernel string) *Launch { return &Launch{device: d, kernel: kernel} }

func (l *Launch) loan(i int) *memory {
	if i < len(l.few) {
		return l.few[i]
	}
	return l.more[i-len(l.few)]
}

// End is for generated code. It gives the buffers back, and turns a panic into an error.
func (l *Launch) End(result *error) {
	raised := recover()
	if raised == nil && (l.count == 0 || l.device.gpu == nil) {
		return
	}
	err, isError := raised.(error)
	if !isError && raised != nil {
		err = fmt.Errorf("panic: %v", raised)
	}
	for i := range l.count {
		err = cmp.Or(err, l.loan(i).release())
	}
	if err != nil {
		*result = kernelError(l.kernel, err)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (l *Launch) mustDevice() *Device {
	if l.device == nil {
		panic(errNoDevice)
	}
	return l.device
}

// Lend is for generated code. It returns the slice that stands for a buffer
// until the launch ends. On a GPU, Go code must not touch the elements.
func Lend[T any](l *Launch, name string, b Buffer[T]) []T {
	return unsafe.Slice((*T)(l.borrow(name, b.span)), b.count)
}

// borrow has a short way for the usual buffer on the CPU, where a call takes only nanoseconds.
func (l *Launch) borrow(name string, s span) unsafe.Pointer {
	if m := s.memory; m != nil && m.device == l.device && m.device.gpu == nil && s.count > 0 && l.count < len(l.few) {
		if start := atomic.LoadPointer(&m.start); start != nil {
			l.few[l.count] = m
			l.count++
			return unsafe.Add(start, s.offset)
		}
	}
	return l.acquire(name, s)
}

func (l *Launch) acquire(name string, s span) unsafe.Pointer {
	if d := l.mustDevice(); s.memory != nil && s.memory.device != d {
		panic(fmt.Errorf("argument %s: the buffer is on device %s, not %s", name, s.memory.device.name, d.name))
	}
	start, err := s.acquire()
	switch {
	case err != nil:
		panic(fmt.Errorf("argument %s: %w", name, err))
	case start == nil:
		return nil
	case l.count < len(l.few):
		l.few[l.count] = s.memory
	default:
		l.more = append(l.more, s.memory)
	}
	l.count++
	return start
}

// Adopt is for generated code. It returns a buffer for a slice that the kernel
// returned: part of an argument if the slice lies in one, and otherwise a new one.
func Adopt[T any](l *Launch, result []T) Buffer[T] {
	if result == nil {
		return Buffer[T]{}
	}
	for i := range l.count {
		m := l.loan(i)
		if offset := ir.Address(unsafe.Pointer(unsafe.SliceData(result))) - m.address; offset < m.bytes {
			return Buffer[T]{span{memory: m, offset: int(offset), count: len(result)}}
		}
	}
	if l.code != nil && l.code.makesResults && cap(result) > 0 {
		m := l.device.newMemory(unsafe.Pointer(unsafe.SliceData(result)), uint64(len(bytesOf(result))))
		return Buffer[T]{span{memory: m, count: len(result)}}
	}
	b, err := Upload(l.device, result)
	must(errors.Unwrap(err))
	return b
}

// Call is for generated code. It is [Kernel.Call] on the launch's device.
func (l *Launch) Call(k *Kernel, record unsafe.Pointer, value PanicValue) bool {
	code := k.codeOn(l.device)
	if code == nil {
		code = k.compileOn(l.mustDevice())
	}
	if must(code.err); code.compiled == nil {
		return false
	}
	err := code.compiled.Run(k.hide(record))
	if err == nil {
		l.code = code
		return true
	}
	fault, ok := errors.AsType[*ir.Fault](err)
	if !ok {
		panic(err)
	}
	raised := k.panicValue(fault, value)
	if access := k.accessAt(fault); access != "" {
		raised = fmt.Errorf("%s: %w", access, raised.(error))
	}
	panic(raised)
}

// RequireGo is for generated code that has no instance of a generic kernel, and
// is about to call the Go function.
func (l *Launch) RequireGo() {
	if l.mustDevice().gpu != nil {
		panic(errors.New("generated code is stale: it has no instance for these type arguments; run go generate"))
	}
}

// accessAt returns the source text of the access whose index was out of range, or "".
func (k *Kernel) accessAt(fault *ir.Fault) string {
	source, err := ir.Parse(k.IR)
	if err != nil || fault.Kind != ir.IndexFault {
		return ""
	}
	if found := source.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Bounds && op.Pos == fault.Pos }); len(found) > 0 {
		return found[0].Name
	}
	return ""
}
