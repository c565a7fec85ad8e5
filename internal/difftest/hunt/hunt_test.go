package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

// TestMain lets the test binary be its own worker, with a device that ends
// the process when a kernel that has a remainder runs.
func TestMain(m *testing.M) {
	engine.Register("fatal", func() (engine.Backend, error) {
		return func(f *ir.Func, o compile.Options) (engine.Program, error) {
			if !strings.Contains(f.Listing(), " rem ") {
				return engine.Interpreter(compile.Meaning)(f, o)
			}
			return programFunc(func(unsafe.Pointer) error { os.Exit(3); return nil }), nil
		}, nil
	})
	if slices.Contains(os.Args, "-worker") {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestSurvivesACrash(t *testing.T) {
	kernel := func(value string) program {
		return program{Source: "package p\n//weft:kernel\nfunc f(x int) int { return " + value + " }\n"}
	}
	plan := job{Configs: []string{"fatal"}, Limits: inputs.Limits{Calls: 2, Volume: 100}}
	total, err := checkAll(plan, []program{kernel("x + 1"), kernel("x % 5"), kernel("y"), kernel("x * x"), kernel("(x + 1) % 7")})
	if err != nil {
		t.Fatal(err)
	}
	if total.programs != 5 || total.failed != 3 || len(total.kinds) != 2 {
		t.Fatalf("%d programs, %d failures, %d kinds; want 5, 3 and 2", total.programs, total.failed, len(total.kinds))
	}
	if crash := total.kinds[0]; crash.failure.Config != "fatal" || !strings.Contains(crash.example.Source, "x % 5") {
		t.Errorf("the first kind is %v, for\n%s", crash.failure, crash.example.Source)
	}
}
