package host_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

// TestLoopsThatTakeSeveralLaunches needs a real GPU to be quick.
func TestLoopsThatTakeSeveralLaunches(t *testing.T) {
	backend := installed(t, "cuda")
	type record struct{ n, result int }
	for name, c := range map[string]struct {
		body    string
		n, want int
	}{
		"offsets past 32 bits": {`a := make([]uint8, n*n)
			//weft:parallel
			for i := range n { for j := range n { a[i*n+j] = uint8(i&1 + j&1) } }
			for _, v := range a { r += int(v) }
			r += int(a[n*n-1])`, 50001, 2 * 25000 * 50001},
		"a reduction": {"for i := range n { r += i & 3 }", 5<<30 + 2, 6*(5<<28) + 1},
		"a scan": {`a := make([]uint8, n)
			//weft:parallel
			for i := range a { r += i & 1; a[i] = uint8(r) }
			r += int(a[n-3])`, 1<<31 + 12, 1<<30 + 6 + 5},
		"much scratch": {`out := make([]int, n)
			//weft:parallel
			for i := range out {
				t := make([]int, n)
				for j := 1; j < n; j += j { t[j] = t[j/2] + i }
				for j := 1; j < n; j += j { out[i] = max(out[i], t[j]) }
			}
			for _, v := range out { r += v }`, 20000, bits.Len(20000) * 19999 * 20000 / 2},
	} {
		r := &record{n: c.n}
		if err := kernel[record](t, backend, "func f(n int) (r int) {\n"+c.body+"\nreturn }")(r); err != nil || r.result != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, r.result, err, c.want)
		}
	}
}

// TestBatchedQuotientsAndRoots compares them with the float64 results, rounded,
// for every float32 and 8 partners of each.
func TestBatchedQuotientsAndRoots(t *testing.T) {
	backend := installed(t, "cuda")
	r := &struct{ n, wrong int }{n: 1 << 35}
	source := `func f(n int) (wrong int) {
		//weft:parallel
		for i := range n {
			x, y := math.Float32frombits(uint32(i)), math.Float32frombits(uint32(uint64(i)*0x9e3779b97f4a7c15>>32)&0x87ffffff|0x38000000)
			wrong += differ(y/x, float64(y)/float64(x)) + differ(float32(math.Sqrt(float64(x))), math.Sqrt(float64(x)*4)/2)
		}
		return
	}
	func differ(x float32, y float64) int {
		if x != float32(y) && (x == x || y == y) { return 1 }
		return 0
	}`
	if err := kernel[struct{ n, wrong int }](t, backend, source)(r); err != nil || r.wrong != 0 {
		t.Errorf("%d are wrong; %v", r.wrong, err)
	}
}

// TestMatrixUnitsKeepTheOrder has products that cancel, overflow and underflow, where any other order would show.
func TestMatrixUnitsKeepTheOrder(t *testing.T) {
	backend := installed(t, "cuda")
	const n, k = 1000, 24
	type record struct {
		c, a, b []float64
		n, k    int
	}
	run := kernel[record](t, backend, `func f(c, a, b []float64, n, k int) {
		for i := range n { for j := range n { for p := range k { c[i*n+j] += a[i*k+p] * b[p*n+j] } } } }`)
	random := rand.New(rand.NewPCG(1, 2))
	for _, exponents := range [][2]int{{0, 2}, {-30, 60}, {-545, 30}, {500, 13}, {-1100, 1100}} {
		r := &record{make([]float64, n*n), make([]float64, n*k), make([]float64, k*n), n, k}
		for i := range r.a {
			r.a[i] = math.Ldexp(random.NormFloat64(), exponents[0]+random.IntN(exponents[1]))
			r.b[i] = math.Ldexp(random.NormFloat64(), exponents[0]+random.IntN(exponents[1]))
		}
		if err := run(r); err != nil {
			t.Fatal(err)
		}
		for at, got := range r.c {
			want := 0.0
			for p := range k {
				want = math.FMA(r.a[at/n*k+p], r.b[p*n+at%n], want)
			}
			if math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Fatalf("exponents %v: element %d is %x, want %x", exponents, at, got, want)
			}
		}
	}
}
