package intset

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
)

const boxRadius = 4

// randomSet has constraints with small coefficients. If boxed, it lies within boxRadius of the origin.
func randomSet(r *rand.Rand, vars int, boxed bool) Set {
	var s Set
	for range vars {
		if v := s.NewVar(); boxed {
			for _, sign := range []int64{1, -1} {
				e := append(make(Expr, v), sign)
				e[0] = boxRadius
				s.AtLeastZero(e)
			}
		}
	}
	for range 2 + r.IntN(5) {
		e := Expr{r.Int64N(31) - 18}
		for range vars {
			e = append(e, (r.Int64N(15)-7)*min(r.Int64N(4), 1))
		}
		if r.IntN(6) == 0 {
			s.Zero(e)
		} else {
			s.AtLeastZero(e)
		}
	}
	return s
}

type point [4]int64 // element 0 is 1, for the constant

func holds(rows []Expr, p point, equal bool) bool {
	for _, e := range rows {
		var sum int64
		for v, c := range e {
			sum += c * p[v]
		}
		if sum < 0 || equal && sum > 0 {
			return false
		}
	}
	return true
}

func box() (points []point) {
	const side = 2*boxRadius + 1
	for n := range int64(side * side * side) {
		points = append(points, point{1, n%side - boxRadius, n/side%side - boxRadius, n/side/side - boxRadius})
	}
	return points
}

func TestAgainstEnumeration(t *testing.T) {
	r, points := rand.New(rand.NewPCG(1, 2)), box()
	var empties, exacts int
	const trials = 4000
	for range trials {
		s := randomSet(r, 3, true)
		shadow := map[[2]int64]bool{}
		for _, p := range points {
			if holds(s.equalities, p, true) && holds(s.inequalities, p, false) {
				shadow[[2]int64(p[1:])] = true
			}
		}
		empty, err := s.Empty()
		if err != nil || empty != (len(shadow) == 0) {
			t.Fatalf("%v: Empty = %v, %v, but it has %d points", s, empty, err, len(shadow))
		}
		rows, exact, err := s.Project(func(v int) bool { return v < 3 })
		for _, p := range points {
			if got, want := holds(rows, p, false), shadow[[2]int64(p[1:])]; err != nil || got != want && (want || exact) {
				t.Fatalf("%v: projection %v (exact %v, %v) is wrong at %v", s, rows, exact, err, p[1:3])
			}
		}
		if empty {
			empties++
		} else if exact {
			exacts++
		}
	}
	if empties < trials/5 || empties > trials*4/5 || exacts == 0 {
		t.Errorf("%d sets were empty and %d projections exact: the test is lopsided", empties, exacts)
	}
}

func TestOverflowIsReported(t *testing.T) {
	const big = 1 << 40
	for _, rows := range [][]Expr{
		{{math.MinInt64, 1}},
		{{0, big + 1, -big}, {5, -big - 3, big + 7}, {-1, big - 1, big + 9}, {big, -big - 11, -big - 5}},
	} {
		s := Set{vars: 2, inequalities: rows}
		if _, err := s.Empty(); !errors.Is(err, ErrTooHard) {
			t.Errorf("%v: got %v, want ErrTooHard", rows, err)
		}
	}
}
