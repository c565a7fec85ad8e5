package mathlib_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/mathlib"
	"github.com/weft-go/weft/internal/mathlib/precise"
)

var samples = flag.Int("samples", 600, "arguments to try of each function and format")

type float interface{ float32 | float64 }

// A format is a float type, with the error that the manual allows it in ULP.
type format struct {
	t           ir.Type
	bits, least int // significant bits, and the exponent of the least subnormal
	allowed     float64
}

func formatOf[T float]() format {
	if unsafe.Sizeof(T(0)) == 4 {
		return format{ir.F32, 24, -149, 2}
	}
	return format{ir.F64, 53, -1074, 1}
}

// ulp returns the exponent of the last place of numbers below 2**exponent.
func (f format) ulp(exponent int) int { return max(exponent-f.bits, f.least) }

// mapped is the call record of a loop that applies a function to slices.
type mapped[T float] struct{ out, x, y []T }

// mapper compiles that loop.
func mapper[T float](t testing.TB, fn function, backend engine.Backend) func(out, x, y []T) {
	elem := formatOf[T]().t
	f, size := ir.NewFunc(fn.name), int64(elem.Size())
	f.RecordSize = int64(unsafe.Sizeof(mapped[T]{}))
	b := ir.NewBuilder(f)
	var arrays [3]*ir.Value
	for i := range arrays {
		arrays[i] = b.Param(ir.Ptr, int64(24*i))
		arrays[i].Def.Buffer = f.NewBuffer(ir.Buffer{ElemSize: size, Offset: int64(24 * i)})
	}
	b.Each(b.Int(0), b.Param(ir.I64, 8), func(i *ir.Value) {
		at := b.Mul(i, b.Int(size))
		call := b.Value(ir.Math, elem, []*ir.Value{b.Load(elem, arrays[1], at), b.Load(elem, arrays[2], at)}[:fn.arity()]...)
		call.Def.Name = fn.name
		b.Store(arrays[0], at, call)
	})
	b.Yield()
	kernel, err := engine.New(f, backend, compile.Options{Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	record := new(mapped[T])
	return func(out, x, y []T) {
		*record = mapped[T]{out, x, y}
		if err := kernel.Run(unsafe.Pointer(record)); err != nil {
			t.Error(err)
		}
	}
}

// landmarks are the special cases, and arguments that are known to be hard.
var landmarks = []float64{
	0, 1, 2, 3, 0.5, 10, math.Inf(1), math.NaN(), math.MaxFloat64, math.MaxFloat32,
	0x1p-1074, 0x1p-1022, 0x1p-149, 0x1p-126, 1 - 0x1p-53, 1 - 0x1p-24, 1 + 0x1p-52, 1 + 0x1p-23,
	0.5 - 0x1p-54, 0.5 - 0x1p-25, 2.5, 0x1p52 + 1, 0x1p23 + 1,
	math.Pi, math.Pi / 2, 45.553093477052, 6381956970095103 * 0x1p797, 16367173 * 0x1p72, // near multiples of π/2
	88.72283, 88.72284, 89.4159, 103.97, 709.78271289338397, 709.7827128933841, 710.4758600739439, 745.13, 128, 1024,
}

func arguments[T float](fn function) (x, y []T) {
	var edge []T
	for _, v := range landmarks {
		edge = append(edge, T(v), -T(v))
	}
	for _, a := range edge {
		for _, b := range edge[:max(1, (fn.arity()-1)*28)] {
			x, y = append(x, a), append(y, b)
		}
	}
	r, elem := rand.New(rand.NewPCG(1, 2)), formatOf[T]().t
	for i := range *samples {
		draw := func() T { return T(elem.ToFloat(r.Uint64())) }
		if k := 2 * (i % (len(fn.ranges)/2 + 1)); k < len(fn.ranges) {
			draw = func() T { return T(fn.ranges[k] + (fn.ranges[k+1]-fn.ranges[k])*r.Float64()) }
		}
		a, b := draw(), T(1)
		if fn.arity() == 2 {
			b = draw()
		}
		if fn.name == "Pow" && i%3 != 0 { // a result anywhere in the range, where errors are greatest
			b = T((2*r.Float64() - 1) * float64(formatOf[T]().least) / math.Log2(math.Abs(float64(a))))
		}
		if fn.name == "Pow" && i%4 == 0 { // the same for the exponents that are multiplied out
			b = T(r.IntN(33) - 16)
			a = T(math.Copysign(math.Exp2((2.1*r.Float64()-1.05)*float64(formatOf[T]().least)/max(1, math.Abs(float64(b)))), r.NormFloat64()))
		}
		if fn.name == "Atan2" && i%5 == 0 { // a result that is subnormal, or nearly
			a = T(math.Ldexp(float64(b)*r.Float64(), formatOf[T]().least+r.IntN(80)))
		}
		if slices.Contains([]string{"Sin", "Cos", "Tan"}, fn.name) && i%5 == 0 { // where the reduction cancels most
			a = T(math.Round(math.Exp2(34*r.Float64())) * math.Pi / 2)
		}
		x, y = append(x, a), append(y, b)
	}
	return x, y
}

// errorOf returns how far got is from the true result, in ULP.
func errorOf[T float](fn function, x, y, got T, want float64) float64 {
	a, b, have := float64(x), float64(y), float64(got)
	regular := func(v float64) bool { return v != 0 && !math.IsInf(v, 0) && !math.IsNaN(v) }
	// Near the ends of the range, package math may overflow or underflow too soon.
	if fn.exact != nil && regular(a) && (regular(b) || fn.arity() == 1) && (regular(want) || regular(have) && !math.IsNaN(want)) {
		exact := fn.exact(precise.Of(a), precise.Of(b))
		if want = exact.Float64(); !math.IsInf(have, 0) && !math.IsNaN(have) && math.Signbit(have) == math.Signbit(want) {
			return precise.Of(have).Sub(exact).Abs().Scale(-formatOf[T]().ulp(exact.Exponent())).Float64()
		}
	}
	if same(have, float64(T(want))) {
		return 0
	}
	return math.Inf(1)
}

func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func report(t *testing.T, f format, worst float64, at any) {
	t.Logf("%.3f ULP at %v", worst, at)
	if worst >= f.allowed {
		t.Errorf("that is not within %v", f.allowed)
	}
}

func testAccuracy[T float](t *testing.T, fn function) {
	x, y := arguments[T](fn)
	got, fromGo := make([]T, len(x)), make([]float64, 1)
	mapper[T](t, fn, engine.Interpreter(compile.Meaning))(got, x, y)
	worst, at := 0.0, 0
	for i := range x {
		inGo[float64](fn)(fromGo, []float64{float64(x[i])}, []float64{float64(y[i])})
		if e := errorOf(fn, x[i], y[i], got[i], fromGo[0]); e > worst {
			worst, at = e, i
		}
	}
	report(t, formatOf[T](), worst, []T{x[at], y[at]}[:fn.arity()])
}

func TestAccuracy(t *testing.T) {
	for _, fn := range functions {
		t.Run(fn.name+"/f32", func(t *testing.T) { testAccuracy[float32](t, fn) })
		t.Run(fn.name+"/f64", func(t *testing.T) { testAccuracy[float64](t, fn) })
	}
}

func TestUnknownFunction(t *testing.T) {
	err := mathlib.Inline(ir.MustParse("func \"f\" #0 {\n%y:f32 = math 1:f32 \"Gamma\"\n}\n"))
	if err == nil || !strings.Contains(err.Error(), "Gamma.f32") {
		t.Errorf("got %v", err)
	}
}
