package rules

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

func (p *pattern) String() string {
	switch {
	case p.slot != 0:
		return string(" xyzwcd"[p.slot])
	case p.args == nil:
		return fmt.Sprint(p.literal)
	}
	var args []string
	for _, arg := range p.args {
		args = append(args, arg.String())
	}
	return fmt.Sprintf("%v(%s)", p.code, strings.Join(args, ","))
}

var scalars = []ir.Type{ir.Bool, ir.I8, ir.I16, ir.I32, ir.I64, ir.I64, ir.U8, ir.U16, ir.U32, ir.U64, ir.F32, ir.F64}

// An instance is a pattern with types, constants and ranges chosen for it.
type instance struct {
	*rand.Rand
	b     *ir.Builder
	types [2]ir.Type // most values have one of these
	bound [numSlots]*ir.Value
	facts ranges.Facts
}

func (in *instance) bits(t ir.Type) uint64 {
	if t.IsFloat() {
		special := []float64{0, 1, 2, 0.25, 3, 0.1, math.Inf(1), math.NaN(), 1e-40, 5e-324, 3e38, in.NormFloat64() * 1e3}
		return t.FromFloat(math.Copysign(special[in.IntN(len(special))], in.NormFloat64()))
	}
	power := uint64(1) << in.IntN(t.Bits())
	choices := []uint64{in.Uint64N(4), in.Uint64N(9), in.Uint64N(70), -in.Uint64N(9), power, power - 1, -power, in.Uint64()}
	return t.Normalize(choices[in.IntN(len(choices))])
}

func (in *instance) variable(p *pattern, t ir.Type) *ir.Value {
	if p.constant {
		return in.b.Func.Const(t, in.bits(t))
	}
	v := in.b.Func.AddParam(in.b.Block, t)
	if t.IsInt() && t.Size() < 8 && in.IntN(2) == 0 {
		v = in.b.Convert(t, in.b.Func.AddParam(in.b.Block, ir.I64))
	}
	if t.IsInt() && in.IntN(4) > 0 {
		lo := in.b.Func.Const(t, in.Uint64N(3)*in.Uint64N(8)-in.Uint64N(2)*in.Uint64N(3))
		in.facts.Assume(in.b.Le(lo, v), true)
		in.facts.Assume(in.b.Le(v, in.b.WithInt(ir.Add, lo, in.Int64N(9))), true)
	}
	return v
}

func (in *instance) emit(p *pattern, t ir.Type) *ir.Value {
	switch {
	case p.slot != 0:
		if in.bound[p.slot] == nil {
			in.bound[p.slot] = in.variable(p, t)
		}
		return in.bound[p.slot]
	case p.args == nil && t.IsFloat():
		return in.b.Func.Float(t, float64(p.literal))
	case p.args == nil:
		return in.b.Func.Int(t, p.literal)
	}
	operands := t
	if p.code.IsComparison() {
		t, operands = ir.Bool, in.types[0]
	} else if p.code == ir.Convert || p.code == ir.Bitcast {
		operands = []ir.Type{in.types[0], in.types[1], scalars[in.IntN(len(scalars))]}[in.IntN(3)]
	}
	var args []*ir.Value
	for i, arg := range p.args {
		if p.code == ir.Select && i == 0 {
			args = append(args, in.emit(arg, ir.Bool))
		} else {
			args = append(args, in.emit(arg, operands))
		}
	}
	return in.b.Emit(p.code, []ir.Type{t}, args...).Result()
}

// verify checks the function so far, which has no terminator yet.
func (in *instance) verify() error {
	in.b.Yield()
	defer func() { in.b.Block.Ops = in.b.Block.Ops[:len(in.b.Block.Ops)-1] }()
	return ir.Verify(in.b.Func)
}

// run returns the bits of every value, for inputs that fit what was assumed.
func (in *instance) run() (value func(*ir.Value) uint64, ok bool) {
	values := make([]uint64, in.b.Func.NumValues())
	value = func(v *ir.Value) uint64 { return values[v.ID] | v.Bits }
	for _, p := range in.b.Block.Params {
		values[p.ID] = in.bits(p.Type)
		if r := in.facts.Of(p); p.Type.IsInt() && uint64(r.Hi-r.Lo) < 100 {
			values[p.ID] = uint64(r.Lo + in.Int64N(r.Hi-r.Lo+1))
		}
	}
	for _, op := range in.b.Block.Ops {
		var args [3]uint64
		for i, arg := range op.Args {
			args[i] = value(arg)
		}
		v := op.Result()
		values[v.ID] = ir.Eval(op.Code, v.Type, op.Args[0].Type, args[0], args[1], args[2])
		if v.Type == ir.Bool && values[v.ID] == 0 && in.facts.Of(v).Lo == 1 {
			return nil, false
		}
	}
	return value, true
}

func sameNumber(t ir.Type, x, y uint64) bool {
	return x == y || t.IsFloat() && math.IsNaN(t.ToFloat(x)) && math.IsNaN(t.ToFloat(y))
}

// TestRules applies each rule alone to random instances of its pattern.
func TestRules(t *testing.T) {
	for i, r := range slices.Concat(tables[:]...) {
		t.Run(r.from.String(), func(t *testing.T) {
			random, set, compared := rand.New(rand.NewPCG(1, uint64(i))), new(index), 0
			set.add(r, All)
			for try := 0; try < 40000 && compared < 4000; try++ {
				compared += tryRule(t, random, r.from, set)
			}
			if compared < 50 {
				t.Errorf("the rule was compared on only %d inputs", compared)
			}
		})
	}
}

func tryRule(t *testing.T, random *rand.Rand, from *pattern, set *index) (compared int) {
	f := ir.NewFunc("rule")
	in := &instance{Rand: random, b: ir.NewBuilder(f)}
	in.types = [2]ir.Type{scalars[in.IntN(len(scalars))], scalars[in.IntN(len(scalars))]}
	before := in.emit(from, in.types[in.IntN(2)])
	if in.verify() != nil {
		return 0
	}
	after := (&Rewriter{Rules: All, Func: f, Facts: &in.facts, Emit: in.b.Value}).apply(set[from.code], before.Def)
	if after == nil {
		return 0
	}
	if err := in.verify(); err != nil || after.Type != before.Type {
		t.Fatalf("%v\ngives a %v: %v", f.Listing(), after.Type, err)
	}
	for range 12 {
		if value, ok := in.run(); ok {
			if compared++; !sameNumber(before.Type, value(before), value(after)) {
				t.Fatalf("%v\n%#x became %#x, with x = %#x", f.Listing(), value(before), value(after), value(in.bound[x.slot]))
			}
		}
	}
	return compared
}
