package main

// This file fits polynomials by Remez's exchange algorithm, on a grid. The
// coefficients are rounded one at a time, lowest first, and after each the
// higher ones are fitted again, so that they make up for its rounding.

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft-go/weft/internal/mathlib/precise"
)

type number = precise.Number

// A target gives the value wanted at x, and what an error of 1 there costs.
type target func(x number) (value number, weight float64)

type point struct {
	x, y   number
	weight float64
}

// gridSize is even, which keeps the middle of a range off the grid.
const gridSize = 600

// fit returns coefficients with the given number of bits, and their greatest weighted error.
func fit(f target, lo, hi float64, terms, bits int) (coefficients []float64, worst float64) {
	grid := make([]point, gridSize)
	for i := range grid {
		p := &grid[i]
		p.x = precise.Of((lo+hi)/2 - (hi-lo)/2*math.Cos(math.Pi*(float64(i)+0.5)/gridSize))
		p.y, p.weight = f(p.x)
	}
	for ; terms > 0; terms-- {
		c := minimax(grid, terms)[0].Round(bits)
		coefficients = append(coefficients, c.Float64())
		for i, p := range grid {
			grid[i].y, grid[i].weight = p.y.Sub(c).Div(p.x), p.weight*math.Abs(p.x.Float64())
		}
	}
	for _, e := range residuals(grid, nil) {
		worst = max(worst, math.Abs(e))
	}
	return coefficients, worst
}

func residuals(grid []point, coefficients []number) []float64 {
	errors := make([]float64, len(grid))
	for i, p := range grid {
		sum := precise.Of(0)
		for _, c := range slices.Backward(coefficients) {
			sum = sum.Mul(p.x).Add(c)
		}
		errors[i] = p.y.Sub(sum).Float64() * p.weight
	}
	return errors
}

// minimax returns the polynomial whose greatest error on the grid is least.
func minimax(grid []point, terms int) (coefficients []number) {
	reference := make([]int, terms+1)
	for i := range reference {
		reference[i] = (2*i + 1) * len(grid) / (2*terms + 2)
	}
	for range 40 {
		coefficients = level(grid, reference)
		next := extrema(residuals(grid, coefficients), terms+1)
		if len(next) <= terms || slices.Equal(next, reference) {
			break
		}
		reference = next
	}
	return coefficients
}

// level returns the polynomial whose errors at the reference are equal and alternate.
func level(grid []point, reference []int) []number {
	rows := make([][]number, len(reference))
	for i, at := range reference {
		p, power := grid[at], precise.Of(1)
		for range len(reference) - 1 {
			rows[i], power = append(rows[i], power), power.Mul(p.x)
		}
		rows[i] = append(rows[i], precise.Of(float64(1-i%2*2)/p.weight), p.y)
	}
	return solve(rows)[:len(reference)-1]
}

// solve is Gauss-Jordan elimination. The minors of these systems do not vanish, so it needs no pivots.
func solve(rows [][]number) []number {
	for i, pivot := range rows {
		for k, row := range rows {
			if k == i {
				continue
			}
			factor := row[i].Div(pivot[i])
			for j := range row {
				row[j] = row[j].Sub(factor.Mul(pivot[j]))
			}
		}
	}
	solution := make([]number, len(rows))
	for i, row := range rows {
		solution[i] = row[len(rows)].Div(row[i])
	}
	return solution
}

// extrema returns the places of at most n peaks of alternating sign, the highest among them.
func extrema(errors []float64, n int) []int {
	peaks := []int{0}
	for i, e := range errors {
		switch last := &peaks[len(peaks)-1]; {
		case math.Signbit(e) != math.Signbit(errors[*last]):
			peaks = append(peaks, i)
		case math.Abs(e) > math.Abs(errors[*last]):
			*last = i
		}
	}
	byHeight := func(i, j int) int { return cmp.Compare(math.Abs(errors[i]), math.Abs(errors[j])) }
	for len(peaks) > n {
		// An end can go alone. Any other peak takes a neighbour along, to keep the alternation.
		last := len(peaks) - 1
		k := slices.Index(peaks, slices.MinFunc(peaks, byHeight))
		gone := []int{peaks[k]}
		switch {
		case len(peaks) == n+1:
			gone[0] = slices.MinFunc([]int{peaks[0], peaks[last]}, byHeight)
		case 0 < k && k < last:
			gone = append(gone, slices.MinFunc([]int{peaks[k-1], peaks[k+1]}, byHeight))
		}
		peaks = slices.DeleteFunc(peaks, func(at int) bool { return slices.Contains(gone, at) })
	}
	return peaks
}
