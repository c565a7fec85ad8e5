package vector

// This file has two ways round taking short records apart lane by lane, which costs many shuffles.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// widensToRecord reports whether the fields of a dense group of loads are used
// only when widened to its own size, as the halves of a stereo sample are in a mix.
func (v *vectorizer) widensToRecord(g *group) bool {
	t := g.leader.AccessType()
	size := t.Size() * len(g.members)
	if !g.dense || !t.IsInt() || g.short || size != 2 && size != 4 || v.products != nil {
		return false
	}
	if v.narrowestUse == nil {
		v.narrowestUse = narrowestUses(v.loop)
	}
	return !slices.ContainsFunc(g.members, func(op *ir.Op) bool { return op != nil && v.narrowestUse[op.Result()] < size })
}

// narrowestUses returns the least size in which each loaded value is needed.
func narrowestUses(loop *ir.Op) map[*ir.Value]int {
	sizes := map[*ir.Value]int{}
	for op := range loop.Nested() {
		for _, x := range op.Args {
			size := x.Type.Size()
			if op.Code == ir.Convert {
				size = op.Result().Type.Size()
			}
			if x.Is(ir.Load) && (sizes[x] == 0 || size < sizes[x]) {
				sizes[x] = size
			}
		}
	}
	return sizes
}

// loadAsIntegers reads each record as one lane, and shifts its fields out.
func (w *widener) loadAsIntegers(g *group) {
	t := g.leader.AccessType()
	wide := ir.IntType(t.Size()*len(g.members), t.IsSigned())
	records := w.Load(wide.Vector(w.lanes), w.get(g.leader.Args[0]), w.at(g, 0, 0))
	for k, op := range g.members {
		if op == nil {
			continue
		}
		field := w.WithInt(ir.Shr, records, int64(k*t.Bits()))
		if above := wide.Bits() - (k+1)*t.Bits(); above > 0 && t.IsSigned() {
			field = w.WithInt(ir.Shr, w.WithInt(ir.Shl, records, int64(above)), int64(wide.Bits()-t.Bits()))
		} else if above > 0 {
			field = w.WithInt(ir.And, field, 1<<t.Bits()-1)
		}
		w.loaded(op, w.Convert(t, field))
		w.extended[op.Result()] = w.Convert(wide.Signed(), field)
	}
}

// shortcut returns v as one shuffle, if shuffles alone have made it from at most two vectors.
// That is so when a loop only reorders or drops fields.
func (w *widener) shortcut(v *ir.Value) *ir.Value {
	var sources []*ir.Value
	picksOf, picks := map[*ir.Value][]int{}, make([]int, v.Type.Lanes())
	for l := range picks {
		source, lane := v, l
		for source.Is(ir.Shuffle) && source.Block() == w.Block {
			if picksOf[source] == nil {
				picksOf[source] = source.Def.Picks()
			}
			args := source.Def.Args
			for lane = picksOf[source][lane]; lane >= args[0].Type.Lanes(); args = args[1:] {
				lane -= args[0].Type.Lanes()
			}
			source = args[0]
		}
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
		if !source.Is(ir.Load) || source.Type != v.Type || len(sources) > 2 {
			return v
		}
		picks[l] = slices.Index(sources, source)*len(picks) + lane
	}
	return w.Shuffle(len(picks), func(l int) int { return picks[l] }, sources...)
}
