package randkernel

// This file writes //weft:schedule directives. They are not always legal: the
// compiler may refuse one, but it must not change a result.

import (
	"fmt"
	"slices"
	"strings"
)

// A stage is a slice, and the counters of the loops that write it.
type stage struct {
	name  string
	loops []string
}

// noteStage records that the loops around write an element.
func (g *generator) noteStage(element string) {
	s := &stage{name: strings.Split(element, "[")[0]}
	for _, l := range g.loops {
		s.loops = append(s.loops, l.index)
	}
	if s.loops != nil && !slices.ContainsFunc(g.stages, func(other *stage) bool { return other.name == s.name }) {
		g.stages = append(g.stages, s)
	}
}

// schedules returns some directives, of one command each.
func (g *generator) schedules() (text string) {
	if g.stages == nil || !g.sometimes("schedule", 50) {
		return ""
	}
	for range 1 + g.IntN(5) {
		i := g.IntN(len(g.stages))
		text += fmt.Sprintf("//weft:schedule cpu %s.%s\n", g.stages[i].name, g.command(g.stages[i], g.stages[(i+1)%len(g.stages)]))
	}
	return text
}

func (g *generator) command(s, next *stage) string {
	order := g.Perm(len(s.loops))[:min(2, len(s.loops))]
	slices.Sort(order)
	i, j := s.loops[order[0]], s.loops[order[len(order)-1]]
	size := func() string { return pick(g, "2", "3", "4", "5", "8", "16", "32") }
	with := func(name string, args ...string) func() string { return func() string { return apply(name, args...) } }
	splitting := func(command string, loops ...string) func() string {
		return func() string {
			args := slices.Clone(loops)
			for _, l := range loops {
				at := slices.Index(s.loops, l)
				s.loops, args = slices.Replace(s.loops, at, at+1, l+"0", l+"1"), append(args, size())
			}
			return apply(command, args...)
		}
	}
	choices := []func() string{
		splitting("split", pick(g, i, j)), with("reverse", j), with("shift", pick(g, i, j), pick(g, "1", "-2", "3")),
		with("unroll", j, pick(g, "2", "3", "4")), with("vectorize", pick(g, i, j)), with("vectorize", j, pick(g, "4", "8", "16", "32")),
		with("vectorize", i), with("vectorize", i, pick(g, "2", "8", "32", "64")), with("parallel", pick(g, i, j)), with("fission", i),
		with("peel", j), with("divide", j), with("pivot", j), with("strips", i, size()), with("time_tile", i, size(), size()),
	}
	if i != j {
		choices = append(choices, splitting("tile", i, j), splitting("tile", i, j), with("interchange", i, j),
			with("interchange", i, j), with("skew", i, j, pick(g, "1", "2")), with("coalesce", i, j), with("partition", i, j),
			with("align", i, j))
	}
	if at := pick(g, next.loops...); next != s {
		choices = append(choices, with("inline"), with("fuse", next.name, at), with("compute_at", next.name, at),
			with("compute_at", next.name, at), with("store_at", next.name, next.loops[0]), with("cache", next.name, i))
	}
	return pick(g, choices...)()
}
