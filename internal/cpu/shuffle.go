package cpu

// This file plans the operations that move values between lanes: it says, for
// each register of the result, which lanes of which registers it takes.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A Pick is one lane of one register.
type Pick struct {
	Reg  Reg
	Lane int
}

// PickOf returns a lane of a vector that has the given number of them in each part.
func PickOf(parts []Reg, perPart, lane int) Pick { return Pick{parts[lane/perPart], lane % perPart} }

func (l *Lowering) rearrange(op *ir.Op) []Reg {
	t := op.Result().Type
	sh := l.ShapeOf(t)
	switch op.Code {
	case ir.Splat:
		if t.IsBool() {
			sh = l.ShapeFor(t.Lanes(), l.MaskWidth(op.Result()))
		}
		return slices.Repeat([]Reg{l.selector.Broadcast(op.Args[0], sh)}, sh.Parts)
	case ir.Ramp:
		return Each(sh.Parts, func(i int) Reg {
			return l.Tabulated(t.Size(), sh.Lanes, func(k int) int64 { return int64(i*sh.Lanes+k) * op.Imm })
		})
	case ir.First:
		if v := op.Args[0]; t.IsFloat() && l.Near(v, ir.Shuffle) {
			return l.Shuffle(t.Size(), 1, l.picksOf(v.Def))
		} else if t.IsFloat() {
			return l.Parts(v)[:1]
		}
		return []Reg{l.selector.FirstLane(op.Args[0])}
	case ir.Insert:
		return []Reg{l.selector.Insert(op)}
	}
	return l.Shuffle(t.Size(), t.Lanes(), l.picksOf(op))
}

// picksOf says where each lane of a Shuffle comes from.
func (l *Lowering) picksOf(op *ir.Op) func(k int) Pick {
	var all []Pick
	for _, arg := range op.Args {
		parts, perPart := l.Parts(arg), l.ShapeOf(arg.Type).Lanes
		for k := range arg.Type.Lanes() {
			all = append(all, PickOf(parts, perPart, k))
		}
	}
	picks := op.Picks()
	return func(k int) Pick { return all[picks[k]] }
}

// Shuffle returns the parts of a vector whose lane k is from(k).
func (l *Lowering) Shuffle(laneBytes, lanes int, from func(k int) Pick) []Reg {
	sh := l.ShapeFor(lanes, laneBytes)
	return Each(sh.Parts, func(i int) Reg {
		picks := make([]Pick, sh.Lanes)
		for k := range picks {
			picks[k] = from(i*sh.Lanes + k)
		}
		return l.selector.ShufflePart(laneBytes, picks)
	})
}

// Sources returns the registers that picks take from, in order of first use.
func Sources(picks []Pick) (sources []Reg) {
	for _, p := range picks {
		if !slices.Contains(sources, p.Reg) {
			sources = append(sources, p.Reg)
		}
	}
	return sources
}

// Follows reports whether each pick is the one that pattern gives for its lane.
func Follows(picks []Pick, pattern func(k int) Pick) bool {
	for k, p := range picks {
		if p != pattern(k) {
			return false
		}
	}
	return true
}

// IsPiece reports whether picks are an aligned run of one register.
func IsPiece(picks []Pick) bool {
	return picks[0].Lane%len(picks) == 0 && Follows(picks, func(k int) Pick { return Pick{picks[0].Reg, picks[0].Lane + k} })
}

// IsUniform reports whether all picks are the same.
func IsUniform(picks []Pick) bool { return Follows(picks, func(int) Pick { return picks[0] }) }

// Refine splits each lane into n.
func Refine(picks []Pick, n int) (finer []Pick) {
	for _, p := range picks {
		for k := range n {
			finer = append(finer, Pick{p.Reg, p.Lane*n + k})
		}
	}
	return finer
}
