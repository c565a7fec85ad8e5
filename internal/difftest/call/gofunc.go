package call

// This file makes calls to real Go functions.

import (
	"embed"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"unsafe"
)

// Source is this package's source.
//
//go:embed *.go
var Source embed.FS

// Go adapts a Go function whose parameters and results make up the record.
func Go(fn any) Func {
	f := reflect.ValueOf(fn)
	s := SignatureOf(f.Type())
	return func(record unsafe.Pointer) (failure *Panic) {
		defer func() {
			if value := recover(); value != nil {
				failure = describe(value)
			}
		}()
		fields := reflect.NewAt(s.Record, record).Elem()
		args := make([]reflect.Value, s.Inputs())
		for i := range args {
			args[i] = fields.Field(i)
		}
		invoke := f.Call
		if f.Type().IsVariadic() {
			invoke = f.CallSlice
		}
		for i, result := range invoke(args) {
			fields.Field(len(args) + i).Set(result)
		}
		return nil
	}
}

// describe must be called by a deferred function, while the stack that
// panicked is still there.
func describe(value any) *Panic {
	p := &Panic{Value: fmt.Sprint(value)}
	_, p.Runtime = value.(runtime.Error)
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			p.File, p.Line = filepath.Base(frame.File), frame.Line
			return p
		}
	}
}

// A Request asks a server to make a call to one of its functions.
type Request struct {
	Func int
	Call *Call
}

// Serve answers each Request with an Outcome, in gob, until r ends.
func Serve(r io.Reader, w io.Writer, funcs []any) error {
	requests, outcomes := gob.NewDecoder(r), gob.NewEncoder(w)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		fn := funcs[request.Func]
		if err := outcomes.Encode(request.Call.Run(SignatureOf(reflect.TypeOf(fn)), Go(fn))); err != nil {
			return err
		}
	}
}
