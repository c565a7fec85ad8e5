package vector_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// Each kernel must agree with the interpreter, and must use the operations
// listed, so that a lost optimisation fails too. A minus marks those it must not use.
var kernels = []struct{ name, inputs, uses, source string }{
	{"bytes by signed bytes", "", "dot", `(a, b []uint8) (s int32) {
		for i := range a { s += int32(a[i]) * int32(int8(b[i])) }; return }`},
	{"bytes by bytes", "", "dot", `(a, b []uint8) (s, t int) {
		for i := range a { s += int(a[i]) * int(b[i]); t += int(a[i]) }; return }`},
	{"signed bytes", "", "dot", `(a, b []int8) (s int32, t int64) {
		for i := range a { s += int32(a[i]) * int32(b[i]); t += int64(b[i]) }; return }`},
	{"words", "", "dot", `(a, b []int16) (s int32) {
		for i := range a { s += int32(a[i]) * int32(b[i]) }; return }`},
	{"words into 64 bits", "", "dot", `(a, b []int16) (s int64) {
		for i := range a { s += int64(a[i]) * int64(b[i]) }; return }`},
	{"a product that wraps", "", "dot", `(a, b []uint8) (s int32) {
		for i := range a { s += int32(int16(a[i]) * int16(b[i])) }; return }`},
	{"absolute differences", "", "sumbytes", `(a, b []uint8) (s int32) {
		for i := range a { d := int32(a[i]) - int32(b[i]); s += max(d, -d) }; return }`},
	{"search", "", "any", `(a, b []float64) int {
		for i := range a { if a[i] != b[i] || a[i] > 99 { return i } }; return -1 }`},
	{"search through an index", "at[n] < 2*n; a[n]", "gather", `(a []int32, at []int32) int {
		for i, j := range at { if a[j]&63 == 0 { return i } }; return -1 }`},
	{"parallel search that copies each row", "rows[n]; m < 4", "", `(rows [][4]int8, m int) bool {
		//weft:parallel
		for _, row := range rows { if row[m] == 7 { return true } }; return false }`},
	{"pixels", "rgb[3*n]; out[3*n]", "shuffle -gather -scatter", `(rgb, out []uint8, n int) {
		for i := range n { out[3*i], out[3*i+1], out[3*i+2] = rgb[3*i+2], rgb[3*i]+1, rgb[3*i+1] } }`},
	{"all channels but one", "pix[4*n]", "shuffle -scatter", `(pix []uint8, n int) {
		for i := range n { for c := range 3 { pix[4*i+c] += pix[4*i+3] } } }`},
	{"rows updated in place", "a[n*m]; b[n*m]; x[m]", "", `(a, b, x []int32, n, m int) {
		for i := range n { for j := range m { a[i*m+j] += x[j] * int32(i); b[i*m+j] ^= x[j] } } }`},
	{"indices read again", "at[n] < m; x[m]; out[n]", "insert -gather", `(at, x, out []int32) {
		for i, j := range at { out[i] = x[j] * x[j] * x[j] * x[j] * (x[j] + int32(i)) } }`},
	{"argmin by index", "", "shuffle", `(x []float32) (at int) {
		for i, v := range x { if v < x[at] { at = i } }; return }`},
	{"filter", "", "compress", `(in, out []int32) (k int) {
		//weft:parallel
		for _, v := range in { if v&3 == 1 { out[k] = v; k++ } }; return }`},
	{"an early exit in an inner loop", "", "any -gather", `(x []uint32, steps []int32) {
		for i, v := range x { var n int32; for v > 1 && n < 99 { v = v/2 + v&1*v; n++ }; steps[i] = n } }`},
	{"a local array in each lane", "", "gather", `(x, out []int32) {
		for i, v := range x {
			var t [40]int32
			for k := range 40 { t[k] = v*v*int32(k) ^ v>>3 }
			out[i] = t[v&31]
		} }`},
	{"updates of adjacent cells", "at[n] < 5; w[n]; h[40]", "shuffle", `(at []int32, w, h []int32) {
		//weft:parallel
		for i, j := range at { for k := range int32(8) { h[int(j)*8+int(k)] += (w[i]*w[i] + k) * (w[i] ^ k) * w[i] } } }`},
}

func TestKernels(t *testing.T) {
	for _, c := range kernels {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			k := difftest.FromSource(t, "package p\n//test:inputs "+c.inputs+"\n//weft:kernel\nfunc f"+c.source)[0]
			difftest.Test(t, k)
			f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX512})
			if err != nil {
				t.Fatal(err)
			}
			for _, word := range strings.Fields(c.uses) {
				name, unwanted := strings.CutPrefix(word, "-")
				if uses(f, name) == unwanted {
					t.Errorf("want %s in\n%s", word, f.Listing())
				}
			}
		})
	}
}

func uses(f *ir.Func, name string) bool {
	for op := range f.Body.All() {
		if op.Code.String() == name {
			return true
		}
	}
	return slices.ContainsFunc(f.Tasks, func(task *ir.Func) bool { return uses(task, name) })
}

func TestRowsShareTheirLanes(t *testing.T) {
	k := difftest.FromSource(t, `package p
//weft:kernel
func f(a []int32, w, h, stride int) (s int32) {
	for y := range h { for x := range w { s ^= a[y*stride+x] } }; return }`)[0]
	f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2})
	if err != nil {
		t.Fatal(err)
	}
	carriesLanes := func(op *ir.Op) bool {
		return op.Name == "y" && slices.ContainsFunc(ir.Types(op.Results), ir.Type.IsVector)
	}
	if !slices.ContainsFunc(append(f.Tasks, f), func(part *ir.Func) bool { return part.Body.Contains(carriesLanes) }) {
		t.Errorf("each row is folded by itself in\n%s", f.Listing())
	}
}
