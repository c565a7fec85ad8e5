package autodiff

// This file reshapes the updates of a nest that could not be gathered as they are.
// An index that is clamped or wrapped is affine in pieces, so each piece gets an update:
//
//	d[max(x-1, 0)] += v  =>  if x-1 >= 0 { d[x-1] += v } else { d[0] += v }
//
// And what a loop of changing length adds to one cell is summed in a variable first.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/promote"
)

const (
	maxChoices = 4 // in one index: two clamps for each of two axes
	maxPieces  = 32
	maxWraps   = 3 // the multiples of its divisor that a dividend stays below
)

// A piece is the value of an index where x < y, unless an earlier piece holds. The last has no test.
type piece struct{ x, y, value poly.Poly }

// A splitter splits one update.
type splitter struct {
	*supply
	b      *ir.Builder
	update *ir.Op
	chosen map[*ir.Value]poly.Poly
}

// splitPieces splits each update whose offset is affine in pieces. It reports whether there was one.
func (s *supply) splitPieces(f *ir.Func) (changed bool) {
	for _, a := range s.Accesses {
		sp := splitter{supply: s, update: a.Op, chosen: map[*ir.Value]poly.Poly{}}
		if a.Op.Code != ir.Update || s.nest.Defines(a.Base) || len(s.rare) > maxPieces {
			continue
		}
		if choices, ok := sp.choicesIn(a.Offset, nil); ok && choices != nil && len(choices) <= maxChoices {
			f.After(a.Op, func(b *ir.Builder) { sp.b = b; sp.emit(a.Offset, choices, false) })
			a.Op.Remove()
			changed = true
		}
	}
	return changed
}

// choicesIn appends the values that keep p from being affine, each after those
// that it depends on. It fails unless all have pieces.
func (sp *splitter) choicesIn(p poly.Poly, choices []*ir.Value) (all []*ir.Value, ok bool) {
	fails := p.Mentions(func(v *ir.Value) bool {
		if !sp.nest.Defines(v) || depend.IsCounter(v) || slices.Contains(choices, v) {
			return false
		}
		pieces := sp.piecesOf(v)
		for _, piece := range pieces {
			for _, part := range []poly.Poly{piece.x, piece.y, piece.value} {
				if choices, ok = sp.choicesIn(part, choices); !ok {
					return true
				}
			}
		}
		choices = append(choices, v)
		return pieces == nil || len(choices) > maxChoices
	})
	return choices, !fails
}

func (sp *splitter) piecesOf(v *ir.Value) []piece {
	switch {
	case v.Type != ir.I64:
		return nil
	case v.Is(ir.Select):
		return sp.selection(v.Arg(0), sp.Poly(v.Arg(1)), sp.Poly(v.Arg(2)))
	case !v.Is(ir.Min) && !v.Is(ir.Max) && !v.Is(ir.Rem):
		return nil
	}
	x, y := sp.Poly(v.Arg(0)), sp.Poly(v.Arg(1))
	if !x.Mentions(sp.nest.Defines) && !v.Is(ir.Rem) {
		x, y = y, x // so that a tie goes to the side that moves
	}
	switch v.Def.Code {
	case ir.Min:
		return []piece{{y, x, y}, {value: x}}
	case ir.Max:
		return []piece{{x, y, y}, {value: x}}
	}
	var pieces []piece
	for known := sp.At(sp.update.Block); len(pieces) < maxWraps && known.Proves(x); {
		n := int64(len(pieces))
		if pieces = append(pieces, piece{x, y.Scale(n + 1), x.Sub(y.Scale(n))}); known.Proves(depend.Below(x, y.Scale(n+1))) {
			return pieces
		}
	}
	return nil
}

// selection returns the pieces of a choice between two values by a comparison.
func (sp *splitter) selection(cond *ir.Value, then, otherwise poly.Poly) []piece {
	if cond.Def == nil || len(cond.Def.Args) != 2 || cond.Arg(0).Type != ir.I64 {
		return nil
	}
	x, y := sp.Poly(cond.Arg(0)), sp.Poly(cond.Arg(1))
	switch cond.Def.Code {
	case ir.Lt:
		return []piece{{x, y, then}, {value: otherwise}}
	case ir.Le:
		return []piece{{y, x, otherwise}, {value: then}}
	case ir.Eq:
		return []piece{{x, y, otherwise}, {y, x, otherwise}, {value: then}}
	case ir.Ne:
		return []piece{{x, y, then}, {y, x, then}, {value: otherwise}}
	}
	return nil
}

func (sp *splitter) resolved(p poly.Poly) poly.Poly {
	return p.Substitute(func(v *ir.Value) poly.Poly {
		if value, ok := sp.chosen[v]; ok {
			return value
		}
		return poly.Atom(v)
	})
}

// emit emits the update for each way of making the choices.
func (sp *splitter) emit(offset poly.Poly, choices []*ir.Value, rare bool) {
	b := sp.b
	switch {
	case !sp.At(b.Block).Possible():
		return
	case len(choices) == 0:
		update := emitLike(b, sp.update, sp.update.Args[0], sp.resolved(offset).Emit(b), sp.update.Stored())
		sp.rare[update] = rare
		return
	}
	pieces := sp.piecesOf(choices[0])
	usual := slices.MinFunc(pieces, func(p, q piece) int { return slices.Compare(sp.oddness(p.value), sp.oddness(q.value)) })
	var from func(pieces []piece) []*ir.Value
	from = func(pieces []piece) []*ir.Value {
		take := func() []*ir.Value {
			sp.chosen[choices[0]] = sp.resolved(pieces[0].value)
			sp.emit(offset, choices[1:], rare || !pieces[0].value.Equal(usual.value))
			return nil
		}
		if len(pieces) == 1 {
			return take()
		}
		return b.If(b.Lt(sp.resolved(pieces[0].x).Emit(b), sp.resolved(pieces[0].y).Emit(b)), take, func() []*ir.Value { return from(pieces[1:]) })
	}
	from(pieces)
}

// oddness is least for the piece that most iterations take: it moves with them, and stays closest.
func (sp *splitter) oddness(value poly.Poly) []int64 {
	n, rest := value.Constant()
	if !rest.Mentions(sp.nest.Defines) {
		return []int64{1}
	}
	return []int64{0, int64(len(rest)), max(n, -n)}
}

// carrySums has each loop of changing length carry what it adds to one cell. It reports whether there was one.
func (s *supply) carrySums(f *ir.Func) bool {
	groups := map[string][]*depend.Access{}
	var keys []string
	loops := map[string]*ir.Op{}
	for _, a := range s.Accesses {
		around := s.loopsOf(a.Op.Block)
		i := slices.IndexFunc(around, func(loop *ir.Op) bool { return !s.isRectangular(loop) })
		if a.Op.Code != ir.Update || i < 0 || around[i].Defines(a.Base) || a.Offset.Mentions(around[i].Defines) ||
			s.Find([]*depend.Access{a}, s.In(around[i]), possible) != nil {
			continue
		}
		key := fmt.Sprint(around[i].Index().ID, a.Base.ID, a.Op.AccessType(), a.Offset)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key], loops[key] = append(groups[key], a), around[i]
	}
	for _, key := range keys {
		carrySum(f, loops[key], groups[key])
	}
	return keys != nil
}

// carrySum also counts the updates, as the cell may be out of range if there is none.
func carrySum(f *ir.Func, loop *ir.Op, updates []*depend.Access) {
	var total, count promote.Cell
	first, t := updates[0], updates[0].Op.AccessType()
	for _, a := range updates {
		f.After(a.Op, func(b *ir.Builder) {
			count.Accesses = append(count.Accesses, emitLike(b, a.Op, a.Base, a.Op.Args[1], f.Float(t, 1)))
		})
		total.Accesses = append(total.Accesses, a.Op)
	}
	sums := promote.Carry(f, loop, []promote.Cell{total, count}, []*ir.Value{f.Identity(ir.Add, t), f.Zero(t)})
	f.After(loop, func(b *ir.Builder) {
		b.When(b.Lt(f.Zero(t), sums[1]), func() { emitLike(b, first.Op, first.Base, first.Offset.Emit(b), sums[0]) })
	})
}
