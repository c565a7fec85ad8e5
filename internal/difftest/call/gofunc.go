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
	"slices"
	"strings"
	"time"
	"unsafe"
)

// Source is this package's source.
//
//go:embed *.go
var Source embed.FS

// A Target is a Go function. Its call record holds its parameters, a value for
// each of its variables, and its results.
type Target struct {
	Func      any
	Variables []any // pointers to package variables

	took *time.Duration // if set, it receives the time of each call
}

// Signature lays out t's record.
func (t Target) Signature(names ...string) Signature {
	fn := reflect.TypeOf(t.Func)
	fields := slices.Collect(fn.Ins())
	for _, v := range t.Variables {
		fields = append(fields, reflect.TypeOf(v).Elem())
	}
	return NewSignature(names, slices.AppendSeq(fields, fn.Outs()), fn.NumOut())
}

// Call is a Func.
func (t Target) Call(record unsafe.Pointer) (failure *Panic) {
	f, s := reflect.ValueOf(t.Func), t.Signature()
	fields := reflect.NewAt(s.Record, record).Elem()
	args := make([]reflect.Value, f.Type().NumIn())
	for i := range args {
		args[i] = fields.Field(i)
	}
	for i, v := range t.Variables {
		reflect.ValueOf(v).Elem().Set(fields.Field(len(args) + i))
	}
	invoke := f.Call
	if f.Type().IsVariadic() {
		invoke = f.CallSlice
	}
	defer func() {
		if value := recover(); value != nil {
			failure = describe(value)
		}
	}()
	start := time.Now()
	results := invoke(args)
	if t.took != nil {
		*t.took = time.Since(start)
	}
	for i, result := range results {
		fields.Field(s.Inputs() + i).Set(result)
	}
	return nil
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

// patience keeps a server from outliving its client for long.
const patience = 30 * time.Second

// Serve answers each Request with an Outcome, in gob, until r ends.
func Serve(r io.Reader, w io.Writer, funcs []Target) error {
	requests, outcomes := gob.NewDecoder(r), gob.NewEncoder(w)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		target := funcs[request.Func]
		target.took = new(time.Duration)
		watchdog := time.AfterFunc(patience, func() { panic("a call does not end") })
		outcome := request.Call.Run(target.Signature(), target.Call)
		watchdog.Stop()
		outcome.Took = *target.took
		if err := outcomes.Encode(outcome); err != nil {
			return err
		}
	}
}
