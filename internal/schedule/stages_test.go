package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

const stageKernels = `
//weft:kernel
//test:inputs d[n]
func difference(d []int64, n int) {
	t := make([]int64, n)
	//weft:parallel
	for i := range n {
		t[i] = int64(i * i)
	}
	//weft:parallel
	for i := range n {
		if i > 0 {
			d[i] = t[i] - t[i-1]
		}
	}
}

//weft:kernel
//test:inputs a[13]
func relax(a []float64) {
	for t := range 7 {
		_ = t
		for i := 1; i < 12; i++ {
			a[i] = (a[i-1] + a[i] + a[i+1]) / 3
		}
	}
}

//weft:kernel
//test:inputs in[(w+2)*(h+2)*3]; out[w*h*3]; w == 198; h == 98
func blur(in, out []uint8, w, h int) {
	tmp := make([]uint8, (h+2)*w*3)
	for y := range h + 2 {
		for x := range w {
			for c := range 3 {
				i := (y*(w+2)+x)*3 + c
				tmp[(y*w+x)*3+c] = uint8((int(in[i]) + int(in[i+3]) + int(in[i+6])) / 3)
			}
		}
	}
	for y := range h {
		for x := range w {
			for c := range 3 {
				i := (y*w+x)*3 + c
				out[i] = uint8((int(tmp[i]) + int(tmp[i+w*3]) + int(tmp[i+2*w*3])) / 3)
			}
		}
	}
}

//weft:kernel
//test:inputs a[n+1]; b[n]; at[n] < n
func awkward(a, b []int32, at []int, n int) int32 {
	t, u := make([]int32, n+1), make([]int32, n)
	for i := range n + 1 {
		t[i] = a[i]
	}
	for i := range n {
		a[i] = t[i+1]
	}
	for i := range n {
		u[i] = int32(i)
	}
	for i := range n {
		b[i] = u[at[i]]
	}
	return 0
}

//weft:kernel
func totals(a, out []int) {
	sum := 0
	for i := range a {
		sum += a[i]
		out[i] = sum
	}
}

//weft:kernel
//test:inputs a[n]; b[n]; sizes(steps); steps < 4
func mirror(a, b []int32, n, steps int) {
	for step := range steps {
		for i := range n {
			b[i] = a[n-1-i] + int32(step)
		}
		for i := range n {
			a[i] = b[i]
		}
	}
}
`

func stageKernel(t *testing.T, name string) *difftest.Kernel {
	kernels := difftest.FromSource(t, stageKernels)
	return kernels[slices.IndexFunc(kernels, func(k *difftest.Kernel) bool { return k.IR.Name == name })]
}

// allocs spells the size of each of f's arrays, if that is a constant, with a star if it is zeroed.
func allocs(f *ir.Func) string {
	var parts []string
	for op := range f.Body.All() {
		if op.Code != ir.Alloc {
			continue
		}
		text := op.Buffer.Name
		if n, ok := op.Args[0].Int(); ok {
			text += fmt.Sprintf("[%d]", n)
		}
		if !op.Has(ir.Uninitialized) {
			text += "*"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestStageCommands(t *testing.T) {
	for _, c := range []struct{ kernel, commands, loops, allocs string }{
		{"difference", "d.fuse(t, i)", "i", "t"},
		{"difference", "t.inline()", "i i_side(i_border)", ""},
		{"difference", "d.split(i, 8); t.compute_at(d, i0)", "i0(i i1)", "t[72]"},
		{"difference", "t.store_at(d, i)", "i(i_2)", "t[16]"},
		{"relax", "a.skew(t, i, 1).tile(t, i, 4, 4)", "t0(i0(t1(i1)))", ""},
		{"relax", "a.wavefront(t, i, 2, 3)", "t_wave(t_tile!(t(i)))", ""},
		{"relax", "a.wavefront(t, i, 2, 3).vectorize(t_tile, 8)", "t_wave(t_tile!*(t(i)))", ""},
		{"blur", "out.tile(y, x, 32, 32).parallel(y0).vectorize(x1); tmp.compute_at(out, x0)", "y0!(x0(y(x(c)) y1(x1*(c))))", "tmp[3264]"},
		{"blur", "out.split(y, 16); tmp.compute_at(out, y1).store_at(out, y0)", "y0(y1(y(x(c)) x(c)))", "tmp"},
		{"blur", "out.shift(y, 2).fuse(tmp, y)", "y(x(c) x(c))", "tmp"},
		{"awkward", "u.inline(); t.parallel(i); a.split(i, 2)", "i! i0(i1) i", "t"},
	} {
		t.Run(c.commands, func(t *testing.T) {
			k := stageKernel(t, c.kernel)
			k.IR = withSchedule(k.IR, "cpu "+c.commands)
			f, err := compiled(k.IR, machine.AVX2)
			if err != nil {
				t.Fatal(err)
			}
			if loops, arrays := outline(f.Body), allocs(f); loops != c.loops || arrays != c.allocs {
				t.Errorf("got the loops %s and the arrays %q, want %s and %q", loops, arrays, c.loops, c.allocs)
			}
			configs := native(t)
			if c.kernel != "blur" { // which is too large for the interpreter
				configs = append(configs, difftest.Middle(machine.AVX2))
			}
			if err := difftest.Check(k, configs, k.Spec.Calls(k.Signature, inputs.Limits{Calls: 3, Volume: 300})); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestStageRefusals(t *testing.T) {
	for _, c := range []struct{ kernel, commands, want string }{
		{"difference", "d.fuse(t, i).parallel(i)", "t[i-1] may read what the previous iteration stored in t[i]"},
		{"difference", "d.shift(i, -1).fuse(t, i)", "that order would be lost"},
		{"difference", "t.fuse(d, i)", "fuse the later stage into the earlier"},
		{"difference", "d.inline()", "the caller may see d"},
		{"difference", "t.compute_at(d, j)", "stage d has no loop j; the only loop is i"},
		{"difference", "t.peel(i)", "nothing in loop i tests, clamps or wraps i"},
		{"relax", "a.tile(t, i, 4, 4)", "that order would be lost"},
		{"relax", "a.skew(i, t, 1)", "loop t is not within loop i"},
		{"relax", "a.time_tile(t, 4, 4)", "is not a loop with independent iterations"},
		{"blur", "out.fuse(tmp, y)", "tmp[i+w*3] may read what an earlier step stored in tmp[(y*w+x)*3+c]"},
		{"blur", "out.split(y, 8); tmp.compute_at(out, y0).store_at(out, y1)", "it is stored at loop y1, which is not around loop y0"},
		{"blur", "out.split(y, 8); tmp.compute_at(out, y1).store_at(out, y0); out.parallel(y1)", "hands the rows of tmp to the next"},
		{"awkward", "t.inline()", "t is computed from a[i] at line 56, which a[i] at line 59 may overwrite"},
		{"awkward", "t.compute_at(a, i)", "may overwrite before it is needed"},
		{"awkward", "u.compute_at(b, i)", "an iteration of loop i may read any part of u"},
		{"awkward", "u.compute_at(a, i)", "is read outside the body of loop i"},
		{"totals", "out.cache(a, i)", "the loops within i read nothing of a"},
		{"mirror", "a.time_tile(step, 2, 8)", "they may be over 8 iterations apart"},
	} {
		_, err := compiled(withSchedule(stageKernel(t, c.kernel).IR, "cpu "+c.commands), machine.AVX2)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v\nwant %s", c.commands, err, c.want)
		}
	}
}

func TestZeroingIsDroppedOnlyForFilledArrays(t *testing.T) {
	for fill, want := range map[string]string{
		"for y := range h { for x := range w { t[y*w+x] = a[x] } }":                      "t",
		"for x := range w { for y := range h { t[y*w+x] = a[x] } }":                      "t",
		"for i := range t { if a[0] > 0 { t[i] = 1; a[1]++ } else { t[i] = 2 } }":        "t",
		"for i := range t { if a[0] > 0 { t[i] = 1 } }":                                  "t*",
		"for i := range t { t[i] += a[0] }":                                              "t*",
		"for i := range t { if a[i] > 0 { break }; t[i] = 1 }":                           "t*",
		"for i := 1; i < len(t); i++ { t[i] = 1 }":                                       "t*",
		"for y := range h { for x := range w - 1 { t[y*w+x] = 1 } }":                     "t*",
		"for y := range h { for x := range w { for k := range a[0] { t[y*w+x] = k } } }": "t*",
		"if a[0] > 0 { for i := range t { t[i] = 1 } }":                                  "t*",
		"for range a[0] { for i := range t { t[i] = 1 }; a[1] += t[a[2]] }":              "t*",
	} {
		k := difftest.FromSource(t, "\n//weft:kernel\nfunc f(a []int32, w, h int) []int32 { t := make([]int32, w*h); "+fill+"; return t }")[0]
		if f, err := compiled(k.IR, machine.AVX2); err != nil || allocs(f) != want {
			t.Errorf("%s: got %s, %v; want %s", fill, allocs(f), err, want)
		}
	}
}
