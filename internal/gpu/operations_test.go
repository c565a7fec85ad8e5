package gpu_test

import (
	"math"
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

var scalars = []ir.Type{ir.Bool, ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64}

// edges returns the values of type t at which operations tend to differ.
func edges(t ir.Type) (values []uint64) {
	if t.IsFloat() {
		for _, x := range []float64{0, 1, 0.5, 1.5, 2.5, 1.0 / 3, 200, 300.7, 70000, 3e9, 5e9, 1e19, 2e19, 1e-42, 1e-310, 3e38, math.Inf(1)} {
			values = append(values, t.FromFloat(x), t.FromFloat(-x))
		}
		return append(values, t.FromFloat(math.NaN()))
	}
	least, greatest := t.Limits()
	for _, n := range []int64{0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 257, 1<<32 + 1, 1<<24 + 1, 1<<53 + 1<<29 + 1, 0x0123456789abcdef} {
		values = append(values, t.Normalize(uint64(n)), t.Normalize(uint64(-n)))
	}
	return append(values, least, greatest)
}

// everyOperation returns a kernel that applies, to each pair of operands, all
// arithmetic that takes type t. It also returns the operation behind each output.
func everyOperation(t ir.Type) (f *ir.Func, outputs []*ir.Op) {
	f = ir.NewFunc("operations")
	f.RecordSize = 48
	b := ir.NewBuilder(f)
	slice := func(name string, offset int64) *ir.Value {
		p := b.Param(ir.Ptr, offset)
		p.Def.Buffer = f.NewBuffer(ir.Buffer{Name: name, ElemSize: 8, Offset: offset})
		return p
	}
	operands, results := slice("operands", 0), slice("results", 24)
	pairs := b.WithInt(ir.Div, b.Param(ir.I64, 8), 2)
	b.Each(b.Int(0), pairs, func(i *ir.Value) {
		at := b.WithInt(ir.Mul, i, 16)
		x, y := b.Load(t, operands, at), b.Load(t, operands, b.WithInt(ir.Add, at, 8))
		for code := ir.Add; code.IsArithmetic(); code++ {
			for _, args := range [][]*ir.Value{{x}, {x, y}, {x, y, x}, {b.Eq(x, y), x, y}} {
				for _, result := range scalars {
					if code.Accepts(result, ir.Types(args)...) {
						op := b.Emit(code, []ir.Type{result}, args...)
						b.Store(results, b.WithInt(ir.Mul, b.Add(b.WithInt(ir.Mul, pairs, int64(len(outputs))), i), 8), op.Result())
						outputs = append(outputs, op)
					}
				}
			}
		}
	}).Flags = ir.Independent
	b.Yield()
	return f, outputs
}

// installed returns the devices whose drivers are here. In CI, all but CUDA must be.
func installed(t *testing.T) (configs []difftest.Config) {
	for _, name := range []string{"opencl", "opengl", "cuda"} {
		device, err := difftest.Named(name)
		if err != nil && name != "cuda" && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Log(err)
		}
		configs = append(configs, device...)
	}
	return configs
}

func TestOperationsMeanWhatTheIRSays(t *testing.T) {
	warps, configs := simulators()
	configs = slices.DeleteFunc(append(configs, installed(t)...), func(c difftest.Config) bool { return c.Options.Unoptimized })
	for _, typ := range scalars {
		f, outputs := everyOperation(typ)
		var operands []uint64
		for _, x := range slices.Compact(slices.Sorted(slices.Values(edges(typ)))) {
			for _, y := range slices.Compact(slices.Sorted(slices.Values(edges(typ)))) {
				operands = append(operands, x, y)
			}
		}
		pairs := len(operands) / 2
		want := runOperations(t, difftest.Config{Backend: engine.Interpreter(compile.Meaning)}, f, operands, pairs*len(outputs))
		for _, config := range configs {
			config.Options.Unoptimized = true
			wrong := map[*ir.Op]bool{}
			for i, got := range runOperations(t, config, f, operands, len(want)) {
				op := outputs[i/pairs]
				if result := op.Result().Type; got != want[i] && !wrong[op] && (!isNaN(result, got) || !isNaN(result, want[i])) {
					wrong[op] = true
					t.Errorf("%s: %v from %v to %v of %#x gives %#x, want %#x", config.Name, op.Code, typ, result, operands[i%pairs*2:][:2], got, want[i])
				}
			}
		}
	}
	assemble(t, warps)
}

func isNaN(t ir.Type, bits uint64) bool { return t.IsFloat() && math.IsNaN(t.ToFloat(bits)) }

var escaped any // what a call record points to must not be on a stack

func runOperations(t *testing.T, config difftest.Config, f *ir.Func, operands []uint64, results int) []uint64 {
	record := &struct{ operands, results []uint64 }{operands, make([]uint64, results)}
	escaped = record
	program, err := config.Backend(f, config.Options)
	if err == nil {
		err = program.Run(unsafe.Pointer(record))
	}
	if err != nil {
		t.Fatalf("%s: %v", config.Name, err)
	}
	return record.results
}
