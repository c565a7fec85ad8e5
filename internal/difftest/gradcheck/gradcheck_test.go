package gradcheck_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/gradcheck"
	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

// checker returns one for a kernel that replaces each element of x by helper of it.
func checker(t *testing.T, float, helper string) *gradcheck.Checker {
	t.Helper()
	kernels, err := portable.Translate("package p; import \"math\"; var _ = math.Pi; type T = " + float + "\n" + helper +
		"\n//weft:kernel\n//weft:grad x\nfunc f(x []T) { for i := range x { x[i] = helper(x[i]) } }")
	if err != nil {
		t.Fatal(err)
	}
	return gradcheck.New(kernels[0].Kernel)
}

var arguments = map[string][]reflect.Value{
	"float32": {reflect.ValueOf([]float32{0, 1, -2.5, 7})},
	"float64": {reflect.ValueOf([]float64{0, 1, -2.5, 7})},
}

func TestVerdicts(t *testing.T) {
	const cube = "//weft:derivative slope\nfunc helper(x T) T { return x*x*x }\n"
	for _, c := range []struct {
		name, helper, complaint string
		confirmed               int
	}{
		{"a right derivative", cube + "func slope(x T) T { return 3*x*x }", "", 8},
		{"a wrong derivative", cube + "func slope(x T) T { return 3.2*x*x }", "but finite differences give", 0},
		{"a derivative that is not a number", cube + "func slope(x T) T { return T(math.Sqrt(float64(x))) * x * x * 3 / T(math.Sqrt(float64(x))) }", "NaN for x[2]", 0},
		{"kinks at round numbers", "func helper(x T) T { return max(x, 1) + T(math.Abs(float64(x))) }", "", 8},
		{"a value outside the domain", "func helper(x T) T { return T(math.Sqrt(float64(x + 1))) }", "", 6},
		{"chaos", "func helper(x T) T { y := 0.3 + x/20; for range 90 { y = 3.99 * y * (1 - y) }; return y }", "", 0},
		{"a stopped gradient", "//weft:nograd\nfunc helper(x T) T { return x }", "", 4},
		{"a panic", "func helper(x T) T { if x < 0 { panic(1) }; return x }", "", 0},
	} {
		for float, args := range arguments {
			check := checker(t, float, c.helper)
			err := check.Check(args)
			if (err == nil) != (c.complaint == "") || err != nil && !strings.Contains(err.Error(), c.complaint) || check.Slopes != c.confirmed {
				t.Errorf("%s in %s: got %v and %d confirmed, want %q and %d", c.name, float, err, check.Slopes, c.complaint, c.confirmed)
			}
		}
	}
}

func TestWrongBackEnd(t *testing.T) {
	check := checker(t, "float64", "func helper(x T) T { return x * x }")
	check.Add("broken", func(f *ir.Func, o compile.Options) (engine.Program, error) {
		for op := range f.Body.All() {
			if op.Code == ir.Mul && op.Result().Type.IsFloat() {
				op.Code = ir.Add
			}
		}
		return engine.Interpreter(compile.Meaning)(f, o)
	}, compile.Options{})
	if err := check.Check(arguments["float64"]); err == nil || !strings.HasPrefix(err.Error(), "on broken, Tangent gives") {
		t.Errorf("got %v", err)
	}
}
