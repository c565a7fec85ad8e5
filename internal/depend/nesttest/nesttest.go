// Package nesttest makes and runs random affine loop nests, for the tests of
// dependence analysis and scheduling.
package nesttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// Arrays names the arrays of every nest.
var Arrays = []string{"a", "b", "c"}

// Counters names the loops of every nest, outermost first.
var Counters = []string{"i", "j", "k"}

const (
	maxSize = 9
	origin  = 1024 // the index of row 0, column 0; subscripts may be negative
)

// A Call is the call record of a nest.
type Call struct {
	Arrays       [3][]uint32
	N, M, Stride int64
}

// NewCall returns arguments that depend only on the seed.
func NewCall(seed uint64) *Call {
	r := rand.New(rand.NewPCG(seed, 0))
	c := &Call{N: r.Int64N(maxSize + 1), M: r.Int64N(maxSize + 1), Stride: r.Int64N(2*maxSize) - 1}
	for i := range c.Arrays {
		c.Arrays[i] = make([]uint32, 2*origin)
		x := r.Uint32()
		for j := range c.Arrays[i] {
			x = x*x + x>>7 + uint32(j)
			c.Arrays[i][j] = x
		}
	}
	return c
}

// Equal reports whether two calls hold the same arrays.
func (c *Call) Equal(other *Call) bool {
	return slices.EqualFunc(c.Arrays[:], other.Arrays[:], slices.Equal)
}

// Run interprets f on c.
func (c *Call) Run(in ir.Interpreter, f *ir.Func) error { return in.Run(f, unsafe.Pointer(c)) }

type generator struct {
	*ir.Builder
	r         *rand.Rand
	arrays    []*ir.Value
	strides   []*ir.Value
	sizes     []*ir.Value
	counters  []*ir.Value
	stored    *ir.Value // by the last statement
	algebraic bool      // subscripts are bare counters, as in linear algebra
}

// Random returns a kernel of one nest. What it computes does not commute, so
// breaking a dependence changes the result.
func Random(r *rand.Rand) *ir.Func {
	f := ir.NewFunc("nest")
	f.RecordSize = int64(unsafe.Sizeof(Call{}))
	g := generator{Builder: ir.NewBuilder(f), r: r, algebraic: r.IntN(3) == 0}
	param := func(name string, t ir.Type, offset uintptr) *ir.Value {
		v := g.Param(t, int64(offset))
		v.Name = name
		return v
	}
	g.sizes = []*ir.Value{param("n", ir.I64, unsafe.Offsetof(Call{}.N)), param("m", ir.I64, unsafe.Offsetof(Call{}.M))}
	stride := param("stride", ir.I64, unsafe.Offsetof(Call{}.Stride))
	for i, name := range Arrays {
		p := param(name, ir.Ptr, uintptr(i)*unsafe.Sizeof([]uint32{}))
		p.Def.Buffer = f.NewBuffer(ir.Buffer{Name: name, ElemSize: 4, Offset: p.Def.Imm})
		g.arrays, g.strides = append(g.arrays, p), append(g.strides, pick(r, g.sizes[0], stride, g.Int(16), g.Int(16)))
	}
	g.loop(nil, g.body)
	g.Yield()
	return f
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g *generator) loop(initial []*ir.Value, body func(carried []*ir.Value) []*ir.Value) *ir.Op {
	lo, hi := g.Int(pick[int64](g.r, 0, 0, 1)), pick(g.r, g.sizes[0], g.sizes[0], g.sizes[1], g.Int(3))
	if len(g.counters) > 0 && g.r.IntN(4) == 0 {
		if edge := g.Add(pick(g.r, g.counters...), g.Int(g.r.Int64N(2))); g.r.IntN(2) == 0 {
			lo = edge
		} else {
			hi = edge
		}
	}
	name := Counters[len(g.counters)]
	g.Pos.Line++
	op := g.For(lo, hi, initial, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		i.Name, g.counters = name, append(g.counters, i)
		defer func() { g.counters = g.counters[:len(g.counters)-1] }()
		return body(carried)
	})
	op.Name = name
	return op
}

func (g *generator) body([]*ir.Value) []*ir.Value {
	for range pick(g.r, 1, 1, 1, 2) {
		switch depth := len(g.counters); {
		case g.r.IntN(6) < 7-2*depth && depth < len(Counters):
			g.loop(nil, g.body)
		case g.r.IntN(8) == 0:
			g.When(g.Lt(g.subscript(), pick(g.r, g.subscript(), g.sizes[1])), g.statement)
		default:
			g.statement()
		}
	}
	return nil
}

func (g *generator) statement() {
	target := g.r.IntN(len(g.arrays))
	if g.algebraic && g.r.IntN(4) > 0 {
		target = 0
	}
	offset := g.offset(target)
	v := g.mix(g.load(), g.load())
	if last := g.stored; last != nil && last.Block().Parent.Encloses(g.Block) {
		v = g.mix(v, last)
	}
	switch kind := g.r.IntN(4); {
	case kind == 0, kind == 2 && g.algebraic:
		v = g.mix(g.name(g.Load(ir.U32, g.arrays[target], offset).Def, target).Result(), v)
	case kind == 1:
		if len(g.counters) < len(Counters) {
			v = g.loop([]*ir.Value{v}, func(sum []*ir.Value) []*ir.Value { return []*ir.Value{g.mix(sum[0], g.load())} }).Result()
		}
	}
	g.stored = g.name(g.Store(g.arrays[target], offset, v), target).Stored()
}

func (g *generator) mix(x, y *ir.Value) *ir.Value { return g.Add(g.WithInt(ir.Mul, x, 31), y) }

func (g *generator) load() *ir.Value {
	array := g.r.IntN(len(g.arrays))
	if g.algebraic && g.r.IntN(4) > 0 {
		array = 1 + array%2
	}
	return g.name(g.Load(ir.U32, g.arrays[array], g.offset(array)).Def, array).Result()
}

func (g *generator) name(op *ir.Op, array int) *ir.Op {
	op.Name = fmt.Sprintf("%s[#%d]", Arrays[array], g.Func.NumValues())
	return op
}

func (g *generator) offset(array int) *ir.Value {
	row, column := g.subscript(), g.subscript()
	if g.algebraic {
		order := g.r.Perm(len(g.counters))
		row, column = g.counters[order[0]], g.counters[order[len(order)-1]]
	} else if g.r.IntN(3) > 0 {
		row, column = g.Add(g.counters[0], g.nudge()), g.Add(g.counters[min(1, len(g.counters)-1)], g.nudge())
	}
	return g.Mul(g.Add(g.Add(g.Mul(row, g.strides[array]), column), g.Int(origin)), g.Int(4))
}

func (g *generator) nudge() *ir.Value { return g.Int(pick[int64](g.r, 0, 0, 0, 0, 0, 1, -1)) }

func (g *generator) subscript() *ir.Value {
	i := pick(g.r, g.counters...)
	switch g.r.IntN(16) {
	case 0:
		return g.Sub(g.Sub(g.sizes[0], g.Int(1)), i)
	case 1:
		return g.Add(i, pick(g.r, g.counters...))
	case 2:
		return g.WithInt(pick(g.r, ir.Mul, ir.Div, ir.Rem, ir.Shr, ir.Min, ir.Max), g.Add(i, g.nudge()), 2)
	case 3:
		return g.nudge()
	}
	return g.Add(i, g.nudge())
}
