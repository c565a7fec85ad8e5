package gpu

// This file gives a staged sum of products to the matrix units, which keep its bits:
// they add float64 products one by one and in order, and those of bytes exactly.
// Bytes travel four iterations to a word.
//
// Which rows and columns make up a unit's matrix is free. Here a warp has 8 by 4
// register tiles, and each operation takes the same two rows and two columns of
// every tile. So a thread keeps its own tile's sums, and loads a sixth of the operands.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
)

// A matrixProduct is a loop that does only sum += f(row's load) * g(column's load).
type matrixProduct struct {
	*nest
	loop    *ir.Op
	factors [2]*ir.Value // of the rows, and of the columns
	loads   [2]*ir.Op
}

// findMatrixProduct returns nil unless the matrix units can run a staged loop.
func (n *nest) findMatrixProduct(loop *ir.Op) *matrixProduct {
	yields := loop.Body().Terminator().Args
	if len(yields) != 1 {
		return nil
	}
	m := &matrixProduct{nest: n, loop: loop}
	for _, factor := range n.factorsOf(yields[0], loop.Body().Params[1]) {
		var load *ir.Op
		if !m.isFunctionOfLoad(factor, &load, maxTraced) || load == nil {
			return nil
		}
		side := 1
		if n.stride(load, n.loops[n.order[0]]).isZero() {
			side = 0
		}
		m.factors[side], m.loads[side] = factor, load
	}
	if slices.Contains(m.loads[:], nil) {
		return nil
	}
	return m
}

// factorsOf returns x and y if next is sum + x*y, in types that the matrix units have.
func (l *lowering) factorsOf(next, sum *ir.Value) tuple {
	if l.Matrices && next.Is(ir.FMA) && next.Type == ir.F64 && next.Arg(2) == sum {
		return next.Def.Args[:2]
	}
	if !l.ByteMatrices || !next.Is(ir.Add) || next.Type != ir.I32 && next.Type != ir.U32 || !slices.Contains(next.Def.Args, sum) {
		return nil
	}
	term := next.Arg(1 - slices.Index(next.Def.Args, sum))
	if term.Is(ir.Convert) {
		term = term.Arg(0)
	}
	if !term.Is(ir.Mul) || term.Type.Size() == 1 {
		return nil
	}
	x, y := extendedByte(term.Arg(0)), extendedByte(term.Arg(1))
	if x == nil || y == nil || term.Type.Size() == 2 && term.Type.IsSigned() != (x.Type.IsSigned() || y.Type.IsSigned()) { // it may wrap
		return nil
	}
	return tuple{x, y}
}

// extendedByte returns the 8-bit integer that v equals, modulo 2^32, or nil.
func extendedByte(v *ir.Value) *ir.Value {
	switch {
	case v.Type.IsInt() && v.Type.Size() == 1:
		return v
	case v.Type.IsInt() && v.Is(ir.Convert):
		if x := extendedByte(v.Arg(0)); x != nil && (v.Type.Size() >= 4 || ranges.Full(x.Type).Fits(v.Type)) {
			return x
		}
	}
	return nil
}

// packed returns how many iterations one element of a slab holds. M may be nil.
func (m *matrixProduct) packed() int64 {
	if m != nil && m.factors[0].Type.IsInt() {
		return 4
	}
	return 1
}

// elementType returns the type in which a slab holds a load's values. M may be nil.
func (m *matrixProduct) elementType(load *ir.Op) ir.Type {
	if m.packed() == 1 {
		return load.AccessType()
	}
	return ir.IntType(4, m.factors[slices.Index(m.loads[:], load)].Type.IsSigned())
}

// element emits a slab's element, given a load's value in each of its iterations. M may be nil.
func (m *matrixProduct) element(load *ir.Op, loaded tuple) *ir.Value {
	if m.packed() == 1 {
		return loaded[0]
	}
	for k, v := range loaded {
		loaded[k] = m.factor(slices.Index(m.loads[:], load), v)
	}
	return m.b.Convert(m.elementType(load), packWord(m.b, ir.U32, loaded))
}

// operand emits what the matrix units take for an element of the rows' or the columns' slab.
func (m *matrixProduct) operand(side int, element *ir.Value) *ir.Value {
	if m.packed() > 1 {
		return element
	}
	return m.factor(side, element)
}

// isFunctionOfLoad reports whether v needs only the host's values and one of the loop's loads, which it notes.
func (m *matrixProduct) isFunctionOfLoad(v *ir.Value, load **ir.Op, depth int) bool {
	switch {
	case !m.loops[0].Defines(v):
		return true
	case v.Def == nil || v.Def.Parent() != m.loop || depth == 0:
		return false
	case v.Is(ir.Load) && (*load == nil || *load == v.Def):
		*load = v.Def
		return true
	}
	return v.Def.Code.IsArithmetic() && !slices.ContainsFunc(v.Def.Args, func(arg *ir.Value) bool { return !m.isFunctionOfLoad(arg, load, depth-1) })
}

// factor emits that of the rows or of the columns, for a value of its load.
func (m *matrixProduct) factor(side int, loaded *ir.Value) *ir.Value {
	c := ir.NewCloner(m.b)
	c.Bind(m.loads[side].Results, loaded)
	return recompute(c, m.factors[side:side+1], func(op *ir.Op) bool { return op.Parent() == m.loop })[0]
}

// inQuads renumbers the threads of a group, so that each warp has 4 adjacent
// tiles in each of 8 rows of the patch.
func inQuads(b *ir.Builder, number *ir.Value) *ir.Value {
	rows, quad := b.WithInt(ir.And, number, 0b0011100), b.WithInt(ir.And, number, 0b1100000)
	return b.Or(b.WithInt(ir.And, number, ^0b1111100), b.Or(b.WithInt(ir.Shl, rows, 2), b.WithInt(ir.Shr, quad, 3)))
}

// multiply emits a slab's iterations. The sums are those of a tile's points, in the nest's order.
func (m *matrixProduct) multiply(slabs []*slab, parity *ir.Value, offsets tuple, copies []int64, sums tuple) tuple {
	b, lane := m.b, threadOf(m.b, groupSize).local
	slabOf := func(load *ir.Op) *slab {
		return slabs[slices.IndexFunc(slabs, func(s *slab) bool { return s.load == load })]
	}
	rows, columns := slabOf(m.loads[0]), slabOf(m.loads[1])
	down, across := product(copies[rows.axis+1:]), product(copies[columns.axis+1:])
	// Lane l supplies column l/4 of the matrix, which is in tile l/8 of the warp's four.
	rowTile := b.WithInt(ir.And, offsets[rows.axis], patchSide-1)
	columnTile := b.Add(b.WithInt(ir.And, offsets[columns.axis], patchSide-4), b.WithInt(ir.And, b.WithInt(ir.Shr, lane, 3), 3))
	odd := b.WithInt(ir.Mul, b.WithInt(ir.And, b.WithInt(ir.Shr, lane, 2), 1), int64(columns.t.Size()))
	sums = slices.Clone(sums)
	for done := int64(0); done < stageDepth; done += ir.MatrixDepth {
		depth := b.WithInt(ir.Add, b.WithInt(ir.And, lane, ir.MatrixDepth-1), done)
		var xs, ys tuple
		for k := range int64(tileSide) {
			xs = append(xs, m.operand(0, rows.read(rows.offset(parity, depth, rowTile, b.Int(0), k))))
			if k%2 == 0 {
				ys = append(ys, m.operand(1, columns.read(b.Add(columns.offset(parity, depth, columnTile, b.Int(0), k), odd))))
			}
		}
		for i := int64(0); i < tileSide; i += 2 {
			for j := int64(0); j < tileSide; j += 2 {
				at := i*down + j*across
				cells := []int64{at, at + across, at + down, at + down + across}
				op := b.Emit(ir.MatrixFMA, ir.Types(sums[:len(cells)]), xs[i], xs[i+1], ys[j/2])
				for k, cell := range cells {
					op.Args, sums[cell] = append(op.Args, sums[cell]), op.Results[k]
				}
			}
		}
	}
	return sums
}
