// Package intset decides questions about sets of integer points that are
// bounded by affine constraints. It knows nothing of the IR.
//
// Its answers are exact, or it says that it has none: numbers never wrap
// around, and work is bounded.
package intset

import (
	"errors"
	"slices"
)

// ErrTooHard means that an answer needs numbers past 62 bits, or too much work.
var ErrTooHard = errors.New("intset: the problem is too hard")

// A Set holds the integer points that meet all of its constraints. The zero
// value has no variables and no constraints. A parameter is a variable like
// any other: one that the caller does not project out.
//
// Is there an odd multiple of 4 below n?
//
//	var s Set
//	x, n, k := s.NewVar(), s.NewVar(), s.NewVar()  // 1, 2 and 3
//	s.AtLeastZero(Expr{-1, -4, 1})                 // n - 4x - 1 >= 0
//	s.Zero(Expr{-1, 4, 0, -2})                     // 4x = 2k + 1
//	s.Empty()                                      // true, although rationals would fit
type Set struct {
	vars         int
	equalities   []Expr
	inequalities []Expr
}

// NewVar adds a variable that may be any integer. Variables count from 1.
func (s *Set) NewVar() int {
	s.vars++
	return s.vars
}

// AtLeastZero keeps the points where e >= 0. The set holds on to e.
func (s *Set) AtLeastZero(e Expr) { s.inequalities = append(s.inequalities, e) }

// Zero keeps the points where e = 0. The set holds on to e.
func (s *Set) Zero(e Expr) { s.equalities = append(s.equalities, e) }

// Clone returns a set that can be constrained further without changing s.
func (s *Set) Clone() Set {
	return Set{s.vars, slices.Clip(s.equalities), slices.Clip(s.inequalities)}
}

// Empty reports whether s has no point.
func (s *Set) Empty() (bool, error) {
	var work solver
	found := work.feasible(work.load(s))
	if work.gaveUp {
		return false, ErrTooHard
	}
	return !found, nil
}

// Project eliminates the variables that keep rejects. It returns expressions
// over the others that are at least zero at every point of s. If exact is true,
// every point where they all are comes from a point of s.
func (s *Set) Project(keep func(v int) bool) (inequalities []Expr, exact bool, err error) {
	var work solver
	p := work.load(s)
	for _, e := range p.equalities {
		p.inequalities = append(p.inequalities, e, work.combine(-1, e, 0, e))
	}
	rows := p.inequalities
	for exact = true; !work.gaveUp; {
		var consistent bool
		if rows, consistent = tighten(rows); !consistent {
			return []Expr{{-1}}, true, nil
		}
		v, unit := cheapest(rows, keep)
		if v == 0 {
			return rows, exact, nil
		}
		rows, exact = work.shadow(rows, v, false), exact && unit
	}
	return nil, false, ErrTooHard
}
