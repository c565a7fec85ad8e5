package schedule_test

import (
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

const commandKernels = `
//weft:kernel
//test:inputs a[m*k]; b[k*n]; c[m*n]; m < 12; n < 40; k < 12
func product(a, b, c []float32, m, n, k int) {
	for i := range m {
		for j := range n {
			var sum float32
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

//weft:kernel
//test:inputs a[n*n]; b[n]; n < 30
func diagonal(a, b []int32, n int) {
	for i := 1; i < n; i++ {
		b[i] = a[i*n-1]
		for j := range n - 1 {
			a[i*n+j] += 3 * a[(i-1)*n+j+1]
		}
	}
}

//weft:kernel
//test:inputs c[25]
func triangle(c []int32) {
	for i := range 5 {
		for j := 0; j <= i; j++ {
			c[i*5+j]++
		}
	}
}

//weft:kernel
//test:inputs a[n]; out[n]
func totals(a, out []float32, n int) {
	for i := range n {
		var sum float32
		//weft:parallel
		for j := range n {
			sum += a[j]
		}
		if sum > 100 {
			panic("too much")
		}
		out[i] = sum * a[i]
	}
}

//weft:kernel
//test:inputs a[99]; b[99]; n < 9
func lowest(a, b []int32, n int) {
	a[0]++
	never := int(a[0]) << 63
	for i := 3; i < never; i++ {
		for j := range n {
			a[i&63] += b[j]
		}
	}
	for k := range 9 {
		for l := 2; l < min(k, n<<63); l++ {
			b[k*9+l]++
		}
	}
}

//weft:kernel
//test:inputs a[n*n]; b[n*n]; n < 9
func settle(a, b []int32, n int) {
	from, to := a, b
	for step := 0; step < n && from[0] != 7; step++ {
		for i := range n {
			for j := range n {
				to[i*n+j] = from[j*n+i] + 1
			}
		}
		from, to = to, from
	}
}
`

func kernelsByName(t *testing.T) map[string]*difftest.Kernel {
	kernels := map[string]*difftest.Kernel{}
	for _, k := range difftest.FromSource(t, commandKernels) {
		kernels[k.IR.Name] = k
	}
	return kernels
}

// outline spells the loop tree of b, with lanes after a star and threads as an exclamation mark.
func outline(b *ir.Block) string {
	var parts []string
	for _, op := range b.Ops {
		var inner []string
		for _, region := range op.Regions {
			if text := outline(region); text != "" {
				inner = append(inner, text)
			}
		}
		if !op.Code.IsCounted() {
			parts = append(parts, inner...)
			continue
		}
		text := op.Name
		if op.Has(ir.Threaded) {
			text += "!"
		}
		if op.Lanes > 1 {
			text += "*"
		}
		if inner != nil {
			text += "(" + strings.Join(inner, " ") + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestCommands(t *testing.T) {
	kernels := kernelsByName(t)
	for _, c := range []struct{ kernel, commands, loops string }{
		{"product", "c.split(p, 5)", "i(j(p0(p1)))"},
		{"product", "c.tile(i, j, 4, 16).parallel(i0).vectorize(j1)", "i0!(j0(i1(j1*(p))))"},
		{"product", "c.interchange(j, p)", "i(j p(j) j)"},
		{"product", "c.split(j, 16).split(p, 4).interchange(j1, p0)", "i(j0(j1 p0(j1(p1)) j1))"},
		{"product", "c.vectorize(j, 16).unroll(i, 3)", "i0(j*(p))"},
		{"product", "c.jam(i, 3)", "i0(j(p)) i_rest(j(p))"},
		{"product", "c.unroll(p, 2)", "i(j(p0(p1)))"},
		{"product", "c.split(j, 8).interchange(i, j0).cache(b, j0)", "j0(j1(p) i(j1(p)))"},
		{"product", "c.coalesce(i, j).reverse(i).shift(p, -3)", "i(p)"},
		{"product", "c.segment(j, p, 3)", "i(p0(j(p1)))"},
		{"product", "c.split(j, 8).interchange(i, j0).segment(i, p, 4)", "j0(p0(i(j1(p1))))"},
		{"product", "sum.terms(p, 4); c.parallel(i)", "i!(j(p0(p1 p1)))"},
		{"triangle", "c.align(i, j).interchange(i, j)", "j(i)"},
		{"triangle", "c.interchange(i, j)", "j(i)"},
		{"triangle", "c.split(i, 2).interchange(i1, j)", "i0(j(i1))"},
		{"triangle", "c.split(j, 2).interchange(i, j0)", "j0(i(j1))"},
		{"triangle", "c.tile(i, j, 3, 2).interchange(i0, j1)", "j1(j0(i1(i0)))"},
		{"lowest", "a[2].split(i, 4); b.split(l, 4)", "i0(i1(j)) k(l0(l1))"},
		{"lowest", "a[2].strips(i, 4); b.reverse(l)", "i0(i1(j)) k(l)"},
		{"settle", "to.split(j, 4).cache(from, i)", "step(i(j0(j1) j0(j1)) i(j0(j1) j0(j1))) i(j0(j1) j0(j1))"},
		{"diagonal", "a.reverse(j).vectorize(j, 8)", "i(j*)"},
	} {
		t.Run(c.commands, func(t *testing.T) {
			k := *kernels[c.kernel]
			k.IR = withSchedule(k.IR, "cpu "+c.commands)
			f, err := compiled(k.IR, machine.AVX2)
			if err != nil {
				t.Fatal(err)
			}
			if got := outline(f.Body); got != c.loops {
				t.Errorf("the loops are %s, want %s", got, c.loops)
			}
			difftest.Test(t, &k, append(native(t), difftest.Middle(machine.AVX2))...)
		})
	}
}

func TestRefusals(t *testing.T) {
	kernels := kernelsByName(t)
	for _, c := range []struct{ kernel, directive, want string }{
		{"product", "c.split(i, 2)", "in.go:1:1: a schedule starts with cpu or gpu"},
		{"product", "cpu", "in.go:1:1: want commands such as"},
		{"product", "cpu c", "in.go:1:5: want a stage and its commands"},
		{"product", "cpu c.split(i, 2", "in.go:1:17: in schedule: missing ','"},
		{"product", "cpu }()", "in.go:1:"},
		{"product", "cpu out.split(i, 2)", "in.go:1:5: no stage writes out; the only stage is c"},
		{"product", "cpu c.splat(i, 2)", "in.go:1:7: unknown schedule command splat; the commands are split, tile"},
		{"product", "gpu c.gpu_tyle(i, j, 16, 16)", "in.go:1:7: unknown schedule command gpu_tyle"},
		{"product", "cpu c.gpu_tile(i, j, 16, 16)", "it belongs in a gpu schedule"},
		{"product", "cpu c.split(i)", "in.go:1:7: wrong number of arguments; want split(i, n)"},
		{"product", "cpu c.split(i, 2).split(i, 2)", "in.go:1:25: stage c has no loop i; the loops are i0, i1, j, p"},
		{"product", "cpu c.split(i, 0)", "in.go:1:16: want a whole number from 1 to 1048576, not 0"},
		{"product", "cpu c.vectorize(j, 12)", "the lanes must be a power of two"},
		{"product", "cpu c.vectorize(j).vectorize(i)", "loop j of the same nest is already vectorised"},
		{"product", "cpu c.parallel(p)", "each iteration of p hands sum to the next"},
		{"product", "cpu c.jam(p, 2)", "hands sum to the next"},
		{"product", "cpu c.unroll(p)", "loop p has no constant bound"},
		{"product", "cpu c.unroll(p, 100000)", "copies of loop p1 would be over"},
		{"product", "cpu c.tile(j, i, 2, 2)", "loop i is not within loop j"},
		{"product", "cpu c.segment(i, p, 4)", "or nothing but a tile's loop that does"},
		{"product", "cpu c.gather(b, j)", "do not read b through runs of indices"},
		{"product", "cpu total.terms(p, 8)", "in.go:1:5: no loop in order carries total; the only total is sum"},
		{"product", "cpu sum.terms(j, 8)", "loop j keeps no total in order"},
		{"product", "cpu c.align(j, i)", "loop i is not within loop j"},
		{"lowest", "cpu a[2].align(i, j)", "the bounds of loops i and j are not affine"},
		{"product", "cpu c.cache(d, i)", "the slices are a, b"},
		{"diagonal", "cpu a.interchange(i, j)", "loop i holds more than loop j, at line 20; separate them with fission(i)"},
		{"diagonal", "cpu a.fission(i).interchange(i, j)", "in.go:1:18: cannot apply interchange to a: a[(i-1)*n+j+1] may read what an earlier step stored in a[i*n+j]"},
		{"diagonal", "cpu a.parallel(i)", "in loop i, a[(i-1)*n+j+1] reads what the previous iteration stored in a[i*n+j]"},
		{"diagonal", "cpu a.reverse(i)", "stored in a[i*n+j]"},
		{"diagonal", "cpu a.cache(a, i)", "so a copy would be stale"},
		{"totals", "cpu out.reverse(i)", "loop i may panic at line"},
		{"totals", "cpu out.split(j, 4)", "loop j is a reduction or a scan, whose shape fixes its result"},
	} {
		_, err := compiled(withSchedule(kernels[c.kernel].IR, c.directive), machine.AVX2)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v\nwant %s", c.directive, err, c.want)
		}
	}
}
