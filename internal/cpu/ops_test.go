package cpu_test

// These tests run each operation, on each type and at each width, on every
// instruction set that this processor has, against the interpreter.

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

var (
	intTypes = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64}
	numbers  = slices.Concat(intTypes, []ir.Type{ir.F32, ir.F64})
	widths   = []int{1, 2, 4, 8, 16, 32, 64}
)

const (
	iterations = 141
	arrayBytes = 8 * 24 * iterations
)

// A loop is the body of "for i in 0..n" being built, over three inputs and an output.
type loop struct {
	*ir.Builder
	i      *ir.Value
	arrays []*ir.Value
}

func (l loop) at(t ir.Type, index *ir.Value) *ir.Value {
	return l.WithInt(ir.Mul, index, int64(t.Size()))
}
func (l loop) in(k int, t ir.Type) *ir.Value { return l.Load(t, l.arrays[k], l.at(t, l.i)) }
func (l loop) out(index, v *ir.Value)        { l.Store(l.arrays[3], l.at(v.Type, index), v) }

func special(r *rand.Rand, t ir.Type) uint64 {
	if t.IsFloat() {
		values := []float64{0, 1, 0.5, 2.5, 3.5, 200, 1 << 31, 1 << 32, 1 << 63, 1 << 64, 3e9, 1e-40, math.Inf(1), math.NaN(), r.Float64() * 100, math.Ldexp(r.Float64(), r.IntN(70))}
		return t.FromFloat(math.Copysign(values[r.IntN(len(values))], r.Float64()-0.5))
	}
	least, greatest := t.Limits()
	values := []uint64{0, 1, ^uint64(0), least, greatest, 1 << 31, uint64(t.Bits()), r.Uint64N(70), -r.Uint64N(70), r.Uint64(), r.Uint64() >> r.IntN(64)}
	return t.Normalize(values[r.IntN(len(values))])
}

var heap [][]byte

// check compares native code with the interpreter. The inputs hold numbers of type in, and the output of type out.
func check(t *testing.T, name string, in, out ir.Type, lanes int, body func(loop)) {
	t.Helper()
	f := ir.NewFunc(name)
	f.RecordSize = 4*24 + 8
	l := loop{Builder: ir.NewBuilder(f)}
	for k := range int64(4) {
		l.arrays = append(l.arrays, l.Param(ir.Ptr, 24*k))
		l.arrays[k].Def.Buffer = f.NewBuffer(ir.Buffer{Name: fmt.Sprint("a", k), ElemSize: 1, Offset: 24 * k})
	}
	op := l.Each(l.Int(0), l.Param(ir.I64, 96), func(i *ir.Value) { l.i = i; body(l) })
	op.Flags, op.Lanes = ir.Independent, lanes
	l.Yield()

	r := rand.New(rand.NewPCG(uint64(lanes), uint64(in)))
	record := struct {
		arrays [4][]byte
		n      int
	}{n: iterations}
	for k := range record.arrays[:3] {
		for j := 0; len(record.arrays[k]) < arrayBytes; j++ {
			bits := special(r, in)
			if j/64 == 1 && in.Size() == 8 { // a stretch that takes the paths for small numbers
				bits = ir.Eval(ir.Convert, in, ir.I64, uint64(r.IntN(999)), 0, 0)
			}
			record.arrays[k] = append(record.arrays[k], binary.LittleEndian.AppendUint64(nil, bits)[:in.Size()]...)
			if j == 2*iterations {
				record.arrays[k] = slices.Repeat(record.arrays[k], arrayBytes/len(record.arrays[k])+1)
			}
		}
	}
	run := func(backend engine.Backend) []byte {
		record.arrays[3] = make([]byte, arrayBytes)
		heap = record.arrays[:]
		k, err := engine.New(f, backend, compile.Options{Verify: true})
		if err == nil {
			err = k.Run(unsafe.Pointer(&record))
		}
		if err != nil {
			t.Fatalf("%s, %d lanes: %v", name, lanes, err)
		}
		return record.arrays[3]
	}
	want := run(engine.Interpreter(compile.Meaning))
	for _, m := range machines(t, in != ir.U8) {
		got := run(engine.CPU(m))
		for at := 0; at < arrayBytes && !slices.Equal(got, want); at += out.Size() {
			x, y := out.Read(unsafe.Pointer(&got[at])), out.Read(unsafe.Pointer(&want[at]))
			if x != y && (!out.IsFloat() || !math.IsNaN(out.ToFloat(x)) || !math.IsNaN(out.ToFloat(y))) {
				t.Errorf("%s, %d lanes, %s: element %d is %#x, want %#x", name, lanes, m.Name, at/out.Size(), x, y)
				break
			}
		}
	}
}

func machines(t *testing.T, fastGather bool) []machine.Machine {
	supported := machine.Supported()
	if len(supported) == 0 {
		t.Skip("no back end for this processor")
	}
	for i := range supported {
		supported[i].Threads, supported[i].FastGather = 1, fastGather
	}
	return supported
}

// arity returns how many operands of type t code takes, or 0 if it is not for that type.
func arity(code ir.Code, result, t ir.Type) int {
	for n := 1; n <= 3; n++ {
		if code.Accepts(result, slices.Repeat([]ir.Type{t}, n)...) {
			return n
		}
	}
	return 0
}

func TestArithmetic(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 4))
	for code := ir.Add; code <= ir.Le; code++ {
		for _, typ := range numbers {
			result := typ
			if code.IsComparison() {
				result = ir.Bool
			}
			n := arity(code, result, typ)
			lasts := []string{"varying", "uniform", "constant", "constant"}
			if n < 2 {
				lasts = lasts[:n]
			}
			for _, last := range lasts {
				for _, lanes := range []int{1, widths[1+r.IntN(3)], widths[4+r.IntN(3)]} {
					check(t, fmt.Sprint(code, " ", typ, " ", last), typ, result, lanes, func(l loop) {
						args := []*ir.Value{l.in(0, typ), l.in(1, typ), l.in(2, typ)}[:n]
						switch last {
						case "uniform":
							args[len(args)-1] = l.Load(typ, l.arrays[2], l.at(typ, l.Int(r.Int64N(50))))
						case "constant":
							args[len(args)-1] = l.Func.Const(typ, special(r, typ))
						}
						l.out(l.i, l.Value(code, result, args...))
					})
				}
			}
		}
	}
}

func TestConversionsAndMasks(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(5, 6))
	for _, from := range numbers {
		for _, to := range numbers {
			for _, lanes := range []int{1, widths[1+r.IntN(3)], widths[4+r.IntN(3)]} {
				check(t, fmt.Sprint(from, " to ", to), from, to, lanes, func(l loop) { l.out(l.i, l.Convert(to, l.in(0, from))) })
				check(t, fmt.Sprint(from, " masks ", to), from, to, lanes, func(l loop) {
					less := l.Lt(l.in(0, from), l.in(1, from))
					other := l.Lt(l.in(1, to), l.in(2, to))
					l.When(l.Or(less, other), func() { l.out(l.i, l.Select(less, l.in(2, to), l.in(0, to))) })
				})
			}
		}
	}
}

func TestSaturation(t *testing.T) {
	for _, typ := range []ir.Type{ir.U8, ir.I8, ir.U16, ir.I16} {
		least, greatest := typ.Limits()
		wide := func(l loop, code ir.Code) *ir.Value {
			return l.Apply(code, l.Convert(ir.I64, l.in(0, typ)), l.Convert(ir.I64, l.in(1, typ)))
		}
		for _, code := range []ir.Code{ir.Add, ir.Sub} {
			check(t, fmt.Sprint("clamped ", code, typ), typ, typ, 32, func(l loop) {
				l.out(l.i, l.Convert(typ, l.Min(l.Max(wide(l, code), l.Int(int64(least))), l.Int(int64(greatest)))))
			})
			check(t, fmt.Sprint("rounded half ", code, typ), typ, typ, 32, func(l loop) {
				l.out(l.i, l.Convert(typ, l.WithInt(ir.Shr, l.WithInt(ir.Add, wide(l, code), 1), 1)))
			})
		}
	}
}

func TestStridesAndGroups(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(7, 8))
	for _, typ := range []ir.Type{ir.U8, ir.I16, ir.F32, ir.U64} {
		for _, stride := range []int64{-3, -1, 2, 3, 4, 5, 8, 9, 16, 21} {
			for _, members := range []int64{1, max(stride, -stride), max(stride-1, 1)} {
				lanes := widths[1+r.IntN(6)]
				index := func(l loop, k int64) *ir.Value {
					return l.WithInt(ir.Add, l.WithInt(ir.Mul, l.i, stride), k+max(-stride, 0)*iterations)
				}
				name := fmt.Sprint(members, " of ", stride, " ", typ)
				check(t, "load "+name, typ, typ, lanes, func(l loop) {
					for k := range members {
						l.out(l.WithInt(ir.Add, l.i, k*iterations), l.Load(typ, l.arrays[0], l.at(typ, index(l, k))))
					}
				})
				check(t, "store "+name, typ, typ, lanes, func(l loop) {
					for k := range members {
						l.out(index(l, k), l.Load(typ, l.arrays[0], l.at(typ, l.WithInt(ir.Add, l.i, k))))
					}
				})
			}
		}
	}
}

func TestGathersAndScatters(t *testing.T) {
	for _, typ := range []ir.Type{ir.U8, ir.I16, ir.F32, ir.U64} {
		for _, index := range []ir.Type{ir.U8, ir.I32, ir.I64} {
			for _, lanes := range widths {
				check(t, fmt.Sprint(typ, " by ", index), index, typ, lanes, func(l loop) {
					from := l.Convert(ir.I64, l.WithInt(ir.And, l.in(1, index), 127))
					to := l.WithInt(ir.Xor, l.i, 5)
					l.out(to, l.Load(typ, l.arrays[0], l.at(typ, from)))
				})
			}
		}
	}
}

// More values are live than there are registers, of every class.
func TestSpills(t *testing.T) {
	for _, typ := range []ir.Type{ir.I32, ir.F64} {
		for _, lanes := range []int{1, 8, 64} {
			check(t, fmt.Sprint("spills of ", typ), ir.U8, typ, lanes, func(l loop) {
				var values, masks []*ir.Value
				for k := range int64(40) {
					values = append(values, l.Convert(typ, l.Load(ir.U8, l.arrays[0], l.WithInt(ir.Add, l.i, k))))
					masks = append(masks, l.Lt(values[k], values[k/2]))
				}
				sum := values[0]
				for k := range 80 {
					sum = l.Select(masks[k*7%40], l.Sub(values[k*11%40], sum), l.Add(sum, values[k*3%40]))
				}
				l.out(l.i, sum)
			})
		}
	}
}

// A selector may merge each of these into fewer instructions.
func TestCombinations(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(9, 10))
	for _, typ := range intTypes {
		for _, code := range []ir.Code{ir.Add, ir.Sub, ir.And, ir.Xor} {
			for kind := range combinationKinds {
				for _, lanes := range []int{1, widths[1+r.IntN(6)]} {
					check(t, fmt.Sprint(code, " ", typ, " of kind ", kind), typ, typ, lanes, func(l loop) {
						args := []*ir.Value{l.in(0, typ), combinations(r, l, l.in(1, typ), l.in(2, typ))[kind]}
						if r.IntN(3) == 0 {
							args[0] = widened(r, l, typ)
						}
						r.Shuffle(2, func(i, j int) { args[i], args[j] = args[j], args[i] })
						l.out(l.i, l.Apply(code, args...))
					})
				}
			}
		}
	}
}

// widened loads a number of half the size, with either sign, and extends it to a t.
func widened(r *rand.Rand, l loop, t ir.Type) *ir.Value {
	half := ir.IntType(max(t.Size()/2, 1), t.IsSigned() != (r.IntN(4) == 0))
	return l.Convert(t, l.Load(half, l.arrays[r.IntN(3)], l.at(half, l.i)))
}

const combinationKinds = 6

func combinations(r *rand.Rand, l loop, x, y *ir.Value) [combinationKinds]*ir.Value {
	t := x.Type
	return [...]*ir.Value{
		l.Mul(x, y),
		widened(r, l, t),
		l.Mul(widened(r, l, t), widened(r, l, t)),
		l.Mul(widened(r, l, t), l.Func.Const(t, special(r, t))),
		l.WithInt(ir.Shl, x, r.Int64N(int64(t.Bits()))),
		l.Select(l.Eq(l.WithInt(ir.And, x, -1<<r.IntN(t.Bits())), l.Func.Zero(t)), x, y),
	}
}
