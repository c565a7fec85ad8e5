package opt_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
)

// Statements for long kernels, to be repeated with a rising number.
var shapes = map[string]string{
	"arithmetic": "s = s*3 + k>>(%d%%7)",
	"accesses":   "x[i+%[1]d] += y[i*k+%[1]d]",
	"branches":   "if x[%[1]d] > s { y[%[1]d] = s; s++ }",
	"merging":    "if k > 0 { y[%d] = s }",
	"exits":      "if x[%d] == s { continue }; s++",
	"loops":      "for j := range k { s += x[j+%d] }",
	"arrays":     "{ t := make([]int, 2); t[k&1] = s; s += t[1] + %d }",
}

func longKernel(t testing.TB, statement string, n int) *ir.Func {
	var body strings.Builder
	for k := range n {
		fmt.Fprintf(&body, statement+"\n", k)
	}
	return frontendtest.Func(t, "\n//weft:kernel\nfunc f(x, y []int, k int) (s int) { for i := range x { s += i\n"+body.String()+"}; return s }")
}

var pipeline = strings.Fields("clean optimize guards unroll optimize hoist bytes narrow tidy")

func runPipeline(f *ir.Func) {
	for _, name := range pipeline {
		passes[name](f)
	}
}

// TestLongKernels takes the bytes allocated as a measure of work that no clock disturbs.
func TestLongKernels(t *testing.T) {
	for name, statement := range shapes {
		var allocated [2]uint64
		for i, n := range []int{250, 1000} {
			f := longKernel(t, statement, n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			runPipeline(f)
			runtime.ReadMemStats(&after)
			if allocated[i] = after.TotalAlloc - before.TotalAlloc; ir.Verify(f) != nil {
				t.Errorf("%s: %v", name, ir.Verify(f))
			}
		}
		if allocated[1] > 8*allocated[0] {
			t.Errorf("%s: four times the code takes %d bytes, up from %d", name, allocated[1], allocated[0])
		}
	}
}

func BenchmarkLongKernels(b *testing.B) {
	for name, statement := range shapes {
		b.Run(name, func(b *testing.B) {
			f := longKernel(b, statement, 5000)
			for b.Loop() {
				runPipeline(f.Clone())
			}
		})
	}
}

func TestOffsetsPass32Bits(t *testing.T) {
	f := frontendtest.Func(t, `
//weft:kernel
func f(a []uint8, n int) {
	//weft:parallel
	for i := n - 1; i < n; i++ {
		for j := n - 1; j < n; j++ {
			a[i*n+j] = uint8(i + j)
		}
	}
}`)
	runPipeline(f)
	var offsets []uint64
	record := [4]uint64{1: 50000 * 50000, 2: 50000 * 50000, 3: 50000}
	err := ir.Interpreter{Intercept: func(op *ir.Op, args, _ []uint64) (bool, error) {
		if op.Code == ir.Store {
			offsets = append(offsets, args[1])
		}
		return op.Code == ir.Store, nil
	}}.Run(f, unsafe.Pointer(&record))
	if err != nil || !slices.Equal(offsets, []uint64{2499999999}) {
		t.Errorf("stored at %v, %v; want 2499999999", offsets, err)
	}
}

func TestCompilationsAreIndependent(t *testing.T) {
	kernels := frontendtest.Dir(t, "../../bench/kernels")
	listing := func(k int) string {
		f := kernels[k].Instances[0].Func.Clone()
		runPipeline(f)
		return f.Listing()
	}
	together := make([]string, len(kernels))
	var group sync.WaitGroup
	for k := range slices.Backward(kernels) {
		group.Go(func() { together[k] = listing(k) })
	}
	group.Wait()
	for k, got := range together {
		if got != listing(k) {
			t.Errorf("%s compiles differently beside other kernels", kernels[k].Name)
		}
	}
}
