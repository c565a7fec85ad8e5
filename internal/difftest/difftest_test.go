package difftest_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

//line double.go:1
func double(x, y []float32) (last float32) {
	for i := range x {
		last = x[i]
		y[i] = last + last
	}
	return last
}

//line difftest_test.go:28

const doubleText = `func "double" #56 @"double.go":1:1 {
	buffer "x" slice 4 #0
	buffer "y" slice 4 #24
	%x:ptr = param $0
	%y:ptr = param #24 $1
	%n:i64 = param #8
	%m:i64 = param #32
	%last:f32 = for 0:i64, %n, 0:f32 @2:2 (%i:i64, %old:f32) {
		%at:i64 = mul %i, 4:i64
		%v:f32 = load %x, %at
		bounds %i, %m @4:3
		%twice:f32 = add %v, %v
		store %y, %at, %twice
		yield %v
	}
	result %last #48
}`

func doubleKernel(t *testing.T) *difftest.Kernel {
	return difftest.FromIR(t, doubleText, double, "x y last", "")
}

func TestRightKernelPasses(t *testing.T) { difftest.Test(t, doubleKernel(t)) }

func failure(t *testing.T, k *difftest.Kernel, configs ...difftest.Config) *difftest.Failure {
	t.Helper()
	err := difftest.Check(k, configs, k.Spec.Calls(k.Signature, inputs.Limits{Calls: 48, Volume: 300}))
	f, ok := errors.AsType[*difftest.Failure](err)
	if !ok {
		t.Fatalf("got %v, want a failure", err)
	}
	return f
}

type program struct{ f *ir.Func }

func (p program) Run(record unsafe.Pointer) error { return ir.Interpret(p.f, record) }

// TestWrongCodeIsCaught stands a faulty kernel in for a back end's code.
func TestWrongCodeIsCaught(t *testing.T) {
	for _, c := range []struct{ name, old, broken, want string }{
		{"result", "yield %v", "yield %twice", "last = "},
		{"negative zero", "%twice:f32 = add %v, %v", "%w:f32 = add %v, 0:f32\n%twice:f32 = add %w, %w", "= 0, want -0"},
		{"read past the end", "%v:f32 = load", "%next:i64 = add %at, 4:i64\n%w:f32 = load %x, %next\n%v:f32 = load", "not its own"},
		{"write before the start", "result %last", "store %y, -4:i64, 1:f32\nresult %last", "y[-1] = 1"},
		{"lost check", "bounds %i, %m @4:3", "", "not its own"},
		{"check at a wrong line", "@4:3", "@9:3", "from line 9"},
		{"overlap ignored", "yield %v", "%again:f32 = load %x, %at\nyield %again", "[0]): last"},
		{"input spoilt by a panic", "bounds %i", "%ok:bool = lt %i, %m\nif %ok {\n} {\nstore %x, %at, 9:f32\n}\nbounds %i", "after a panic, x["},
	} {
		backend := func(*ir.Func, compile.Options) (engine.Program, error) {
			return program{ir.MustParse(strings.Replace(doubleText, c.old, c.broken, 1))}, nil
		}
		got := failure(t, doubleKernel(t), difftest.Config{Name: "broken", Backend: backend}).Error()
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWrongOracleIsCaught(t *testing.T) {
	k := difftest.FromIR(t, strings.Replace(doubleText, "add %v", "mul %v", 1), double, "x y last", "")
	if f := failure(t, k); f.Config != "go" {
		t.Errorf("got %v, want a disagreement with Go", f)
	}
}

func TestFailureNamesThePass(t *testing.T) {
	config := difftest.Middle(machine.AVX2)
	sound := config.Backend
	config.Backend = func(source *ir.Func, o compile.Options) (engine.Program, error) {
		observe := o.After
		o.After = func(pass string, f *ir.Func, took time.Duration) {
			for op := range f.Body.All() {
				if pass == "independence" && op.Code == ir.Store {
					op.Args[2] = f.Zero(ir.F32)
				}
			}
			if observe != nil {
				observe(pass, f, took)
			}
		}
		return sound(source, o)
	}
	if f := failure(t, doubleKernel(t), config); f.Pass != "pass independence" {
		t.Errorf("got %v, want it to name the pass independence", f)
	}
}
