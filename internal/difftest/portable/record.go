package portable

// This file does for a test what generated code does for a user: it fills a
// kernel's call record from Go's arguments, and takes the results out.

import (
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/frontend"
)

func (f Field) isResult() bool { return f.Kind == frontend.Result || f.Kind == frontend.ErrorResult }

// arguments lists the indices of the fields in the order of k's Signature.
func (k *Kernel) arguments() (inputs, results []int) {
	for i, f := range k.Fields {
		if f.isResult() {
			results = append(results, i)
		} else if f.Kind != frontend.Constant {
			inputs = append(inputs, i)
		}
	}
	return inputs, results
}

// Signature is that of the Go function, with the package variables that it
// reads as further parameters.
func (k *Kernel) Signature() call.Signature {
	var names []string
	var types []reflect.Type
	inputs, results := k.arguments()
	for _, i := range slices.Concat(inputs, results) {
		t := k.Fields[i].Type.Reflect()
		if k.Fields[i].Kind == frontend.ErrorResult {
			t = reflect.TypeFor[error]()
		}
		names, types = append(names, k.Fields[i].Name), append(types, t)
	}
	return call.NewSignature(names, types, len(results))
}

var errSome = errors.New("some error")

// Adapter returns what makes a function of k's own record take one of its Signature.
func (k *Kernel) Adapter() func(call.Func) call.Func {
	var types []reflect.Type
	for _, f := range k.Fields {
		if types = append(types, f.Type.Reflect()); f.ByAddress {
			types[len(types)-1] = reflect.PointerTo(f.Type.Reflect())
		}
	}
	outer, inner := k.Signature().Record, call.NewSignature(nil, types, 0).Record
	inputs, results := k.arguments()
	return func(f call.Func) call.Func {
		return func(arguments unsafe.Pointer) *call.Panic {
			args, record := reflect.NewAt(outer, arguments).Elem(), reflect.New(inner).Elem()
			k.fill(record, args, slices.Concat(inputs, results))
			failure := f(record.Addr().UnsafePointer())
			for n, i := range results {
				switch to, from := args.Field(len(inputs)+n), record.Field(i); {
				case k.Fields[i].Kind == frontend.Result:
					to.Set(k.Fields[i].value(from))
				case from.Index(0).Uint() != 0:
					to.Set(reflect.ValueOf(errSome))
				}
			}
			return failure
		}
	}
}

func (f Field) value(field reflect.Value) reflect.Value {
	if f.ByAddress {
		return field.Elem()
	}
	return field
}

func (k *Kernel) fill(record, args reflect.Value, order []int) {
	for i, f := range k.Fields {
		switch {
		case f.Kind == frontend.Constant:
			record.Field(i).SetString(string(f.Data))
		case f.ByAddress:
			record.Field(i).Set(args.Field(slices.Index(order, i)).Addr())
		case !f.isResult():
			record.Field(i).Set(args.Field(slices.Index(order, i)))
		}
	}
}
