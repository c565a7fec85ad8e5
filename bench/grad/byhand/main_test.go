package main

import (
	"math"
	"slices"
	"testing"
)

func TestBothSidesAgree(t *testing.T) {
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-9*max(1, math.Abs(y)) }
	for _, c := range cases {
		for _, n := range []int{8, 70, 9000} {
			var generated, written trial
			weft, plain := c.prepare(&generated, n, false), c.prepare(&written, n, true)
			for m, mode := range modes {
				got, want := weft[m](), plain[m]()
				if !near(got, want) || !slices.EqualFunc(slices.Concat(generated.arrays...), slices.Concat(written.arrays...), near) {
					t.Errorf("the %s of %s differs at %d elements; its results add up to %v, want %v", mode, c.name, n, got, want)
				}
			}
		}
	}
}
