package schedule

// This file expands the values that an inner loop carries into arrays, with an
// element for each iteration of the outer loop, which can then move inwards:
//
//	for j { s = A; for p { s = f(s) }; B(s) }
//	=>  for j { t[j] = A }; for j { for p { t[j] = f(t[j]) } }; for j { B(t[j]) }

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A column is an array with an element for each iteration of a loop.
type column struct {
	loop  *ir.Op
	base  *ir.Value
	elem  ir.Type
	start *ir.Value // if not nil, its offset in base
}

// newColumn allocates a column just before loop. Its stores belong to the stage of that name.
func (s *scheduler) newColumn(loop *ir.Op, stage string, elem ir.Type) column {
	c := column{loop: loop, elem: elem}
	s.f.Before(loop, func(b *ir.Builder) {
		c.base = b.Alloc(stage, int64(elem.Size()), b.WithInt(ir.Mul, tripsOf(b, loop), int64(elem.Size())), ir.Uninitialized)
	})
	return c
}

func (c column) offset(b *ir.Builder) *ir.Value {
	offset := b.Mul(b.Sub(c.loop.Index(), c.loop.Args[0]), b.Int(int64(c.elem.Size())))
	if c.start != nil {
		return b.Add(c.start, offset)
	}
	return offset
}

func (c column) load(b *ir.Builder) *ir.Value { return b.Load(c.elem, c.base, c.offset(b)) }

func (c column) store(b *ir.Builder, v *ir.Value) *ir.Op { return b.Store(c.base, c.offset(b), v) }

// destination returns the slice and place of the first store, within loop, that
// depends on the loop source, or failing that, of its last store.
func destination(loop, source *ir.Op) (slice string, pos ir.Pos) {
	for _, store := range storesIn(loop) {
		if slice, pos = sliceName(store), store.Pos; slices.Contains(loopsOf(store), source) {
			break
		}
	}
	return slice, pos
}

// expand leaves inner carrying nothing, and alone in outer.
func (s *scheduler) expand(outer, inner *ir.Op) error {
	if slices.Contains(ir.Types(inner.Results), ir.Ptr) {
		return fmt.Errorf("each iteration of %s hands a slice to the next", inner.Name)
	}
	stage, pos := destination(outer, inner)
	var columns []column
	for _, v := range inner.Results {
		columns = append(columns, s.newColumn(outer, stage, v.Type))
	}
	s.keepInMemory(inner, columns, pos)
	return s.fission(outer, inner)
}

// keepInMemory makes loop carry its values in columns.
func (s *scheduler) keepInMemory(loop *ir.Op, columns []column, pos ir.Pos) {
	save := func(op *ir.Op, values []*ir.Value) {
		s.f.Before(op, func(b *ir.Builder) {
			for k, c := range columns {
				c.store(b, values[k]).Pos = pos
			}
		})
	}
	restore := func(block *ir.Block, at int, old []*ir.Value) {
		users := block.Ops[at:]
		s.f.InsertAt(block, at, func(b *ir.Builder) {
			var values []*ir.Value
			for _, c := range columns {
				values = append(values, c.load(b))
			}
			substitute(users, old, values)
		})
	}
	body, end := loop.Body(), loop.Body().Terminator()
	save(loop, loop.Args[2:])
	save(end, end.Args)
	restore(body, 0, body.Params[1:])
	restore(loop.Block, loop.Position()+1, loop.Results)
	loop.Args, loop.Results, body.Params, end.Args = loop.Args[:2], nil, body.Params[:1], nil
	loop.Flags, loop.Lanes = loop.Flags&^(ir.Independent|ir.Threaded), 0
}
