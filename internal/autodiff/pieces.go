package autodiff

// This file splits an update whose index is clamped or wrapped. Such an index is
// affine in pieces, so each piece gets an update that can be gathered:
//
//	d[max(x-1, 0)] += v  =>  if x-1 >= 0 { d[x-1] += v } else { d[0] += v }

import (
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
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
func (s *supply) splitPieces() (changed bool) {
	for _, a := range s.Accesses {
		sp := splitter{supply: s, update: a.Op, chosen: map[*ir.Value]poly.Poly{}}
		if a.Op.Code != ir.Update || s.nest.Defines(a.Base) || len(s.rare) > maxPieces {
			continue
		}
		if choices, ok := sp.choicesIn(a.Offset, nil); ok && choices != nil && len(choices) <= maxChoices {
			s.f.After(a.Op, func(b *ir.Builder) { sp.b = b; sp.emit(a.Offset, choices, false) })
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
