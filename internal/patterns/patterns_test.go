package patterns_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/mathlib"
)

var wantComment = regexp.MustCompile(`// want: (.*)\n(?://.*\n)*func (\w+)`)

// TestLoops checks each kernel in testdata against the comment above it, which
// lists the loops that it becomes, and against its own unconverted code.
func TestLoops(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		kernels, err := difftest.Load(string(source))
		wants := wantComment.FindAllStringSubmatch(string(source), -1)
		if err != nil || len(kernels) != len(wants) {
			t.Fatalf("%s: %d kernels, %d comments, error %v", file, len(kernels), len(wants), err)
		}
		for i, k := range kernels {
			t.Run(wants[i][2], func(t *testing.T) { testLoop(t, k, wants[i][1]) })
		}
	}
}

func recognize(f *ir.Func) (*ir.Func, error) {
	return compile.Run(f, compile.Options{Through: compile.Meaning, Verify: true})
}

func testLoop(t *testing.T, k *difftest.Kernel, want string) {
	f, err := recognize(k.IR)
	if message, refused := strings.CutPrefix(want, "error: "); refused {
		if mistake, ok := errors.AsType[*ir.Error](err); !ok || !strings.Contains(mistake.Msg, message) {
			t.Fatalf("got %v, want %s", err, want)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	loops, remark, _ := strings.Cut(want, "; remark: ")
	if got := shape(f); got != loops {
		t.Errorf("got %s, want %s:\n%s", got, loops, f.Listing())
	}
	if got := fmt.Sprint(f.Remarks); !strings.Contains(got, remark) {
		t.Errorf("remarks are %s, want %q", got, remark)
	}
	k.Go = unconverted(t, k)
	difftest.Test(t, k)
}

func shape(f *ir.Func) string {
	var loops []string
	for op := range f.Body.All() {
		switch {
		case op.Has(ir.Associative):
			loops = append(loops, "associative")
		case op.Has(ir.Exact):
			loops = append(loops, op.Code.String()+"+exact")
		case op.Has(ir.Ordered):
			loops = append(loops, op.Code.String()+"+ordered")
		case op.Code.IsCounted():
			loops = append(loops, op.Code.String())
		}
	}
	return strings.Join(loops, " ")
}

// unconverted stands in for the Go function: it interprets the frontend's IR.
func unconverted(t *testing.T, k *difftest.Kernel) func(*call.Call) (*call.Outcome, error) {
	f := k.IR.Clone()
	if err := mathlib.Inline(f); err != nil {
		t.Fatal(err)
	}
	return func(c *call.Call) (*call.Outcome, error) {
		return c.Run(k.Signature, func(record unsafe.Pointer) *call.Panic {
			if fault, ok := errors.AsType[*ir.Fault](ir.Interpret(f, record)); ok {
				return &call.Panic{Runtime: fault.Kind < ir.FirstPanic, File: fault.Pos.File, Line: fault.Pos.Line}
			}
			return nil
		}), nil
	}
}

// TestManyVariables passes the width of one word of a set.
func TestManyVariables(t *testing.T) {
	var names, updates []string
	for i := range 150 {
		names, updates = append(names, fmt.Sprint("s", i)), append(updates, fmt.Sprintf("if v > s%d { s%[1]d = v }", i))
	}
	f, err := recognize(frontendtest.Func(t, fmt.Sprintf("\n//weft:kernel\nfunc f(x []int) (%s int) { for _, v := range x { %s }; return }",
		strings.Join(names, ", "), strings.Join(updates, "; "))))
	if err != nil {
		t.Fatal(err)
	}
	if got := shape(f); got != "reduce+exact" {
		t.Errorf("got %s", got)
	}
}

// TestInclusiveScanHasFixedShape checks that the store gets the scan's own
// value, and not the one before it plus x[i], which rounds differently.
func TestInclusiveScanHasFixedShape(t *testing.T) {
	f, err := recognize(frontendtest.Func(t, `
		//weft:kernel
		func f(x []float32, s float32) {
			//weft:parallel
			for i := range x { s += x[i]; x[i] = s }
		}`))
	if err != nil {
		t.Fatal(err)
	}
	for op := range f.Body.All() {
		if op.Code == ir.Store && op.Parent().Code == ir.Scan && op.Stored() == op.Block.Params[2] {
			return
		}
	}
	t.Error(f.Listing())
}
