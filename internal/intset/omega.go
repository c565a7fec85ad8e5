package intset

// This file decides emptiness by the Omega test (Pugh, 1991). Equalities go by
// changes of variable, and inequalities by Fourier-Motzkin elimination. That
// is exact over the integers when one side of each pair of bounds has
// coefficient 1. Otherwise the answer lies between the real shadow and the dark
// shadow, and what is between them is searched plane by plane.

import (
	"cmp"
	"slices"
)

// Limits on one query. Loop nests need a few dozen rows.
const (
	maxRowsMade = 200_000
	maxRowsHeld = 1000
)

// A solver does the arithmetic of one query. Once it has given up, its results
// mean nothing.
type solver struct {
	width  int
	batch  int // rows to allocate at a time
	made   int
	arena  []int64
	gaveUp bool
}

// A problem has rows of one width, and owns them.
type problem struct{ equalities, inequalities []Expr }

func (s *solver) load(set *Set) problem {
	s.width, s.batch = set.vars+1, len(set.equalities)+len(set.inequalities)+8
	return problem{s.copyRows(set.equalities), s.copyRows(set.inequalities)}
}

func (s *solver) newRow() Expr {
	if s.made++; s.made > maxRowsMade {
		s.gaveUp = true
	}
	if len(s.arena) < s.width {
		s.arena = make([]int64, s.batch*s.width)
	}
	row := s.arena[:s.width:s.width]
	s.arena = s.arena[s.width:]
	return row
}

func (s *solver) copyRows(rows []Expr) []Expr {
	copies := make([]Expr, len(rows))
	for i, e := range rows {
		copies[i] = s.newRow()
		copy(copies[i], e)
		for _, c := range e {
			s.gaveUp = s.gaveUp || !inRange(c)
		}
	}
	return copies
}

func (s *solver) mulAdd(a, x, b, y int64) int64 {
	sum, ok := mulAdd(a, x, b, y)
	if !ok {
		s.gaveUp = true
		return 0
	}
	return sum
}

// combine returns a*e + b*f.
func (s *solver) combine(a int64, e Expr, b int64, f Expr) Expr {
	sum := s.newRow()
	for v := range sum {
		if e[v]|f[v] != 0 {
			sum[v] = s.mulAdd(a, e[v], b, f[v])
		}
	}
	return sum
}

func (s *solver) feasible(p problem) bool {
	for !s.gaveUp {
		rows, ok := s.solveEqualities(p)
		if ok {
			rows, ok = tighten(rows)
		}
		if !ok {
			return false
		}
		v, unit := cheapest(rows, nil)
		if v == 0 {
			return true
		}
		if unit {
			p = problem{inequalities: s.shadow(rows, v, false)}
		} else if pinned := pinnedRow(rows); pinned != nil {
			p = problem{s.copyRows([]Expr{pinned}), rows}
		} else {
			return s.betweenShadows(rows, v)
		}
	}
	return false
}

// solveEqualities returns inequalities that have a solution just if p has.
func (s *solver) solveEqualities(p problem) (rows []Expr, consistent bool) {
	for i, e := range p.equalities {
		g := e.content()
		if g == 0 && e[0] == 0 {
			continue
		}
		if g == 0 || e[0]%g != 0 {
			return nil, false
		}
		for v := range e {
			e[v] /= g
		}
		// Euclid's algorithm on the coefficients. Its last step, with a
		// coefficient of 1, takes that variable out of every row.
		for done := false; !done && !s.gaveUp; {
			v := e.smallest()
			done = abs(e[v]) == 1
			step := s.newRow()
			for u, c := range e {
				if u != v || done {
					step[u] = FloorDiv(c, e[v])
				}
			}
			s.substitute(p.equalities[i:], v, step)
			s.substitute(p.inequalities, v, step)
		}
	}
	return p.inequalities, true
}

// substitute replaces variable v by v - step.
func (s *solver) substitute(rows []Expr, v int, step Expr) {
	for _, e := range rows {
		if c := e[v]; c != 0 {
			for u, d := range step {
				if d != 0 {
					e[u] = s.mulAdd(1, e[u], -c, d)
				}
			}
		}
	}
}

// tighten rounds each inequality to the integers, and keeps the strongest of
// those that are parallel. It works in place.
func tighten(rows []Expr) (tight []Expr, consistent bool) {
	tight = rows[:0]
	prints := make([]int64, 0, 64)
	for _, e := range rows {
		g := e.content()
		if g == 0 {
			if e[0] < 0 {
				return nil, false
			}
			continue
		}
		for v := 0; g > 1 && v < len(e); v++ {
			e[v] = FloorDiv(e[v], g)
		}
		novel, mine := true, e.fingerprint()
		for i, theirs := range prints {
			if theirs != mine {
				continue
			}
			switch f, d := tight[i], direction(e, tight[i]); {
			case d > 0:
				f[0], novel = min(f[0], e[0]), false
			case d < 0 && e[0]+f[0] < 0:
				return nil, false
			}
		}
		if novel {
			tight, prints = append(tight, e), append(prints, mine)
		}
	}
	return tight, true
}

// pinnedRow finds a row that its opposite forces to be zero.
func pinnedRow(rows []Expr) Expr {
	for i, e := range rows {
		for _, f := range rows[:i] {
			if e[0]+f[0] == 0 && direction(e, f) < 0 {
				return e
			}
		}
	}
	return nil
}

// cheapest picks the variable to eliminate next, or 0 if none is left. Unit
// says that its elimination is exact.
func cheapest(rows []Expr, keep func(int) bool) (best int, unit bool) {
	var bestCost int
	for v := 1; len(rows) > 0 && v < len(rows[0]); v++ {
		var lower, upper int
		var mostBelow, mostAbove int64
		for _, e := range rows {
			if e[v] > 0 {
				lower, mostBelow = lower+1, max(mostBelow, e[v])
			} else if e[v] < 0 {
				upper, mostAbove = upper+1, max(mostAbove, -e[v])
			}
		}
		if lower+upper == 0 || keep != nil && keep(v) {
			continue
		}
		exact, cost := min(mostBelow, mostAbove) <= 1, lower*upper-lower-upper
		if best == 0 || exact && !unit || exact == unit && cost < bestCost {
			best, unit, bestCost = v, exact, cost
		}
	}
	return best, unit
}

// shadow eliminates v. The real shadow holds every point that has a rational
// v; the dark shadow holds only points with room for an integer.
func (s *solver) shadow(rows []Expr, v int, dark bool) []Expr {
	result := make([]Expr, 0, len(rows))
	for _, lower := range rows {
		if lower[v] == 0 {
			result = append(result, lower)
		}
		for i := 0; lower[v] > 0 && i < len(rows); i++ {
			if upper := rows[i]; upper[v] < 0 {
				e := s.combine(-upper[v], lower, lower[v], upper)
				if dark {
					e[0] = s.mulAdd(1, e[0], upper[v]+1, lower[v]-1)
				}
				result = append(result, e)
			}
		}
		if len(result) > maxRowsHeld {
			s.gaveUp = true
			return nil
		}
	}
	return result
}

func (s *solver) betweenShadows(rows []Expr, v int) bool {
	if !s.feasible(problem{inequalities: s.shadow(s.copyRows(rows), v, false)}) {
		return false
	}
	if s.feasible(problem{inequalities: s.shadow(s.copyRows(rows), v, true)}) {
		return true
	}
	// A point outside the dark shadow lies close to one of v's lower bounds.
	steepest := -slices.MinFunc(rows, func(e, f Expr) int { return cmp.Compare(e[v], f[v]) })[v]
	for _, lower := range rows {
		if lower[v] <= 0 {
			continue
		}
		reach := FloorDiv(s.mulAdd(steepest-1, lower[v], -1, steepest), steepest)
		for gap := int64(0); gap <= reach && !s.gaveUp; gap++ {
			plane := s.copyRows([]Expr{lower})
			plane[0][0] = s.mulAdd(1, lower[0], -1, gap)
			if s.feasible(problem{plane, s.copyRows(rows)}) {
				return true
			}
		}
	}
	return false
}
