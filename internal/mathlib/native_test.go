package mathlib_test

// This file runs the library through the CPU back end.

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/machine"
)

var stride = flag.Int("stride", 100_003, "TestSweep tries every stride'th float32; 1 is all")

// oneCore returns the CPU back end, without threads.
func oneCore(t testing.TB) engine.Backend {
	m, err := machine.Host()
	if err != nil {
		t.Skip(err)
	}
	m.Threads = 1
	return engine.CPU(m)
}

func testSameBits[T float](t *testing.T, fn function) {
	x, y := arguments[T](fn)
	got, want := make([]T, len(x)), make([]T, len(x))
	mapper[T](t, fn, oneCore(t))(got, x, y)
	mapper[T](t, fn, engine.Interpreter(compile.Meaning))(want, x, y)
	for i := range x {
		if !same(float64(got[i]), float64(want[i])) {
			t.Fatalf("%s(%v, %v) = %v, want %v", fn.name, x[i], y[i], got[i], want[i])
		}
	}
}

func TestSameBits(t *testing.T) {
	for _, fn := range functions {
		t.Run(fn.name+"/f32", func(t *testing.T) { testSameBits[float32](t, fn) })
		t.Run(fn.name+"/f64", func(t *testing.T) { testSameBits[float64](t, fn) })
	}
}

// TestSweep compares float32 functions of one argument with package math's float64 ones.
func TestSweep(t *testing.T) {
	for _, fn := range functions {
		if reference, ok := fn.goFunc.(func(float64) float64); ok {
			t.Run(fn.name, func(t *testing.T) { sweep(t, mapper[float32](t, fn, oneCore(t)), reference) })
		}
	}
}

func sweep(t *testing.T, apply func(out, x, y []float32), reference func(float64) float64) {
	x, got := make([]float32, 4096), make([]float32, 4096)
	format, worst, at := formatOf[float32](), 0.0, float32(0)
	for bits := uint64(0); bits < 1<<32; {
		for i := range x {
			x[i], bits = math.Float32frombits(uint32(bits)), bits+uint64(*stride)
		}
		apply(got, x, x)
		for i, v := range x {
			want := reference(float64(v))
			if same(float64(got[i]), float64(float32(want))) {
				continue
			}
			_, exponent := math.Frexp(want)
			e := math.Ldexp(math.Abs(float64(got[i])-want), -format.ulp(exponent))
			if math.IsNaN(e) || math.Signbit(want) != math.Signbit(float64(got[i])) {
				e = math.Inf(1)
			}
			if e > worst {
				worst, at = e, v
			}
		}
	}
	report(t, format, max(worst, 0.5), at)
}

func benchmark[T float](b *testing.B, fn function) {
	r, lo, hi := rand.New(rand.NewPCG(1, 2)), fn.ranges[0], fn.ranges[1]
	out, x, y := make([]T, 1024), make([]T, 1024), make([]T, 1024)
	for i := range x {
		x[i], y[i] = T(lo+(hi-lo)*r.Float64()), T(lo+(hi-lo)*r.Float64())
	}
	for name, apply := range map[string]func(out, x, y []T){"weft": mapper[T](b, fn, oneCore(b)), "go": inGo[T](fn)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				apply(out, x, y)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(x)), "ns/element")
		})
	}
}

func BenchmarkFunctions(b *testing.B) {
	for _, fn := range functions {
		b.Run(fn.name+"/f32", func(b *testing.B) { benchmark[float32](b, fn) })
		b.Run(fn.name+"/f64", func(b *testing.B) { benchmark[float64](b, fn) })
	}
}
