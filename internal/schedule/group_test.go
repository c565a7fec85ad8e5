package schedule_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
)

const groupKernels = `package p

//weft:kernel
func cross(in, out []float32, n int) {
	for y := 1; y < n-1; y++ {
		for x := 1; x < n-1; x++ {
			out[y*n+x] = in[(y-1)*n+x] + in[y*n+x-1] + in[y*n+x+1] + in[(y+1)*n+x]
		}
	}
}

//weft:kernel
func twoSteps(in, out []float32, h, w int) {
	t := make([]float32, h*w)
	for y := range h {
		for x := range w {
			t[y*w+x] = in[y*w+x] * 2
		}
	}
	for y := range h {
		for x := range w {
			out[x*h+y] = t[y*w+x] + 1
		}
	}
}
`

func forGPU(t *testing.T, source *ir.Func) *ir.Func {
	f, err := compiled(source, ptx.Typical().Machine)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestGPURefusals(t *testing.T) {
	kernels := kernelsByName(t)
	for _, c := range []struct{ kernel, commands, want string }{
		{"product", "c.gpu_tile(i, j, 64, 32)", "a group has from 2 to 1024 threads, not 2048"},
		{"product", "c.gpu_tile(j, p, 4, 4)", "each iteration of p hands sum to the next"},
		{"product", "c.gpu_tile(j, i, 4, 4)", "loop i is not within loop j"},
		{"product", "c.gpu_tile(i, j, 8, 8).gpu_tile(i1, j1, 2, 2)", "the nest already has a gpu_tile"},
		{"product", "c.gpu_tile(i, j, 8, 8).split(j0, 2)", "loop j0 counts the groups of a gpu_tile"},
		{"product", "c.gpu_tile(i, j, 8, 8).cache(a, i1)", "loop i1 counts threads"},
		{"product", "c.gpu_tile(i, j, 8, 8).cache(a, j0)", "a_cache has no constant size"},
		{"product", "c.gpu_tile(i, j, 32, 32).split(p, 512).cache(a, p0)", "bytes of shared memory, and a group has 30720"},
		{"product", "c.cache(a, i)", "loop i is not within a gpu_tile"},
		{"product", "c.vectorize(j)", "it belongs in a cpu schedule"},
		{"product", "c.time_tile(i, 2, 2)", "it belongs in a cpu schedule"},
		{"triangle", "c.gpu_tile(i, j, 4, 4)", "the bounds of loop j change with loop i"},
		{"diagonal", "a.gpu_tile(i, j, 4, 4)", "reads what the previous iteration stored"},
	} {
		_, err := compiled(withSchedule(kernels[c.kernel].IR, "gpu "+c.commands), ptx.Typical().Machine)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v\nwant %s", c.commands, err, c.want)
		}
	}
}

func TestStencilSharesOneCopy(t *testing.T) {
	cross := difftest.FromSource(t, groupKernels)[0].IR
	var sizes []uint64
	for op := range forGPU(t, withSchedule(cross, "gpu out.gpu_tile(y, x, 8, 16).cache(in, x0)")).Body.All() {
		if op.Code == ir.Alloc {
			sizes = append(sizes, op.Args[0].Bits)
		}
	}
	if want := []uint64{10 * 18 * 4}; !slices.Equal(sizes, want) {
		t.Errorf("the arrays have %v bytes, want %v", sizes, want)
	}
}

func TestGPURemarksCanBePasted(t *testing.T) {
	source := difftest.FromSource(t, groupKernels)[1].IR
	automatic := forGPU(t, source)
	remark := func(opening string) string {
		for _, r := range automatic.Remarks {
			if directive, ok := strings.CutPrefix(r.Text, opening+" //weft:schedule "); ok {
				return directive
			}
		}
		t.Fatalf("no remark starts with %q: %v", opening, automatic.Remarks)
		return ""
	}
	chosen := remark("chose")
	if got, want := outline(forGPU(t, withSchedule(source, chosen)).Body), outline(automatic.Body); got != want {
		t.Errorf("%s gives the loops %s, want %s", chosen, got, want)
	}
	tiled := chosen + ";" + strings.TrimPrefix(remark("could try"), "gpu")
	if !slices.ContainsFunc(slices.Collect(forGPU(t, withSchedule(source, tiled)).Body.All()), (*ir.Op).IsGroup) {
		t.Errorf("%s gives no groups", tiled)
	}
}
