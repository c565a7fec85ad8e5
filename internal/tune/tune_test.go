package tune

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/ir"
)

const source = `package p

//weft:kernel
//weft:schedule cpu x.split(i, 16)
func double(x []int32) {
	for i := range x {
		x[i] *= 2
	}
}`

// A rigged back end makes two schedules fast, by a clock of its own, and the faster one wrong.
type rigged struct {
	engine.Backend
	last *string // the schedule that ran last
}

type program func(unsafe.Pointer) error

func (p program) Run(record unsafe.Pointer) error { return p(record) }

func (r rigged) compile(f *ir.Func, o compile.Options) (engine.Program, error) {
	code, err := r.Backend(f, o)
	return program(func(record unsafe.Pointer) error {
		if *r.last = ""; len(f.Directives) > 0 {
			*r.last = f.Directives[0].Text
		}
		if *r.last == "cpu x.split(i, 8)" {
			(*(*[]int32)(record))[3]++
		}
		return code.Run(record)
	}), err
}

func TestClimbsToTheFastestRightSchedule(t *testing.T) {
	native, err := engine.Open("cpu")
	if err != nil {
		t.Skip(err)
	}
	kernels, err := portable.Translate(source)
	if err != nil {
		t.Fatal(err)
	}
	x, backend := []int32{1, 2, 3, 4, 5}, rigged{native, new(string)}
	work, err := NewWorkload(kernels[0].Layout(), []reflect.Value{reflect.ValueOf(&x).Elem()}, "cpu")
	if err != nil {
		t.Fatal(err)
	}
	s := search{source: kernels[0].IR.Func, target: "cpu", backend: backend.compile, work: work}
	s.time = func(code invoke.Runner, _ time.Duration) (time.Duration, error) {
		_, err := work.Outcome(code)
		return 100 - map[string]time.Duration{"cpu x.split(i, 8)": 90, "cpu x.split(i, 64)": 20, "cpu x.split(i, 256)": 50}[*backend.last], err
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = s.run(ctx, func(r Report) {
		if len(r.Wrong) > 0 && r.Time == 50 || r.Timed > 500 {
			cancel()
		}
	})
	if err != nil || s.Best.String() != "x.split(i, 256)" || !s.Improved || s.Start != 100 || s.Time != 50 {
		t.Errorf("got %+v, %v", s.Report, err)
	}
	if len(s.Wrong) != 1 || !strings.HasSuffix(s.Wrong[0].Error(), "split(i, 8): x[3] = 10, want 8") {
		t.Errorf("wrong schedules: %v", s.Wrong)
	}
	if x[4] != 5 {
		t.Errorf("the argument has become %v", x)
	}
}
