package invoke

// This file makes calls, by reflection.

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// Record returns a call record for one value of each input, whose type must
// have the layout of its slot's.
func (l *Layout) Record(args []reflect.Value) unsafe.Pointer {
	record := reflect.New(l.record).UnsafePointer()
	l.Preset(record)
	for i := range l.Inputs {
		l.Inputs[i].put(record, args[i])
	}
	for i := range l.Results {
		if slot := &l.Results[i]; slot.ByAddress {
			slot.put(record, reflect.Zero(slot.Type))
		}
	}
	return record
}

// Stack returns the record of a derivative, which has one of the kernel's for each
// list of arguments, and the fields of each, which go with the kernel's Fields.
func (l *Layout) Stack(lists ...[]reflect.Value) (records unsafe.Pointer, fields [][]reflect.Value) {
	stack := reflect.New(reflect.ArrayOf(len(lists), l.record)).Elem()
	fields = make([][]reflect.Value, len(lists))
	for k, args := range lists {
		stack.Index(k).Set(reflect.NewAt(l.record, l.Record(args)).Elem())
		for _, field := range stack.Index(k).Fields() {
			fields[k] = append(fields[k], field)
		}
	}
	return stack.Addr().UnsafePointer(), fields
}

func (s *Slot) put(record unsafe.Pointer, arg reflect.Value) {
	switch at := unsafe.Add(record, s.Offset); {
	case !s.ByAddress:
		reflect.NewAt(arg.Type(), at).Elem().Set(arg)
	case s.IsVariable && arg.CanAddr():
		*(*unsafe.Pointer)(at) = arg.Addr().UnsafePointer()
	default: // the kernel may change its own parameter
		copied := reflect.New(arg.Type())
		copied.Elem().Set(arg)
		*(*unsafe.Pointer)(at) = copied.UnsafePointer()
	}
}

// Returned takes the results, all addressable, from the record of a finished call.
func (l *Layout) Returned(record unsafe.Pointer) []reflect.Value {
	results := make([]reflect.Value, len(l.Results))
	for i := range l.Results {
		slot := &l.Results[i]
		at := slot.In(record)
		if slot.IsError() {
			at = unsafe.Pointer(new(l.ErrorIn(record, slot)))
		}
		results[i] = reflect.NewAt(slot.Type, at).Elem()
	}
	return results
}

// A Runner runs compiled code on a call record, as an engine.Kernel does.
type Runner interface {
	Run(record unsafe.Pointer) error
}

// Call runs code on args. If the Go function would have panicked, the error is
// an *ir.Fault or a *Panic.
func (l *Layout) Call(code Runner, args []reflect.Value) ([]reflect.Value, error) {
	record := l.Record(args)
	if err := code.Run(record); err != nil {
		return nil, l.Explain(err)
	}
	return l.Returned(record), nil
}

// A Panic is a call of panic in a kernel.
type Panic struct {
	Value any // see recipe.go
	Pos   ir.Pos
}

func (p *Panic) Error() string {
	return fmt.Sprintf("panic: %v at %s:%d", p.Value, p.Pos.File, p.Pos.Line)
}

// Explain makes a *Panic of an error from running the kernel, if it stands for one.
func (l *Layout) Explain(err error) error {
	if fault, ok := errors.AsType[*ir.Fault](err); ok && fault.Kind >= ir.FirstPanic {
		return &Panic{follow(l.kernel.Recipes[fault.Kind-ir.FirstPanic], fault.Details[:]), fault.Pos}
	}
	return err
}

// ErrorIn reads a result that IsError: see frontend.ErrorResult.
func (l *Layout) ErrorIn(record unsafe.Pointer, slot *Slot) error {
	words := unsafe.Slice((*uint64)(slot.In(record)), slot.size/8)
	if words[0] == 0 {
		return nil
	}
	return errors.New(fmt.Sprint(follow(l.kernel.Recipes[words[0]-1], slices.Clone(words[1:])))) // the record may be on the stack
}
