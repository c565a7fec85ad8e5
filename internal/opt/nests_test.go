package opt_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// A nest builds random loops, conditions and checks on index arithmetic. Its
// inputs include numbers that overflow, which no real array would allow.
type nest struct {
	*rand.Rand
	b       *ir.Builder
	values  []*ir.Value // in scope, the innermost last
	lengths []*ir.Value
	log     *ir.Value
	exit    *ir.Op
}

type nestRecord struct {
	params  [3]int64
	lengths [2]int64
}

func (n *nest) term(depth int) *ir.Value {
	b := n.b
	if depth == 0 || n.IntN(4) == 0 {
		if n.IntN(4) == 0 {
			return b.Int(n.Int64N(6) - 1)
		}
		return n.values[max(n.IntN(len(n.values)), n.IntN(len(n.values)))]
	}
	x, y := n.term(depth-1), n.term(depth-1)
	switch n.IntN(20) {
	case 0:
		return b.WithInt(ir.Shr, x, 1+n.Int64N(2))
	case 1:
		return b.WithInt(ir.Div, x, 2+n.Int64N(3))
	case 2:
		narrow := func(v *ir.Value) *ir.Value { return b.Convert(ir.I32, v) }
		return b.Convert(ir.I64, b.Add(b.Mul(narrow(x), narrow(y)), narrow(n.term(0))))
	case 3:
		return b.Convert(ir.I64, b.Convert(ir.I8+ir.Type(n.IntN(8)), x))
	}
	codes := []ir.Code{ir.Add, ir.Add, ir.Add, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Mul, ir.Min, ir.Max, ir.Div, ir.Rem, ir.And}
	return b.Apply(codes[n.IntN(len(codes))], x, y)
}

func (n *nest) condition() *ir.Value {
	if n.IntN(6) == 0 {
		return n.b.Apply([]ir.Code{ir.And, ir.Or}[n.IntN(2)], n.condition(), n.condition())
	}
	t := []ir.Type{ir.I64, ir.I64, ir.I64, ir.U64}[n.IntN(4)]
	return n.b.Compare([]ir.Code{ir.Lt, ir.Le, ir.Eq, ir.Ne}[n.IntN(4)], n.b.Convert(t, n.term(1)), n.b.Convert(t, n.term(1)))
}

// note makes v visible to the test.
func (n *nest) note(v *ir.Value) { n.b.Emit(ir.Update, nil, n.log, n.b.Int(0), v).Imm = int64(ir.Add) }

func (n *nest) within(v *ir.Value, depth int) {
	n.values = append(n.values, v)
	n.note(v)
	for range 1 + n.IntN(2) {
		n.statement(depth - 1)
	}
	n.values = n.values[:len(n.values)-1]
}

func (n *nest) counted(depth int) {
	lo := n.b.Int(0)
	if n.IntN(3) == 0 {
		lo = n.term(1)
	}
	n.b.Each(lo, n.term(n.IntN(2)), func(i *ir.Value) { n.within(i, depth) }).Flags = ir.Independent
}

// uncounted builds a loop that Clean may find to count.
func (n *nest) uncounted(depth int) {
	b, t := n.b, []ir.Type{ir.I64, ir.I64, ir.U64, ir.I8, ir.U8}[n.IntN(5)]
	initial := []*ir.Value{b.Convert(t, n.term(1)), b.Convert(t, n.term(1))}
	loop := b.Loop([]ir.Type{t}, initial, func(loop *ir.Op, v []*ir.Value) []*ir.Value {
		b.If(b.Compare([]ir.Code{ir.Lt, ir.Le, ir.Ne}[n.IntN(3)], v[0], v[1]), nil, func() []*ir.Value { b.Break(loop, v[0]); return nil })
		n.within(b.Convert(ir.I64, v[n.IntN(2)]), depth)
		return []*ir.Value{b.WithInt(ir.Add, v[0], n.Int64N(4)), b.WithInt(ir.Add, v[1], -n.Int64N(2)*n.Int64N(4))}
	})
	n.note(b.Convert(ir.I64, loop.Result()))
}

func (n *nest) statement(depth int) {
	switch k := n.IntN(12); {
	case depth > 0 && k < 5:
		n.counted(depth)
	case depth > 0 && k < 6:
		n.uncounted(depth)
	case depth > 0 && k < 8:
		n.b.When(n.condition(), func() { n.statement(depth - 1) })
	case k == 8 && n.IntN(2) == 0:
		n.b.When(n.condition(), func() { n.b.Break(n.exit) })
	case k == 8:
		n.b.Check(ir.SliceFault, n.condition())
	default:
		index := n.term(2)
		n.b.Emit(ir.Bounds, nil, index, n.lengths[n.IntN(2)])
		n.note(index)
	}
}

func randomNest(random *rand.Rand) *ir.Func {
	f := ir.NewFunc("nest")
	f.RecordSize = int64(unsafe.Sizeof(nestRecord{}))
	n := &nest{Rand: random, b: ir.NewBuilder(f)}
	for k := range int64(5) {
		if n.values = append(n.values, n.b.Param(ir.I64, 8*k)); k >= 3 {
			n.values[k].Def.Flags = ir.Length
		}
	}
	n.lengths, n.log = slices.Clone(n.values[3:]), n.b.Alloc("log", 8, n.b.Int(8), ir.Escapes)
	slices.Reverse(n.values)
	n.b.Scope(nil, func(scope *ir.Op) []*ir.Value {
		n.exit = scope
		n.counted(3)
		return nil
	})
	n.b.Yield()
	return f
}

var nests = flag.Int("nests", 2000, "how many random nests to test")

var errLong = errors.New("it runs too long")

// trace returns what f notes.
func trace(f *ir.Func, record nestRecord) (notes []uint64, err error) {
	err = ir.Interpreter{Intercept: func(op *ir.Op, args, _ []uint64) (bool, error) {
		if op.Code != ir.Update {
			return false, nil
		}
		if notes = append(notes, args[2]); len(notes) > 150 {
			return true, errLong
		}
		return true, nil
	}}.Run(f, unsafe.Pointer(&record))
	return notes, err
}

func randomRecord(random *rand.Rand) (r nestRecord) {
	for k := range r.params {
		if r.params[k] = random.Int64N(7) - 1; random.IntN(8) == 0 {
			r.params[k] += []int64{math.MaxInt64 - 3, math.MinInt64, 1 << 62, 1 << 32, 1 << 31, 1 << 28, 125}[random.IntN(7)]
		}
	}
	for k := range r.lengths {
		r.lengths[k] = []int64{random.Int64N(6), random.Int64N(30), 1000, 1 << 56}[random.IntN(4)]
	}
	return r
}

func TestRandomNests(t *testing.T) {
	guarded := 0
	for seed := range uint64(*nests) {
		random := rand.New(rand.NewPCG(seed, 0))
		source := randomNest(random)
		f := source.Clone()
		apply(t, f, pipeline)
		for range 20 {
			record := randomRecord(random)
			want, wantErr := trace(source, record)
			got, err := trace(f, record)
			_, faults := errors.AsType[*ir.Fault](err)
			switch {
			case errors.Is(err, ir.ErrGuard):
				guarded++
			case faults && wantErr != nil: // a later fault may come early
			case (err == nil) != (wantErr == nil) || !slices.Equal(got, want):
				t.Fatalf("seed %d, %v: got %v, %v; want %v, %v\n%s\n%s", seed, record, got, err, want, wantErr, source.Listing(), f.Listing())
			}
		}
	}
	if guarded < 1000 {
		t.Errorf("only %d calls met a guard that failed", guarded)
	}
}
