package opt_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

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
