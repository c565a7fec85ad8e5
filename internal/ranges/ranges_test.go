package ranges_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A trace builds random code and runs it at once, so that every assumption that
// it makes is true of the run, and every conclusion must be too.
type trace struct {
	*rand.Rand
	b      *ir.Builder
	types  []ir.Type
	values []*ir.Value
	bits   map[*ir.Value]uint64
}

func (t *trace) number(typ ir.Type) uint64 {
	if typ.IsFloat() {
		return typ.FromFloat([]float64{t.NormFloat64() * 100, 0, 3e38, 0.1}[t.IntN(4)])
	}
	power := uint64(1) << t.IntN(typ.Bits())
	return typ.Normalize([]uint64{t.Uint64N(5), t.Uint64N(40), -t.Uint64N(9), power, power - 1, t.Uint64()}[t.IntN(6)])
}

func (t *trace) pick(typ ir.Type) *ir.Value {
	v := t.values[len(t.values)-1-t.IntN(min(len(t.values), 8))]
	switch {
	case t.IntN(4) == 0:
		return t.b.Func.Const(typ, t.number(typ))
	case v.Type != typ:
		return t.emit(ir.Convert, typ, v)
	}
	return v
}

func (t *trace) emit(code ir.Code, typ ir.Type, args ...*ir.Value) *ir.Value {
	var bits [3]uint64
	for i, arg := range args {
		bits[i] = t.value(arg)
	}
	v := t.b.Emit(code, []ir.Type{typ}, args...).Result()
	t.bits[v] = ir.Eval(code, typ, args[0].Type, bits[0], bits[1], bits[2])
	return v
}

func (t *trace) value(v *ir.Value) uint64 { return t.bits[v] | v.Bits }

func (t *trace) arithmetic() *ir.Value {
	typ := t.types[t.IntN(len(t.types))]
	codes := []ir.Code{ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.Neg, ir.Div, ir.Rem, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Not}
	if typ.IsFloat() {
		codes = append(codes[:6], ir.Floor)
	}
	switch code := codes[t.IntN(len(codes))]; {
	case t.IntN(5) == 0:
		v := t.b.Func.AddParam(t.b.Block, typ)
		t.bits[v] = t.number(typ)
		return v
	case slices.Contains([]ir.Code{ir.Neg, ir.Not, ir.Floor}, code):
		return t.emit(code, typ, t.pick(typ))
	default:
		return t.emit(code, typ, t.pick(typ), t.pick(typ))
	}
}

func TestConclusionsHoldInRandomRuns(t *testing.T) {
	decided := 0
	for seed := range uint64(20000) {
		f := ir.NewFunc("trace")
		run := &trace{Rand: rand.New(rand.NewPCG(seed, 0)), b: ir.NewBuilder(f), bits: map[*ir.Value]uint64{}}
		run.types = []ir.Type{ir.I8 + ir.Type(run.IntN(8)), ir.I64, ir.I8 + ir.Type(run.IntN(10))}[:1+run.IntN(3)]
		run.values = []*ir.Value{f.Zero(run.types[0])}
		var facts ranges.Facts
		for range 24 {
			v := run.arithmetic()
			run.values = append(run.values, v)
			if bits := run.value(v); v.Type.IsInt() && (!ranges.Point(int64(bits)).Within(facts.Of(v)) || bits&^facts.MayBeSet(v) != 0) {
				t.Fatalf("seed %d: %#x is not in %v with mask %#x\n%s", seed, bits, facts.Of(v), facts.MayBeSet(v), f.Listing())
			}
			code := []ir.Code{ir.Lt, ir.Le, ir.Eq, ir.Ne}[run.IntN(4)]
			cond := run.emit(code, ir.Bool, run.pick(v.Type), run.pick(v.Type))
			if truth, known := facts.Truth(cond); known {
				if decided++; truth != (run.value(cond) == 1) {
					t.Fatalf("seed %d: the last comparison is not %v\n%s", seed, truth, f.Listing())
				}
			}
			facts.Assume(cond, run.value(cond) == 1)
		}
	}
	if decided < 100000 {
		t.Errorf("only %d comparisons were decided", decided)
	}
}

const loops = `func "loops" #32 {
	%n:i64 = param +length #8
	%m:i64 = param #16
	%enough:bool = le %n, %m
	check %enough
	%groups:i64 = shr %n, 2:i64
	%total:i64 = for 0:i64, %groups, 0:i64 (%i:i64, %count:i64) {
		%first:i64 = mul %i, 4:i64
		%last:i64 = add %first, 3:i64
		%beyond:i64 = add %first, 4:i64
		%inside:bool = lt %last, %m
		%unsure:bool = lt %beyond, %m
		%byte:u8 = convert %i
		%wide:i64 = convert %byte
		%high:i64 = shr %wide, 4:i64
		%bit:i64 = and %wide, 1:i64
		%more:i64 = add %count, %bit
		yield %more
	}
	%low:u8 = convert %total
	result %low #24
}`

func TestLoops(t *testing.T) {
	f := ir.MustParse(loops)
	table, named, proved := ranges.Analyze(f), map[string]*ir.Value{}, map[string]bool{}
	ranges.Walk(f, func(op *ir.Op, facts *ranges.Facts) {
		for _, v := range op.Results {
			if named[v.Name] = v; v.Type == ir.Bool {
				proved[v.Name], _ = facts.Truth(v)
			}
		}
	})
	if !proved["inside"] || proved["unsure"] || proved["enough"] {
		t.Errorf("proved %v, want only inside", proved)
	}
	for name, want := range map[string]int64{"last": ranges.MaxLength - 1, "high": 15, "total": ranges.MaxLength / 4} {
		if got := table.Of(named[name]); got.Hi != want || got.Lo < 0 {
			t.Errorf("%s is in %v, want at most %d", name, got, want)
		}
	}
	if demanded := ranges.Demanded(f); demanded[named["total"].ID] != 8 || demanded[named["wide"].ID] != 4 {
		t.Errorf("%d bits of total and %d of wide are demanded, want 8 and 4", demanded[named["total"].ID], demanded[named["wide"].ID])
	}
}
