package autodiff_test

import (
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/gradcheck"
	"github.com/weft-go/weft/internal/engine"
)

// Each hazard has one result. Its slices have one element and its ints are 1.
var hazards = []struct {
	name, source string
	at, want     []float64
}{
	{"a branch is not a select", "x\nfunc f(x float64) (y float64) { if x > 0 { y = 1 / x }; return y }", []float64{0}, []float64{0}},
	{
		"an invariant stays behind its branch",
		"x w\nfunc f(x, w float64, n int) (y float64) { for i := range n { if x > float64(i) { y += float64(1 / x * w) } }; return y }",
		[]float64{0, 1}, []float64{0, 0},
	},
	{
		"a loop that does not run",
		"x w\nfunc f(x, w float64, n int) (y float64) { for range n - 1 { y += float64(math.Log(x) * w) }; return y }",
		[]float64{0, 1}, []float64{0, 0},
	},
	{
		"a value that a loop leaves behind",
		"x\nfunc f(x *[2]float64) float64 { s := 1.0; for _, v := range x { s += v }; return s * s }", []float64{1, 2}, []float64{8, 8},
	},
	{
		"memory that is overwritten",
		"v w\nfunc f(v []float64, w float64) float64 { for range 2 { v[0] *= w }; return v[0] }", []float64{3, 2}, []float64{4, 12},
	},
	{
		"a divisor whose square underflows",
		"x\nfunc f(x float64) float64 { return float64(1 / (x * 0x1p-600)) * 0x1p-600 }", []float64{2}, []float64{-0.25},
	},
	{"a root within a divisor", "x\nfunc f(x float64) float64 { return 1 / (x * math.Sqrt(x)) }", []float64{4}, []float64{-1.5 / 32}},
	{"a root within a divisor that overflows", "x\nfunc f(x float64) float64 { return 1 / (x * math.Sqrt(x)) }", []float64{1e300}, []float64{0}},
	{"a power at zero", "x y\nfunc f(x, y float64) float64 { return math.Pow(x, y) }", []float64{0, 2}, []float64{0, 0}},
	{"a constant power at zero", "x\nfunc f(x float64) float64 { return math.Pow(x, 2) + math.Pow(x, 0) }", []float64{0}, []float64{0}},
	{"a constant power of a negative", "x\nfunc f(x float64) float64 { return math.Pow(x, 3) }", []float64{-2}, []float64{12}},
	{
		"the first of equal maxima wins",
		"x\nfunc f(x *[3]float64, n int) float64 { m := 0.0; for i := range n + 2 { m = max(m, x[i]) }; return m }",
		[]float64{1, 2, 2}, []float64{0, 1, 0},
	},
	{
		"the initial value wins",
		"m x\nfunc f(m float64, x []float64) float64 { for _, v := range x { m = min(m, v) }; return m }", []float64{1, 1}, []float64{1, 0},
	},
}

func TestHazards(t *testing.T) {
	oracle := difftest.Config{Name: "oracle", Backend: engine.Interpreter(compile.Meaning)}
	for _, h := range hazards {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			k := translate(t, "package p; import \"math\"; var _ = math.Pi\n//weft:kernel\n//weft:grad "+h.source)[0].Kernel
			at := gradcheck.Point{Args: arguments(k, 1), Inputs: h.at}
			for _, config := range append([]difftest.Config{oracle}, everywhere(t)...) {
				reverse, forward := gradients(t, gradcheck.NewProgram(k, config.Backend, config.Options), at)
				if !slices.Equal(reverse, h.want) || !slices.Equal(forward, h.want) {
					t.Errorf("%s: reverse mode gives %v and forward mode %v, want %v", config.Name, reverse, forward, h.want)
				}
			}
		})
	}
}

// gradients returns that of the last output, by both modes.
func gradients(t *testing.T, p *gradcheck.Program, at gradcheck.Point) (reverse, forward []float64) {
	t.Helper()
	unit := func(i, n int) []float64 { return slices.Insert(make([]float64, n-1), i, 1) }
	outputs := 0
	for i := range at.Inputs {
		d, err := p.Tangent(at, unit(i, len(at.Inputs)))
		if err != nil {
			t.Fatal(err)
		}
		outputs = len(d.Slopes)
		forward = append(forward, d.Slopes[outputs-1])
	}
	d, err := p.Grad(at, unit(outputs-1, outputs))
	if err != nil {
		t.Fatal(err)
	}
	return d.Slopes, forward
}
