package frontend_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
)

// TestShapes holds the frontend to the forms that later stages rely on. Each
// pattern must match the listing, or if it starts with "!", must not.
func TestShapes(t *testing.T) {
	const prefix = `import "math"
var _ = math.Pi
type matrix struct { n int; data []int }
//weft:associative
func add(a, b complex64) complex64 { return a + b }
//weft:kernel
func f(x, y []float32, a, b, c float32, m *matrix, n int, start []int32, rows [][]int) (r float32, s []int) {
%s
return
}`
	for _, test := range []struct {
		name, body string
		patterns   []string
	}{
		{"right product is fused", "r = a*b + c*a", []string{`mul %a, %b`, `fma %c, %a, %0`}},
		{"subtracted product", "r = c; r -= (a*b)", []string{`neg %a`, `fma %0, %b, %c`}},
		{"conversion stops fusing", "r = float32(a*b) + c", []string{`!fma`}},
		{"variable stops fusing", "p := a*b; r = p + c", []string{`!fma`}},
		{"float32 math", "r = float32(math.Pow(float64(a), 2))", []string{`f32 = math %a, 2:f32 "Pow"`}},
		{"inexact constant keeps float64", "r = float32(math.Pow(float64(a), 0.1))", []string{`f64 = math`}},
		{"counted", "for i := 1; i < n; i++ { r += x[i] }", []string{`for 1:i64, %n, 0:f32 "i"`, `!loop|scope`}},
		{"counted down", "for i := n; i >= 0; i-- { r += x[i] }", []string{`for `, `!loop|check`}},
		{"constant stride", "for i := 0; i < n; i += 3 { r += x[i] }", []string{`for 0:i64`, `!loop|check`}},
		{"run-time stride", "for i := 0; i < len(x); i += n { r += x[i] }", []string{`\+unlikely \{\n.*loop`, `for 0:i64`}},
		{"shrinking slice", "for len(x) > 1 { r += x[1]; x = x[2:] }", []string{`for 0:i64`, `!loop|:ptr[,)]|capacity`}},
		{"bound in a field", "for i := 0; i < m.n; i++ { m.data[i] = i }", []string{`for 0:i64`, `!loop`}},
		{"bound of another type", "for p := start[0]; p < start[1]; p++ { x[p] = 0 }", []string{`for %`, `!loop`}},
		{"bound that a store may reach", "for i := 0; i < m.data[0]; i++ { rows[0][i] = 0 }", []string{`loop`, `!for`}},
		{"parallel", "//weft:parallel\nfor i := range x { r += x[i]; y[i] = a }", []string{`%r:f32 = for 0:i64, %x_len, 0:f32 \+parallel "i"`}},
		{"only assigned variables are carried", "k := n; for range n { r += float32(k) }", []string{`\(%0:i64, %r.1:f32\)`}},
		{"panic is a check", `if n < 0 { panic("negative") }`, []string{`check %1 #\d+`, `!if`}},
		{"unused arguments are no buffers", "r = x[0]", []string{`buffer "x" slice 4`, `!buffer "[^x]`}},
		{"nested buffers", "s = rows[m.data[0]]", []string{`buffer "m" pointer 32 #64`, `buffer "m.data" slice 8 #8 \$0`, `buffer "rows\[\]" slice 8 #0 \$1`}},
		{"capacity", "y = y[:len(x)]; r = y[0] + x[:len(x)-1][0]", []string{`buffer "x" slice`, `buffer "y" capacity`}},
		{"escape", "t := make([]int, n); s = make([]int, t[0])", []string{`%t:ptr = alloc %\d+ \$0`, `alloc %\d+ \+escapes`}},
		{"pointer to a local", "var v [3]float32; p := &v; p[1] = a; r = v[1]", []string{`result %a`, `!alloc`}},
		{"dynamic index", "v := [3]float32{a, 0, c}; r = v[n]", []string{`%v:ptr = alloc 12`, `bounds %n, 3:i64 "v\[n\]"`}},
		{"big array", "var t, u [64][64]float32; t[n][n+1] = a; u = t; r = u[1][2]", []string{`for 0:i64, 64`, `"t\[n\]\[n\+1\]"`, `!(?s)(store.*){3}`}},
		{"associative", "r = real(add(complex(a, b), 1))", []string{`scope %a, %b, 1:f32, 0:f32 \+associative`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			listing := verified(t, frontendtest.Func(t, fmt.Sprintf(prefix, test.body))).Listing()
			for _, pattern := range test.patterns {
				expr, forbidden := strings.CutPrefix(pattern, "!")
				if regexp.MustCompile(expr).MatchString(listing) == forbidden {
					t.Errorf("%s does not hold of\n%s", pattern, listing)
				}
			}
		})
	}
}

func verified(t *testing.T, f *ir.Func) *ir.Func {
	t.Helper()
	if err := ir.Verify(f); err != nil {
		t.Fatalf("%v\n%s", err, f.Listing())
	}
	return f
}

// The work limit would refuse these if translation were not near linear.
func TestLargeKernels(t *testing.T) {
	var declare, chain string
	for i := range 2000 {
		declare += fmt.Sprintf("v%d := 0; ", i+1)
		chain += fmt.Sprintf("v%d = v%d; ", i, i+1)
	}
	for name, body := range map[string]string{
		"statements": "for i := range x {" + strings.Repeat("if x[i] > s { s += x[i] } else { x[i]++ }\n", 10000) + "}",
		"exits":      strings.Repeat("if s += x[0]; s > 9 { return }\n", 10000),
		"nest":       strings.Repeat("for i := 0; i < s; i++ { s ^= i\n", 40) + strings.Repeat("}", 40),
		"chain":      "v0 := 0; " + declare + "for _, v := range x { " + chain + "v2000 = v }; s = v0",
	} {
		t.Run(name, func(t *testing.T) {
			verified(t, frontendtest.Func(t, "\n//weft:kernel\nfunc f(x []int) (s int) {"+body+"\nreturn }"))
		})
	}
}
