//go:build linux && (amd64 || arm64)

package depend_test

import (
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/depend/nesttest"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/intset/isltest"
	"github.com/weft-go/weft/internal/ir"
)

func TestISLReadsDescriptions(t *testing.T) {
	isl, r := isltest.Open(t), rand.New(rand.NewPCG(4, 4))
	readSet, readMap := isl.Emptiness("union_set"), isl.Emptiness("union_map")
	var kernels []*ir.Func
	for _, k := range frontendtest.Dir(t, "../../bench/kernels") {
		kernels = append(kernels, k.Instances[0].Func)
	}
	for range 50 {
		kernels = append(kernels, nesttest.Random(r))
	}
	for _, f := range kernels {
		for _, s := range depend.Describe(f) {
			_, ok := readSet(s.Domain)
			for _, text := range []string{s.Reads, s.Writes, s.Schedule} {
				_, read := readMap(text)
				ok = ok && read
			}
			if !ok {
				t.Errorf("isl cannot read, of %s:\n%v", f.Name, s)
			}
		}
	}
}
