package difftest_test

import (
	"flag"
	"fmt"
	"testing"

	_ "github.com/weft-go/weft/device/cuda"   // for WEFT_TEST_CONFIGS
	_ "github.com/weft-go/weft/device/opencl" // likewise
	_ "github.com/weft-go/weft/device/opengl" // likewise
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/difftest/randkernel"
)

var programs = flag.Uint64("programs", 120, "random programs to check; the hunt command checks more")

func TestRandomKernels(t *testing.T) {
	var kernels []*difftest.Kernel
	for seed := range *programs {
		loaded, err := difftest.LoadRandom(randkernel.Generate(seed))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		kernels = append(kernels, loaded[0])
	}
	difftest.AddGo(t, kernels...)
	configs := difftest.Configured(t)
	for seed, k := range kernels {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			calls := k.Spec.Calls(k.Signature, inputs.Limits{Calls: 8, Volume: 2100, Seed: uint64(seed)})
			if err := difftest.Check(k, configs, calls); err != nil {
				t.Error(err)
			}
		})
	}
}
