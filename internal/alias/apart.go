package alias

// This file compares two pointers at one moment. They can then be apart although
// each may point into either of two buffers, as in a time loop that exchanges its arrays.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// maxSteps bounds the search for one answer.
const maxSteps = 32

// AreApart reports whether p and q point into different arrays wherever both are in scope.
// That says nothing of p in one iteration of a loop and q in another.
func (a *Analysis) AreApart(p, q *ir.Value) bool {
	return (&comparison{Analysis: a}).apart(p, q)
}

// A comparison takes the pairs that it has met to be apart, which is an induction over the iterations.
type comparison struct {
	*Analysis
	met [][2]*ir.Value
}

func (c *comparison) apart(p, q *ir.Value) bool {
	pair := [2]*ir.Value{p, q}
	switch {
	case !c.MayAlias(p, q), slices.Contains(c.met, pair):
		return true
	case p == q || len(c.met) == maxSteps:
		return false
	case isMadeAfter(p, q) || isMadeAfter(q, p):
		return true
	}
	c.met = append(c.met, pair)
	ways := sourcesOf(p, q)
	return ways != nil && !slices.ContainsFunc(ways, func(from [2]*ir.Value) bool { return !c.apart(from[0], from[1]) })
}

// isMadeAfter reports whether p is an array that did not exist when q was found.
func isMadeAfter(p, q *ir.Value) bool {
	if !p.Is(ir.Alloc) {
		return false
	}
	if p.Block() != q.Block() {
		return q.Block().Depth() < p.Block().Depth()
	}
	return q.Def == nil || q.Def.Position() < p.Def.Position()
}

// sourcesOf returns the pairs from which p and q may get their values together, or nil.
func sourcesOf(p, q *ir.Value) (pairs [][2]*ir.Value) {
	among := func(values []*ir.Value, ways ...[]*ir.Value) {
		for _, from := range ways {
			pairs = append(pairs, [2]*ir.Value{from[slices.Index(values, p)], from[slices.Index(values, q)]})
		}
	}
	switch {
	case p.Is(ir.Select) && q.Is(ir.Select) && p.Arg(0) == q.Arg(0):
		return [][2]*ir.Value{{p.Arg(1), q.Arg(1)}, {p.Arg(2), q.Arg(2)}}
	case p.Is(ir.If) && p.Def == q.Def:
		for _, arm := range p.Def.Regions {
			if !arm.Breaks() {
				among(p.Def.Results, arm.Terminator().Args)
			}
		}
	case p.Def == nil && q.Def == nil && p.Block() == q.Block() && !p.IsConst():
		if loop := p.Block().Parent; (loop.Code == ir.For || loop.Code == ir.Loop) && !p.Block().Breaks() {
			initial, params := loop.Carried()
			among(params, initial, p.Block().Terminator().Args)
		}
	}
	return pairs
}
