package autodiff_test

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

var (
	//go:embed testdata/kernels/language.go
	language string
	//go:embed testdata/kernels/sums.go
	sums string
	//go:embed testdata/kernels/steps.go
	steps string
)

func allKernels(t *testing.T) []*portable.Kernel {
	t.Helper()
	return slices.Concat(translate(t, language), translate(t, sums), translate(t, steps))
}

func TestKernels(t *testing.T) {
	configs := difftest.Configured(t)
	for _, k := range allKernels(t) {
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			check(t, k.Kernel, configs[max(len(configs)-2, 0):], 3, 9)
		})
	}
}

// TestShapes pins what is saved, and that affine reads need no atomics.
func TestShapes(t *testing.T) {
	tapes := map[string]int{"dot": 0, "gemm": 0, "jacobi": 0, "convolve": 1, "mixture": 0, "nbody": 5, "react": 4, "fading": 2, "rays": 1, "timeline": 0, "recurrentNet": 4}
	for _, k := range allKernels(t) {
		name := k.Name
		most, ok := tapes[name]
		if !ok {
			continue
		}
		f, err := compile.Derive(k.IR.Func, compile.Grad, compile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		saved := slices.DeleteFunc(slices.Clone(f.Buffers), func(b *ir.Buffer) bool { return !strings.HasSuffix(b.Name, "_tape") })
		if len(saved) > most {
			t.Errorf("%s has %d tapes, want at most %d", name, len(saved), most)
		}
		if f, err = compile.Run(f, compile.Options{Machine: machine.AVX2, Through: compile.Middle}); err != nil {
			t.Fatal(err)
		}
		for op := range f.Body.All() {
			if op.Code == ir.Update {
				t.Errorf("%s updates %s in any order", name, op.Name)
			}
		}
	}
}

// The shadow of a scratch slice that is written once is not zeroed as it is read.
func TestNoNeedlessZeroing(t *testing.T) {
	all := allKernels(t)
	f, err := compile.Derive(all[slices.IndexFunc(all, func(k *portable.Kernel) bool { return k.Name == "attention" })].IR.Func, compile.Grad, compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	zeroings := f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Store && op.Stored().IsConst() })
	if len(zeroings) != 1 || !strings.HasPrefix(zeroings[0].Name, "dout") {
		t.Errorf("got %d zeroings, want that of dout", len(zeroings))
	}
}

// TestStaysParallel checks that no loop of these gradients runs in order, unless it is around parallel ones.
func TestStaysParallel(t *testing.T) {
	names := strings.Fields(`gemm convolve softmax jacobi react swapped nbody newton mixture permuted fir channels
		network tallSum planeSums edges zeroPadded triangles march kick scans rowWeights rowStencil chain rays attention timeline nearest quotients`)
	for _, k := range allKernels(t) {
		if !slices.Contains(names, k.Name) {
			continue
		}
		f, err := compile.Derive(k.IR.Func, compile.Grad, compile.Options{})
		if err == nil {
			f, err = compile.Run(f, compile.Options{Machine: ptx.Dialect(ptx.Ampere, 1<<16).Machine, Through: compile.Middle})
		}
		if err != nil {
			t.Fatal(err)
		}
		if serial := serialWork(f.Body); serial != nil {
			t.Errorf("%s: %v %s at %v is not within a parallel loop", k.Name, serial.Code, serial.Name, serial.Pos)
		}
	}
}

// serialWork returns a store that a loop with no parallel one around it makes over and over, or nil.
func serialWork(b *ir.Block) *ir.Op {
	for _, op := range b.Ops {
		for outer := op.Parent(); outer != nil && op.Code == ir.Store; outer = outer.Parent() {
			if outer.Code.IsLoop() {
				return op
			}
		}
		for _, region := range op.Regions {
			if serial := serialWork(region); serial != nil && !op.IsParallel() {
				return serial
			}
		}
	}
	return nil
}
