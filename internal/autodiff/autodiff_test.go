package autodiff_test

import (
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/frontend/frontendtest"

	_ "github.com/weft-go/weft/device/opencl" // for WEFT_TEST_CONFIGS
)

func TestKernels(t *testing.T) {
	configs := difftest.Configured(t)
	for _, k := range frontendtest.Dir(t, "testdata/kernels") {
		t.Run(k.Object.Name(), func(t *testing.T) {
			newSubject(k.Instances[0], 3).check(t, nil)
			newSubject(k.Instances[0], 9).check(t, configs[max(len(configs)-2, 0):])
		})
	}
}
