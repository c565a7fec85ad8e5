package poly_test

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

func TestEqualExpressions(t *testing.T) {
	b := ir.NewBuilder(ir.NewFunc("f"))
	x, y, w := b.Param(ir.I64, 0), b.Param(ir.I64, 8), b.Param(ir.I64, 16)
	polys := poly.Cache{}
	offset := polys.Of(b.WithInt(ir.Mul, b.Add(b.Mul(y, w), x), 4))
	if other := polys.Of(b.Add(b.WithInt(ir.Shl, x, 2), b.Mul(b.WithInt(ir.Mul, w, 4), y))); !offset.Equal(other) {
		t.Errorf("%v and %v differ", offset, other)
	}
	stride, rest, ok := offset.Linear(y)
	if !ok || !stride.Equal(poly.Atom(w).Scale(4)) || !rest.Equal(poly.Atom(x).Scale(4)) {
		t.Errorf("%v is (%v)*y %v, %v", offset, stride, rest, ok)
	}
	if _, _, ok := offset.Mul(offset).Linear(y); ok {
		t.Error("a square is linear")
	}
}

func TestEmitKeepsTheValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		f := ir.NewFunc("f")
		f.RecordSize = 40
		b := ir.NewBuilder(f)
		values := []*ir.Value{b.Param(ir.I64, 0), b.Param(ir.I64, 8), b.Param(ir.I64, 16), b.Int(r.Int64()), b.Int(-1), b.Int(3)}
		for range 12 {
			code := []ir.Code{ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Xor}[r.IntN(5)]
			values = append(values, b.Apply(code, values[len(values)-1-r.IntN(3)], values[r.IntN(len(values))]))
		}
		last := values[len(values)-1]
		b.Result(24, last)
		b.Result(32, poly.Cache{}.Of(last).Emit(b))
		b.Yield()
		record := [5]int64{r.Int64(), -r.Int64N(99), r.Int64N(9)}
		if err := ir.Interpret(f, unsafe.Pointer(&record)); err != nil || record[3] != record[4] {
			t.Fatalf("got %d, want %d (%v) from\n%s", record[4], record[3], err, f.Listing())
		}
	}
}

// Results share terms with their operands, so none may change another.
func TestAlgebraLeavesOperandsAlone(t *testing.T) {
	r, b := rand.New(rand.NewPCG(2, 2)), ir.NewBuilder(ir.NewFunc("f"))
	atoms := []*ir.Value{b.Param(ir.I64, 0), b.Param(ir.I64, 8), b.Param(ir.I64, 16)}
	random := func() (p poly.Poly) {
		for range r.IntN(6) {
			term := poly.Const(r.Int64N(5) - 2)
			for range r.IntN(3) {
				term = term.Mul(poly.Atom(atoms[r.IntN(3)]))
			}
			p = p.Add(term)
		}
		return p
	}
	for range 2000 {
		p, q, x := random(), random(), atoms[r.IntN(3)]
		before := p.String() + ";" + q.String()
		with, without := p.Partition(func(v *ir.Value) bool { return v == x })
		same := []poly.Poly{p.Add(q).Sub(q), with.Add(without), p.Substitute(poly.Atom), poly.Sum(append(with, without...)...)}
		if coef, rest, ok := p.Linear(x); ok {
			same = append(same, coef.Mul(poly.Atom(x)).Add(rest))
		}
		for i, got := range same {
			if !got.Equal(p) || p.String()+";"+q.String() != before {
				t.Fatalf("way %d makes %v of %s, and leaves %v;%v", i, got, before, p, q)
			}
		}
	}
}
