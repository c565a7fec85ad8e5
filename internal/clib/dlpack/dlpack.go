// Package dlpack is the run time of a library from weft build -lib. It calls a
// kernel on DLPack tensors: one for each argument, then one for each result.
package dlpack

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/invoke"
)

// A Parameter is one tensor of a call.
type Parameter struct {
	invoke.Slot
	Form     Form
	IsResult bool
}

// Parameters lists the tensors of a settled layout. A result of type error has none.
func Parameters(layout *invoke.Layout) (list []Parameter, err error) {
	for i, slot := range slices.Concat(layout.Inputs, layout.Results) {
		form, ok := FormOf(slot.Type)
		switch isResult := i >= len(layout.Inputs); {
		case slot.IsError():
		case isResult && form.IsSlice():
			return nil, fmt.Errorf("result %s is a slice: let the caller pass it in", slot.Name)
		case !ok:
			return nil, fmt.Errorf("no tensor can stand for %s %s: want numbers of one type, or slices of them", slot.Name, slot.Spelling)
		default:
			list = append(list, Parameter{slot, form, isResult})
		}
	}
	return list, nil
}

// A Function is the body of an exported C function. It returns 0, or else 1
// with a message, which is cut to fit size bytes. It never panics.
type Function func(tensors unsafe.Pointer, count int, message unsafe.Pointer, size uint64) int

// Load returns the function for an invoke.Kernel in JSON. Its first call compiles it.
func Load(description string) Function {
	prepare := sync.OnceValues(func() (*kernel, error) { return newKernel(description) })
	return func(tensors unsafe.Pointer, count int, message unsafe.Pointer, size uint64) (status int) {
		var err error
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("internal error: %v", r)
			}
			if err == nil {
				return
			}
			if status = 1; message != nil && size > 0 {
				text := err.Error()
				text = text[:min(uint64(len(text)), size-1)] + "\x00"
				copy(unsafe.Slice((*byte)(message), len(text)), text)
			}
		}()
		k, err := prepare()
		if tensors == nil || count < 0 {
			count = 0
		}
		if err == nil {
			err = k.call(unsafe.Slice((**Tensor)(tensors), count))
		}
		return 0
	}
}

type kernel struct {
	layout     *invoke.Layout
	parameters []Parameter
	cpu, cuda  func() (*engine.Kernel, error) // these compile it, once
}

func newKernel(description string) (*kernel, error) {
	var source invoke.Kernel
	if err := json.Unmarshal([]byte(description), &source); err != nil {
		return nil, err
	}
	codeFor := func(device string) func() (*engine.Kernel, error) {
		return sync.OnceValues(func() (*engine.Kernel, error) {
			backend, err := engine.Open(device)
			if err != nil {
				return nil, err
			}
			return engine.New(source.IR.Func, backend, compile.Options{})
		})
	}
	layout, err := source.Settled()
	if err != nil {
		return nil, err
	}
	k := &kernel{layout: layout, cpu: codeFor("cpu"), cuda: codeFor("cuda")}
	k.parameters, err = Parameters(k.layout)
	return k, err
}
