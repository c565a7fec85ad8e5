package portable

// This file lets a kernel take the record of package call.

import (
	"reflect"
	"unsafe"

	"github.com/weft-go/weft/internal/difftest/call"
)

// Signature is that of the Go function, with the package variables that it
// reads as further parameters.
func (k *Kernel) Signature() call.Signature {
	var names []string
	var types []reflect.Type
	layout := k.Layout()
	for _, slot := range append(layout.Inputs, layout.Results...) {
		names, types = append(names, slot.Name), append(types, slot.Type)
	}
	return call.NewSignature(names, types, len(layout.Results))
}

// Adapter returns what makes a function of k's own record take one of its Signature.
func (k *Kernel) Adapter() func(call.Func) call.Func {
	outer, layout := k.Signature().Record, k.Layout()
	return func(f call.Func) call.Func {
		return func(arguments unsafe.Pointer) *call.Panic {
			fields := reflect.NewAt(outer, arguments).Elem()
			args := make([]reflect.Value, len(layout.Inputs))
			for i := range args {
				args[i] = fields.Field(i)
			}
			record := layout.Record(args)
			failure := f(record)
			for i, result := range layout.Returned(record) {
				fields.Field(len(args) + i).Set(result)
			}
			return failure
		}
	}
}
