package opt

// A loop along one row of a [][]T that indexes another row with its counter, as a distance
// does, or picks a row with it, suggests that all rows are alike. This file has a guard test that.
// The loop's length is then known at entry, so the nest can be scheduled:
//
//	for i { for j { for k < len(a[i]) { b[j][k] } } }  =>  guard all len(a[i]) == n; for i { for j { for k < n { ... } } }

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// assumeRectangles reports whether it found such a loop.
func assumeRectangles(f *ir.Func) bool {
	polys, points := poly.Cache{}, map[*ir.Op][]*ir.Value{} // for each point of a guard, the lengths to fix
	for op := range f.Body.All() {
		if op.Code != ir.Bounds || !op.Args[0].IsIndex() {
			continue
		}
		loop := op.Args[0].Block().Parent
		length := loop.Args[1]
		own, other := rowOf(length, polys), rowOf(op.Args[1], polys)
		if own == nil || (other == nil || other == own) && !picksRow(loop, polys) {
			continue
		}
		if point := ir.GuardPoint(op); point.Parent() == nil && precedes(length.Arg(0).Def, point) {
			points[point] = append(points[point], length)
		}
	}
	if len(points) == 0 {
		return false
	}
	type field struct {
		rows *ir.Value
		at   int64
	}
	common := map[field]*ir.Value{}
	fieldOf := func(length *ir.Value) field {
		at, _ := polys.Of(length.Arg(1)).Constant()
		return field{length.Arg(0), at}
	}
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		for _, length := range points[op] {
			if rows := fieldOf(length); common[rows] == nil {
				common[rows] = guardCommonLength(b, rows.rows, rows.at)
			}
		}
		if op.Code != ir.Load || rowOf(op.Result(), polys) == nil || common[fieldOf(op.Result())] == nil {
			return nil, false
		}
		return []*ir.Value{common[fieldOf(op.Result())]}, true
	})
	return true
}

// picksRow reports whether the counter of loop selects a row of an argument.
func picksRow(loop *ir.Op, polys poly.Cache) bool {
	return loop.Contains(func(op *ir.Op) bool { return op.Code == ir.Load && rowOf(op.Result(), polys) == loop.Index() })
}

// rowOf returns the counter i if v is a length in element i of an argument, and otherwise nil.
func rowOf(v *ir.Value, polys poly.Cache) *ir.Value {
	if !v.Is(ir.Load) || !v.Def.Has(ir.Length) || !v.Arg(0).Is(ir.Param) || v.Arg(0).Def.Buffer == nil {
		return nil
	}
	size := v.Arg(0).Def.Buffer.ElemSize
	at, rest := polys.Of(v.Arg(1)).Constant()
	if at < 0 || at >= size || len(rest) != 1 || rest[0].Coef != size || len(rest[0].Atoms) != 1 {
		return nil
	}
	if i := rest[0].Atoms[0]; i.IsIndex() {
		return i
	}
	return nil
}

func precedes(x, y *ir.Op) bool {
	return x.Block == y.Block && x.Position() < y.Position()
}

// guardCommonLength returns the length that all rows have at an offset.
func guardCommonLength(b *ir.Builder, rows *ir.Value, at int64) *ir.Value {
	size := rows.Def.Buffer.ElemSize
	count := b.WithInt(ir.Div, b.Extent(rows), size)
	ends := b.For(b.Int(0), count, []*ir.Value{b.Int(farAway), b.Int(0)}, func(i *ir.Value, ends []*ir.Value) []*ir.Value {
		length := b.Load(ir.I64, rows, b.WithInt(ir.Add, b.WithInt(ir.Mul, i, size), at))
		length.Def.Flags = ir.Length
		return []*ir.Value{b.Min(ends[0], length), b.Max(ends[1], length)}
	})
	ends.Lanes = 1
	b.Emit(ir.Guard, nil, b.Le(ends.Results[1], ends.Results[0]))
	return ends.Results[1]
}
