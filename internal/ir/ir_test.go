package ir_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

const findText = `func "find" #40 @"find it.go":3:1 {
	buffer "x" slice 4 #0
	directive "schedule" "cpu x.unroll(i)" @2:17
	%x:ptr = param $0
	%n:i64 = param #8
	%at:i64 = scope ^0 {
		for 0:i64, 5:i64 "i" @4:2 (%i:i64) {
			bounds %i, %n @5:7
			%0:i64 = mul %i, 4:i64
			%1:f32 = load %x, %0 "x[i]"
			%2:bool = lt %1, -1e+20:f32
			if %2 {
				break %i ^0
			} {
			}
		}
		yield -1:i64
	}
	result %at #24
}
`

func TestTextRoundTrips(t *testing.T) {
	f := ir.MustParse(findText)
	if got := f.String(); got != findText {
		t.Errorf("printed:\n%s", got)
	}
	if got := f.Clone().String(); got != findText {
		t.Errorf("clone printed:\n%s", got)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ old, broken, want string }{
		{"mul %i, 4:i64", "mul %i, 4:i32", "do not fit"},
		{"result %at", "result %i", "not in scope"},
		{"break %i ^0", "break ^0", "do not fit"},
		{"break %i ^0", "break %i ^7", "do not fit"},
		{"bounds %i", "bounce %i", `line 8: unknown operation "bounce"`},
		{"param $0", "param $1", "no buffer $1"},
		{"5:i64", "300:u8", "not a constant of type u8"},
		{"result %at #24", "result %at #24\nguard 1:bool", "after an effect"},
	} {
		_, err := ir.Parse(strings.Replace(findText, c.old, c.broken, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.broken, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(findText)
	f.Fuzz(func(t *testing.T, text string) {
		if fn, err := ir.Parse(text); err == nil {
			if again := ir.MustParse(fn.String()); again.Listing() != fn.Listing() {
				t.Errorf("%s\nreads back as\n%s", fn, again)
			}
		}
	})
}

type call struct {
	x      []float32
	at     int
	sum    float32
	_      float32
	prefix []float32
}

var heap *call // what the interpreter addresses must not be on a stack

func interpret(text string, c *call) error {
	heap = c
	return ir.Interpret(ir.MustParse(text), unsafe.Pointer(c))
}

func TestInterpretBreakAndFault(t *testing.T) {
	c := &call{x: []float32{1, 2, -1e30}}
	if err := interpret(findText, c); err != nil || c.at != 2 {
		t.Errorf("got %d, %v; want 2", c.at, err)
	}
	err := interpret(findText, &call{x: []float32{1}})
	const want = "runtime error: index out of range [1] with length 1 at find it.go:5"
	if fault := new(ir.Fault); !errors.As(err, &fault) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func randomFloats(n int) []float32 {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	x := make([]float32, n)
	for i := range x {
		x[i] = r.Float32() - 0.3
	}
	return x
}

func treeSum(x []float32) float32 {
	if len(x) > 1024 {
		half := 1024
		for 2*half < len(x) {
			half *= 2
		}
		return treeSum(x[:half]) + treeSum(x[half:])
	}
	var lanes [32]float32
	for i, v := range x {
		lanes[i%32] += v
	}
	for half := 16; half > 0; half /= 2 {
		for l := range half {
			lanes[l] += lanes[l+half]
		}
	}
	return lanes[0]
}

func sklansky(x []float32) {
	if half := len(x) / 2; half > 0 {
		sklansky(x[:half])
		sklansky(x[half:])
		for i := range half {
			x[half+i] = x[half-1] + x[half+i]
		}
	}
}

func TestFixedShapes(t *testing.T) {
	const text = `func "shapes" #64 {
		%x:ptr = param
		%n:i64 = param #8
		%out:ptr = param #40
		%sum:f32 = reduce 0:i64, %n, -0:f32 (%i:i64, %s:f32) {
			%o:i64 = mul %i, 4:i64
			%v:f32 = load %x, %o
			%t:f32 = add %s, %v
			yield %t
		} (%a:f32, %b:f32) {
			%c:f32 = add %a, %b
			yield %c
		}
		%last:f32 = scan 0:i64, %n, -0:f32, 3:f32 (%i:i64, %before:f32, %after:f32) {
			%o:i64 = mul %i, 4:i64
			store %out, %o, %after
		} (%a:f32, %b:f32) {
			%c:f32 = add %a, %b
			yield %c
		} (%i:i64) {
			%o:i64 = mul %i, 4:i64
			%v:f32 = load %x, %o
			yield %v
		}
		result %sum #32
	}`
	for _, n := range []int{1, 33, 1024, 1025, 7000} {
		c := &call{x: randomFloats(n), prefix: make([]float32, n)}
		if err := interpret(text, c); err != nil || c.sum != treeSum(c.x) {
			t.Errorf("sum of %d = %v, %v; want %v", n, c.sum, err, treeSum(c.x))
		}
		blocks, groups := float32(3), float32(0)
		for start := 0; start < n; start += 32 {
			var within [32]float32
			count := copy(within[:], c.x[start:])
			sklansky(within[:])
			for l, w := range within[:count] {
				if want := blocks + (groups + w); c.prefix[start+l] != want {
					t.Fatalf("prefix %d of %d = %v, want %v", start+l, n, c.prefix[start+l], want)
				}
			}
			if groups += within[31]; (start+32)%1024 == 0 {
				blocks, groups = blocks+groups, 0
			}
		}
	}
}

func TestEval(t *testing.T) {
	f32, signed := ir.F32.FromFloat, func(n int64) uint64 { return uint64(n) }
	above1 := f32(1 + 0x1p-23)
	for _, c := range []struct {
		code          ir.Code
		to, from      ir.Type
		x, y, z, want uint64
	}{
		{ir.FMA, ir.F32, ir.F32, above1, f32(0x1p-24 * (1 - 0x1p-23)), above1, above1}, // rounding twice gives more
		{ir.Convert, ir.I32, ir.F32, f32(3e9), 0, 0, math.MaxInt32},
		{ir.Convert, ir.I32, ir.F32, f32(math.NaN()), 0, 0, 0},
		{ir.Convert, ir.I8, ir.F32, f32(200), 0, 0, signed(-56)},
		{ir.Convert, ir.U64, ir.F32, f32(-1), 0, 0, 0},
		{ir.Div, ir.I8, ir.I8, signed(-128), signed(-1), 0, signed(-128)},
		{ir.Rem, ir.I32, ir.I32, signed(-7), 3, 0, signed(-1)},
		{ir.Shr, ir.I16, ir.I16, signed(-5), 99, 0, signed(-1)},
		{ir.Shl, ir.U8, ir.U8, 3, 7, 0, 128},
		{ir.MulHi, ir.I64, ir.I64, signed(-1), 5, 0, signed(-1)},
		{ir.MulHi, ir.I16, ir.I16, signed(-32768), 6, 0, signed(-3)},
		{ir.Min, ir.F32, ir.F32, 0, 1 << 31, 0, 1 << 31},
		{ir.LeadingZeros, ir.U16, ir.U16, 1, 0, 0, 15},
	} {
		if got := ir.Eval(c.code, c.to, c.from, c.x, c.y, c.z); got != c.want {
			t.Errorf("%v.%v(%#x, %#x, %#x) = %#x, want %#x", c.code, c.to, c.x, c.y, c.z, got, c.want)
		}
	}
}

// The builder folds constants, so an expansion of constants is its own value.
func TestExpansionsMatchEval(t *testing.T) {
	r, b := rand.New(rand.NewPCG(1, 2)), ir.NewBuilder(ir.NewFunc("f"))
	for code := ir.Add; code.IsArithmetic(); code++ {
		for typ := ir.Bool; typ <= ir.F64 && code.IsOptional(); typ++ {
			for range 600 {
				op := &ir.Op{Code: code}
				for range 1 + r.IntN(3) {
					op.Args = append(op.Args, b.Func.Const(typ, r.Uint64()<<r.IntN(65)>>r.IntN(65)))
				}
				if !code.Accepts(typ, ir.Types(op.Args)...) {
					continue
				}
				if got, want := b.Expand(op), b.Apply(code, op.Args...); got != want {
					t.Fatalf("%v %v expands to %v, want %v", code, op.Args, got, want)
				}
			}
		}
	}
}
