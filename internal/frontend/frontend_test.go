package frontend_test

import (
	"testing"

	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
)

func TestBenchmarkKernels(t *testing.T) {
	for _, k := range frontendtest.Dir(t, "../../bench/kernels") {
		f := k.Instances[0].Func
		if err := ir.Verify(f); err != nil {
			t.Errorf("%v\n%s", err, f.Listing())
		}
	}
}
