package threads_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// Each kernel must agree with the interpreter on any number of threads, and be
// shared out in the way that its remark says.
var kernels = []struct{ name, inputs, remark, source string }{
	{"float sum", "", "runs on threads", `(x []float32) (s float32) {
		//weft:parallel
		for _, v := range x { s += v }; return }`},
	{"sum of long iterations", "a[n*m]", "runs on threads", `(a []float64, n, m int) (s float64) {
		//weft:parallel
		for i := range n { t := 0.0; for j := range m { if t += a[i*m+j]; t > 5 { panic("large") } }; s += t }; return }`},
	{"float scan", "", "in two passes", `(x, out []float32) (s float32) {
		//weft:parallel
		for i, v := range x { s += v; out[i] = s }; return }`},
	{"integer scan", "", "in two passes", `(x, out []int32) (s int32) {
		for i, v := range x { out[i] = s; s += v }; return }`},
	{"histogram", "x[n]; bins[256]", "a copy of its own", `(x []uint8, bins []int32) {
		for _, v := range x { bins[v]++ } }`},
	{"few updates of a large array", "x[n]; bins[50000]", "atomic updates", `(x []uint32, bins []int64) {
		//weft:parallel
		for _, v := range x {
			for k := range uint32(200) { v = v*v>>7 + k }
			bins[v%7*7001] += int64(v)
		} }`},
	{"two ways to update one array", "x[n]; cells[256]", "another operator", `(x []uint8, cells []struct{ sum, most int32 }) {
		//weft:parallel
		for i, v := range x { cells[v].sum++; cells[v].most = max(cells[v].most, int32(i)) } }`},
}

func TestKernels(t *testing.T) {
	for _, c := range kernels {
		t.Run(c.name, func(t *testing.T) {
			k := difftest.FromSource(t, "package p\n//test:inputs "+c.inputs+"\n//weft:kernel\nfunc f"+c.source)[0]
			difftest.Test(t, k)
			f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2})
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(f.Remarks, func(r ir.Remark) bool { return strings.Contains(r.Text, c.remark) }) {
				t.Errorf("want %q among %v", c.remark, f.Remarks)
			}
		})
	}
}

// A call is metered only if its length cannot be known beforehand.
func TestWhichLoopsHaveAKnownLength(t *testing.T) {
	for source, want := range map[string]bool{
		`(x []uint8) (n int) { for i := 0; i < len(x); n++ { i += int(x[i]) + 1 }; return }`:                   true,
		`(x []uint8) (n int) { for len(x) > 2 { if n++; x[0] > 9 { x = x[2:] } else { x = x[1:] } }; return }`: true,
		`(s string) (n int) { for range s { n++ }; return }`:                                                   true,
		`(x []uint8) (n int) { for i := 0; i < len(x); n++ { i += int(x[i]) }; return }`:                       false,
		`(x []int8) (n int) { for i := 0; i < len(x); n++ { if x[i] > 0 { i += 2 } else { i-- } }; return }`:   false,
		`(k int) (n int) { for ; k > 1; n++ { if k%2 == 0 { k /= 2 } else { k = 3*k + 1 } }; return }`:         false,
	} {
		k := difftest.FromSource(t, "package p\n//weft:kernel\nfunc f"+source)[0]
		f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2})
		if err != nil {
			t.Fatal(err)
		}
		if known := !f.Body.Contains(func(op *ir.Op) bool { return op.Code == ir.Spend }); known != want {
			t.Errorf("known: got %v for %s", known, source)
		}
	}
}

func TestAnIterationPaysForItsBody(t *testing.T) {
	spent := func(body string) int64 {
		k := difftest.FromSource(t, "package p\n//weft:kernel\nfunc f(x float64) float64 { for x > 1 { "+body+" }; return x }")[0]
		f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2})
		if err != nil {
			t.Fatal(err)
		}
		work, _ := f.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Spend })[0].Args[0].Int()
		return work
	}
	if one, many := spent("x /= 3"), spent(strings.Repeat("x /= 3; ", 20)); many < 10*one {
		t.Errorf("one division costs %d, and twenty %d", one, many)
	}
}
