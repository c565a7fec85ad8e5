package opt_test

import (
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/machine"
)

// BenchmarkPasses times the pipeline up to the last scalar pass on the benchmark's kernels.
func BenchmarkPasses(b *testing.B) {
	for _, k := range frontendtest.Dir(b, "../../bench/kernels") {
		b.Run(k.Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := compile.Run(k.Instances[0].Func, compile.Options{Machine: machine.AVX2, Through: compile.Middle}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
