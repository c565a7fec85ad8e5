package gpu_test

import (
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/host/simulator"
)

// Most of these seem long to the host, but end early, so that they are quick to simulate.
const longKernels = `package p

func search(x, limit int) int {
	for k := range limit {
		if k >= x&7 {
			return k
		}
	}
	return -1
}

//weft:kernel
//test:inputs a[h*w]; h == 20; w == 37; limit == 100000000
func points(a []int, h, w, limit int) {
	for y := range h {
		for x := range w {
			a[y*w+x] = search(a[y*w+x], limit)
		}
	}
}

//weft:kernel
//weft:schedule gpu a.gpu_tile(y, x, 4, 8)
//test:inputs a[h*w]; h == 20; w == 37; limit == 100000000
func groups(a []int, h, w, limit int) {
	for y := range h {
		for x := range w {
			a[y*w+x] = search(a[y*w+x], limit)
		}
	}
}

//weft:kernel
//test:inputs a[n]; table[400]; n == 700; limit == 100000000
func faults(a, table []int, n, limit int) {
	//weft:parallel
	for i := range n {
		a[i] = table[i+search(a[i], limit)]
	}
}

//weft:kernel
//test:inputs a[h*w]; sums[h]; h == 20; w == 70; limit == 100000000
func rows(a []int, sums []float32, h, w, limit int) {
	for y := range h {
		var sum float32
		//weft:parallel
		for x := range w {
			sum += 1 / float32(3+search(a[y*w+x], limit))
		}
		sums[y] = sum
	}
}

//weft:kernel
//test:inputs a[n]; sums[n]; n == 5000; limit == 100000000
func scan(a []int, sums []float32, n, limit int) {
	var sum float32
	//weft:parallel
	for i := range n {
		sum += 1 / float32(3+search(a[i], limit))
		sums[i] = sum
	}
}

//weft:kernel
//test:inputs n == 300000
func reduction(n int) (sum float32) {
	//weft:parallel
	for i := range n {
		x := float32(i)
		sum += 1 / (3 + x*(x*(x*(x+1)+2)+3)/(x*(x*(x+4)+5)+6))
	}
	return sum
}
`

func TestLongLoopsTakeSeveralLaunches(t *testing.T) {
	for _, k := range difftest.FromSource(t, longKernels) {
		t.Run(k.IR.Name, func(t *testing.T) {
			t.Parallel()
			launches := func(threads int, others ...difftest.Config) int {
				d := simulator.New(ptx.Dialect(ptx.Ampere, threads))
				config := difftest.Config{Name: "simulator", Backend: host.NewDevice("simulator", d).Compile, Options: compile.Options{Verify: true}}
				if err := difftest.Check(k, append(others, config), k.Spec.Calls(k.Signature, inputs.Limits{Calls: 1, Volume: 1})); err != nil {
					t.Fatal(err)
				}
				return d.Launches
			}
			if small, large := launches(1, realDevices(t)...), launches(1<<18); small <= large {
				t.Errorf("%d launches on a small device, and %d on a large one", small, large)
			}
		})
	}
}
