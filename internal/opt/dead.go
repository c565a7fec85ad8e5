package opt

// This file removes what no effect depends on. It marks from the effects
// backwards, so a carried value that feeds only itself goes too.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type liveness struct {
	values  []bool // by Value.ID
	regions map[*ir.Op]bool
	breaks  map[*ir.Op][]*ir.Op // by target
}

// removeDead reports whether it removed a region or one of a region's values.
func removeDead(f *ir.Func) bool {
	l := &liveness{values: make([]bool, f.NumValues()), regions: map[*ir.Op]bool{}, breaks: map[*ir.Op][]*ir.Op{}}
	var roots []*ir.Op
	for op := range f.Body.All() {
		if op.Code == ir.Break {
			l.breaks[op.Target] = append(l.breaks[op.Target], op)
		} else if isRoot(op) {
			roots = append(roots, op)
		}
	}
	for _, op := range roots {
		l.needOp(op)
	}
	return l.sweep(f.Body)
}

func isRoot(op *ir.Op) bool { return op.Code.OwnEffects()&(ir.Writes|ir.Faults|ir.Spins) != 0 }

// isWhole reports whether op must keep all its arguments, parameters and results.
func isWhole(op *ir.Op) bool {
	switch op.Code {
	case ir.If, ir.Loop, ir.For, ir.Reduce:
		return false
	case ir.Scope:
		return op.Has(ir.Associative) || len(op.Args) > 0
	}
	return true
}

func (l *liveness) needAll(values []*ir.Value) {
	for _, v := range values {
		l.need(v)
	}
}

func (l *liveness) needOp(op *ir.Op) {
	if op == nil || op.Regions != nil && l.regions[op] {
		return
	}
	if op.Regions != nil {
		l.regions[op] = true
		for _, exit := range l.breaks[op] {
			l.needOp(exit.Parent())
		}
	}
	switch {
	case isWhole(op):
		l.needAll(op.Args)
		l.needRegions(op)
	case op.Code == ir.If:
		l.need(op.Args[0])
	case op.Code.IsCounted():
		l.needAll(op.Args[:2])
	}
	l.needOp(op.Parent())
}

func (l *liveness) needRegions(op *ir.Op) {
	for _, region := range op.Regions {
		l.needAll(op.Results)
		l.needAll(region.Params)
		if !region.Breaks() {
			l.needAll(region.Terminator().Args)
		}
	}
}

func (l *liveness) need(v *ir.Value) {
	if l.values[v.ID] || v.IsConst() {
		return
	}
	l.values[v.ID] = true
	switch op := v.Def; {
	case op == nil:
		l.needParam(v.Block(), slices.Index(v.Block().Params, v))
	case op.Regions == nil:
		l.needOp(op)
	default:
		l.needOp(op)
		l.needResult(op, slices.Index(op.Results, v))
	}
}

func (l *liveness) needParam(b *ir.Block, k int) {
	switch op := b.Parent; {
	case isWhole(op):
	case op.Code == ir.Loop:
		l.need(op.Args[k])
		l.needYielded(op, k)
	case b != op.Body():
		l.need(op.Results[k%len(op.Results)])
	case k > 0:
		l.need(op.Results[k-1])
	}
}

func (l *liveness) needResult(op *ir.Op, k int) {
	for _, exit := range l.breaks[op] {
		l.need(exit.Args[k])
	}
	if op.Code.IsCounted() {
		l.need(op.Args[2+k])
	}
	if op.Code != ir.Loop && op.Code != ir.Scan {
		l.needYielded(op, k)
	}
}

func (l *liveness) needYielded(op *ir.Op, k int) {
	for _, region := range op.Regions {
		if !region.Breaks() {
			l.need(region.Terminator().Args[k])
		}
	}
}

func (l *liveness) isLive(v *ir.Value) bool { return l.values[v.ID] }

func (l *liveness) sweep(b *ir.Block) (reshaped bool) {
	b.Ops = slices.DeleteFunc(b.Ops, func(op *ir.Op) bool {
		switch {
		case op.Regions == nil:
			return op != b.Terminator() && !isRoot(op) && !slices.ContainsFunc(op.Results, l.isLive)
		case !l.regions[op]:
			reshaped = true
			return true
		case !isWhole(op):
			reshaped = l.trim(op) || reshaped
		}
		for _, region := range op.Regions {
			reshaped = l.sweep(region) || reshaped
		}
		return false
	})
	return reshaped
}

// trim drops the dead results and carried values of op.
func (l *liveness) trim(op *ir.Op) bool {
	before := len(op.Args) + len(op.Results)
	for _, exit := range l.breaks[op] {
		exit.Args = ir.Keep(exit.Args, op.Results, l.isLive)
	}
	if op.Code == ir.Loop {
		keepCarried(op, op.Body().Params, l.isLive)
		op.Results = ir.Keep(op.Results, op.Results, l.isLive)
	} else {
		keepCarried(op, op.Results, l.isLive)
	}
	if op.Code == ir.Reduce && len(op.Results) == 0 {
		op.Code, op.Regions, op.Flags = ir.For, op.Regions[:1], op.Flags&^(ir.Exact|ir.Ordered)
	}
	return len(op.Args)+len(op.Results) < before
}

// keepCarried keeps the kth value that op's regions yield if keep(keys[k]), with
// the arguments, parameters and results that go with it.
func keepCarried(op *ir.Op, keys []*ir.Value, keep func(*ir.Value) bool) {
	if !slices.ContainsFunc(keys, func(v *ir.Value) bool { return !keep(v) }) {
		return
	}
	for _, region := range op.Regions {
		if end := region.Terminator(); end.Code == ir.Yield {
			end.Args = ir.Keep(end.Args, keys, keep)
		}
	}
	if op.IsLoop() {
		op.Args, op.Body().Params = ir.Keep(op.Args, keys, keep), ir.Keep(op.Body().Params, keys, keep)
	}
	if op.Code == ir.Reduce {
		op.Regions[1].Params = ir.Keep(op.Regions[1].Params, slices.Repeat(keys, 2), keep)
	}
	if op.Code != ir.Loop {
		op.Results = ir.Keep(op.Results, keys, keep)
	}
}
