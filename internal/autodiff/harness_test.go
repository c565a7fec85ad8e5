package autodiff_test

// This file checks a kernel's derivatives against each other, against finite
// differences, and across back ends.

import (
	"fmt"
	"go/types"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/frontend"
)

var oracle = difftest.Config{Name: "oracle", Backend: engine.Interpreter(compile.Meaning), Options: compile.Options{Verify: true}}

// A subject is a kernel whose ints are n and whose slices have n³ elements, or
// n rows of n if they are slices of slices.
type subject struct {
	*frontend.Instance
	record   reflect.Type
	n        int
	scatters bool // so that its adjoints may be summed in any order
}

func newSubject(instance *frontend.Instance, n int) *subject {
	var fields []reflect.StructField
	for i, field := range instance.Fields {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflected(field.Type)})
	}
	return &subject{instance, reflect.StructOf(fields), n, slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Type == reflect.TypeFor[[]int]() })}
}

func reflected(t types.Type) reflect.Type {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return reflect.SliceOf(reflected(t.Elem()))
	case *types.Pointer:
		return reflect.PointerTo(reflected(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), reflected(t.Elem()))
	case *types.Struct:
		var fields []reflect.StructField
		for i := range t.NumFields() {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: reflected(t.Field(i).Type())})
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeOf(map[string]any{
		"int": 0, "int32": int32(0), "bool": false, "float32": float32(0), "float64": 0.0, "complex128": [2]float64{},
	}[t.Underlying().String()])
}

// fill makes random arguments, and returns their floats.
func (s *subject) fill(v reflect.Value, r *rand.Rand, depth int) (floats []reflect.Value) {
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		v.SetFloat(0.1 + 0.8*r.Float64())
		return []reflect.Value{v}
	case reflect.Int, reflect.Int32:
		v.SetInt(int64([]int{s.n, r.IntN(s.n)}[min(depth, 1)]))
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return s.fill(v.Elem(), r, depth)
	case reflect.Slice:
		n := s.n * s.n * s.n
		if depth > 0 || v.Type().Elem().Kind() == reflect.Slice {
			n = s.n
		}
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			floats = append(floats, s.fill(v.Index(i), r, depth+1)...)
		}
	default:
		for i := range v.NumField() {
			floats = append(floats, s.fill(v.Field(i), r, depth)...)
		}
	}
	return floats
}

// A call has four records, each with the same random contents for a given seed.
type call struct {
	records         reflect.Value
	inputs, outputs [4][]reflect.Value // the floats that take part
	all             []reflect.Value    // of the first record
}

func (s *subject) newCall() *call {
	c := &call{records: reflect.New(reflect.ArrayOf(4, s.record))}
	for k := range 4 {
		r := rand.New(rand.NewPCG(uint64(k), uint64(s.n)))
		for i, field := range s.Fields {
			floats := s.fill(c.records.Elem().Index(k).Field(i), r, 0)
			if k == 0 {
				c.all = append(c.all, floats...)
			}
			if field.Shadowed && field.Kind != frontend.Result {
				c.inputs[k] = append(c.inputs[k], floats...)
			}
			if field.Shadowed && (field.Kind == frontend.Result || !frontend.IsPlain(field.Type)) {
				c.outputs[k] = append(c.outputs[k], floats...)
			}
		}
	}
	return c
}

func read(floats []reflect.Value) (xs []float64) {
	for _, v := range floats {
		xs = append(xs, v.Float())
	}
	return xs
}

// write sets floats to xs, or to zero.
func write(floats []reflect.Value, xs []float64) {
	for i, v := range floats {
		if v.SetFloat(0); xs != nil {
			v.SetFloat(xs[i])
		}
	}
}

func dot(xs, ys []float64) (total float64) {
	for i, x := range xs {
		total += x * ys[i]
	}
	return total
}

// combine returns a*xs + b*ys.
func combine(a float64, xs []float64, b float64, ys []float64) (zs []float64) {
	for i, x := range xs {
		zs = append(zs, a*x+b*ys[i])
	}
	return zs
}

// A program runs a function at a point, after prepare has set the shadows.
type program func(at []float64, prepare func(*call)) *call

func (s *subject) compile(t *testing.T, config difftest.Config, kinds ...compile.Derivative) program {
	t.Helper()
	f, err := s.Func, error(nil)
	for _, kind := range kinds {
		f, err = compile.Derive(f, kind, config.Options)
	}
	if err != nil {
		t.Fatal(err)
	}
	kernel, err := engine.New(f, config.Backend, config.Options)
	if err != nil {
		t.Fatalf("%s on %s: %v", f.Name, config.Name, err)
	}
	return func(at []float64, prepare func(*call)) *call {
		c := s.newCall()
		for k := 1; k < 4; k++ {
			write(slices.Concat(c.inputs[k], c.outputs[k]), nil)
		}
		write(c.inputs[0], at)
		prepare(c)
		if err := kernel.Run(c.records.UnsafePointer()); err != nil {
			t.Fatalf("%s on %s: %v", f.Name, config.Name, err)
		}
		return c
	}
}

func expectNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	scale := math.Sqrt(dot(want, want)/float64(len(want))) + 1e-3
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*(scale+math.Abs(want[i]))) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func (s *subject) check(t *testing.T, configs []difftest.Config) {
	t.Helper()
	sample := s.newCall()
	x, direction, seed := read(sample.inputs[0]), read(sample.inputs[1]), read(sample.outputs[2])
	step, rounding, truncation := 1e-7, 1e-10, 1e-5
	if slices.ContainsFunc(sample.all, func(v reflect.Value) bool { return v.Kind() == reflect.Float32 }) {
		step, rounding, truncation = 1e-3, 1e-4, 2e-2
	}
	difference := func(f func(at []float64) []float64) []float64 {
		return combine(0.5/step, f(combine(1, x, step, direction)), -0.5/step, f(combine(1, x, -step, direction)))
	}
	nothing, forward := func(*call) {}, func(c *call) { write(c.inputs[1], direction) }
	backward := func(c *call) { write(c.outputs[1], seed) }
	both := func(c *call) { backward(c); write(c.inputs[2], direction) }

	value, grad := s.compile(t, oracle), s.compile(t, oracle, compile.Grad)
	final := read(value(x, nothing).all)
	tangents := read(s.compile(t, oracle, compile.Tangent)(x, forward).outputs[1])
	adjoints := read(grad(x, backward).inputs[1])
	expectNear(t, "tangents against differences", tangents, difference(func(at []float64) []float64 { return read(value(at, nothing).outputs[0]) }), truncation)
	expectNear(t, "reverse against forward", []float64{dot(adjoints, direction)}, []float64{dot(tangents, seed)}, rounding)
	expectNear(t, "Hessian against differences", read(s.compile(t, oracle, compile.Hessian)(x, both).inputs[3]),
		difference(func(at []float64) []float64 { return read(grad(at, backward).inputs[1]) }), 10*truncation)

	for _, config := range append([]difftest.Config{oracle}, configs...) {
		c := s.compile(t, config, compile.Grad)(x, backward)
		expectNear(t, "adjoints on "+config.Name, read(c.inputs[1]), adjoints, rounding)
		if !s.scatters {
			expectNear(t, "bits of adjoints on "+config.Name, read(c.inputs[1]), adjoints, 0)
		}
		expectNear(t, "values of Grad on "+config.Name, read(c.all), final, rounding)
		c = s.compile(t, config, compile.Tangent)(x, forward)
		expectNear(t, "tangents on "+config.Name, read(c.outputs[1]), tangents, rounding)
		expectNear(t, "values of Tangent on "+config.Name, read(c.all), final, rounding)
	}
}
