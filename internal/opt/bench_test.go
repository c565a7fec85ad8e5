package opt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// BenchmarkPasses times compilation of the benchmark's kernels, and reports this package's share.
func BenchmarkPasses(b *testing.B) {
	for _, k := range frontendtest.Dir(b, "../../bench/kernels") {
		b.Run(k.Name, func(b *testing.B) {
			b.ReportAllocs()
			var share time.Duration
			after := func(pass string, _ *ir.Func, took time.Duration) {
				if passes[strings.TrimPrefix(pass, "re")] != nil {
					share += took
				}
			}
			for b.Loop() {
				if _, err := compile.Run(k.Instances[0].Func, compile.Options{Machine: machine.AVX2, After: after}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(share)/float64(b.N), "opt-ns/op")
		})
	}
}
