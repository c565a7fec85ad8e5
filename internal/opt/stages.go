package opt

// This file is for loops over stages whose span doubles or halves, as in an FFT
// or a sorting network. The stages with the shortest inner loops take most of the
// time, so each gets a copy in which the span is constant and those loops unroll:
//
//	loop (h) { S(h); yield 2*h }  =>  loop (h) { if h == 1 { S(1) } else if h == 2 { S(2) } ... else { S(h) }; yield 2*h }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/ranges"
)

const (
	maxStageTrips    = 8   // of the inner loop, in a stage that is copied
	maxStageExponent = 4   // of a span that is tried
	maxStageSize     = 120 // operations
)

func specializeStages(f *ir.Func) {
	stages := map[*ir.Op]*ir.Value{} // the span of each
	for op := range f.Body.All() {
		if span := spanOfStage(op); span != nil {
			stages[op] = span
		}
	}
	if len(stages) == 0 {
		return
	}
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		span := stages[op]
		if span == nil || hasScratchAround(op) {
			return nil, false
		}
		return specialize(b, op, span, shortSpans(op, span)), true
	})
	notePositiveSpans(f, stages)
	Optimize(f)
}

// spanOfStage returns what doubles or halves from one run of a nest of two loops to the next, or nil.
func spanOfStage(nest *ir.Op) *ir.Value {
	steps := nest.Parent()
	if !nest.IsLoop() || steps == nil || !steps.IsLoop() || isParallel(steps) || nest.Effects()&ir.Jumps != 0 {
		return nil
	}
	inner := nest.Find((*ir.Op).IsLoop)
	if len(inner) != 1 || inner[0].Code != ir.For || nest.Body().Size() > maxStageSize {
		return nil
	}
	_, params := steps.Carried()
	for k, p := range params {
		if end := steps.Body().Terminator(); end.Code == ir.Yield && p.Type == ir.I64 && isGeometric(end.Args[k], p) {
			return p
		}
	}
	if steps.Code == ir.For && isExponent(steps.Index(), inner[0]) {
		return steps.Index()
	}
	return nil
}

func isGeometric(next, span *ir.Value) bool {
	const sample = 1 << 10
	n, ok := valueAt(next, span, sample, maxStageDepth)
	return ok && (n == 2*sample || n == sample/2)
}

// isExponent reports whether loop's length doubles with each step of a counter.
func isExponent(counter *ir.Value, loop *ir.Op) bool {
	const sample = 10
	n, ok := tripsAt(loop, counter, sample)
	twice, _ := tripsAt(loop, counter, sample+1)
	return ok && n > 1 && twice == 2*n
}

// maxStageDepth is the most operations from a span to what is computed from it.
const maxStageDepth = 6

// valueAt returns what the integer v is if span is n.
func valueAt(v, span *ir.Value, n int64, depth int) (value int64, ok bool) {
	if v == span {
		return n, true
	}
	if v.Def == nil || depth == 0 || !v.Def.Code.IsArithmetic() {
		return v.Int()
	}
	var args [3]uint64
	for k, arg := range v.Def.Args {
		if value, ok = valueAt(arg, span, n, depth-1); !ok {
			return 0, false
		}
		args[k] = uint64(value)
	}
	return int64(ir.Eval(v.Def.Code, v.Type, v.Arg(0).Type, args[0], args[1], args[2])), true
}

func tripsAt(loop *ir.Op, span *ir.Value, n int64) (trips int64, ok bool) {
	polys := poly.Cache{}
	return polys.Of(loop.Args[1]).Sub(polys.Of(loop.Args[0])).Substitute(func(atom *ir.Value) poly.Poly {
		if value, known := valueAt(atom, span, n, maxStageDepth); known {
			return poly.Const(value)
		}
		return poly.Atom(atom)
	}).Int()
}

// shortSpans returns those at which the inner loop of a stage is short.
func shortSpans(nest *ir.Op, span *ir.Value) (spans []int64) {
	inner, steps := nest.Find((*ir.Op).IsLoop)[0], nest.Parent()
	if _, fixed := tripsAt(inner, nil, 0); fixed {
		return nil
	}
	for exponent := range int64(maxStageExponent + 1) {
		n := int64(1) << exponent
		if steps.Code.IsCounted() && span == steps.Index() {
			n = exponent
		}
		if trips, ok := tripsAt(inner, span, n); ok && 0 < trips && trips <= maxStageTrips {
			spans = append(spans, n)
		}
	}
	return spans
}

// specialize emits a copy of nest for each of the spans, and then nest itself.
func specialize(b *ir.Builder, nest *ir.Op, span *ir.Value, spans []int64) []*ir.Value {
	if len(spans) == 0 {
		return ir.NewCloner(b).Op(nest).Results
	}
	return b.If(b.Eq(span, b.Int(spans[0])), func() []*ir.Value {
		cloner := ir.NewCloner(b)
		cloner.Bind([]*ir.Value{span}, b.Int(spans[0]))
		for _, op := range span.Block().Ops { // those before nest
			if op.IsPure() {
				cloner.Op(op)
			}
		}
		copied := cloner.Op(nest)
		if trips, _ := tripsAt(nest.Find((*ir.Op).IsLoop)[0], span, spans[0]); trips == maxStageTrips {
			copied.Find((*ir.Op).IsLoop)[0].Lanes = maxStageTrips // it fills a vector by itself
		}
		return copied.Results
	}, func() []*ir.Value { return specialize(b, nest, span, spans[1:]) })
}

// hasScratchAround reports whether an outer loop makes a slice in each iteration.
// Its iterations then share the lanes, and short loops cost nothing.
func hasScratchAround(op *ir.Op) bool {
	for outer := op.EnclosingLoop(); outer != nil; outer = outer.EnclosingLoop() {
		if outer.Code == ir.For && slices.ContainsFunc(outer.Body().Ops, func(op *ir.Op) bool { return op.Code == ir.Alloc }) {
			return true
		}
	}
	return false
}

// notePositiveSpans spells out that a span which doubles from a positive start,
// and stops before it overflows, is positive. Loops that step by it can then be counted.
func notePositiveSpans(f *ir.Func, stages map[*ir.Op]*ir.Value) {
	var positive []*ir.Value
	spans := map[*ir.Value]bool{}
	for _, span := range stages {
		spans[span] = true
	}
	ranges.Walk(f, func(end *ir.Op, facts *ranges.Facts) {
		if end.Code != ir.Yield || end.Parent() == nil || end.Parent().Code != ir.Loop {
			return
		}
		for k, next := range end.Args {
			span := end.Block.Params[k]
			doubles := (next.Is(ir.Mul) && next.Arg(1).IsInt(2) || next.Is(ir.Shl) && next.Arg(1).IsInt(1)) && next.Arg(0) == span
			if start, _ := end.Parent().Args[k].Int(); spans[span] && doubles && start > 0 && facts.Of(span).Hi < farAway {
				positive = append(positive, span)
			}
		}
	})
	for _, span := range positive {
		body := span.Block()
		start := body.Parent.Args[slices.Index(body.Params, span)]
		b := &ir.Builder{Func: f, Block: &ir.Block{}, Pos: body.Parent.Pos}
		body.Replace([]*ir.Value{span}, b.Max(span, start))
		body.Prepend(b.Block.Ops...)
	}
}
