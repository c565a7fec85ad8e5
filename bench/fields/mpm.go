package main

// This file times a step of the material point method, on a slice and on a field.

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/field"
	"github.com/weft-go/weft/linalg"
)

//weft:kernel
func stepFlat(particles []particle, grid []node, n int) {
	clear(grid)
	//weft:parallel
	for _, p := range particles {
		p.scatter(func(i, j, k int, share node) { grid[(i*n+j)*n+k].add(share) })
	}
	for i := range n {
		for j := range n {
			for k := range n {
				grid[(i*n+j)*n+k].settle([3]int{i, j, k}, n)
			}
		}
	}
	for at, p := range particles {
		particles[at] = p.gather(func(i, j, k int) vec { return grid[(i*n+j)*n+k].v })
	}
}

//weft:kernel
func stepField(particles []particle, grid *field.Grid3[node], n int) {
	grid.Clear()
	//weft:parallel
	for _, p := range particles {
		p.scatter(func(i, j, k int, share node) { grid.Update(i, j, k, func(g *node) { g.add(share) }) })
	}
	//weft:parallel
	for c := range grid.Cells() {
		grid.Update(c[0], c[1], c[2], func(g *node) { g.settle(c, n) })
	}
	for at, p := range particles {
		particles[at] = p.gather(func(i, j, k int) vec { return grid.At(i, j, k).v })
	}
}

//weft:kernel
func energy(particles []particle) (total float64) {
	//weft:parallel
	for _, p := range particles {
		total += float64(p.v.Dot(p.v))
	}
	return total
}

const (
	bunch      = 4 // particles are sorted into cubes of this side
	bunchCells = bunch * bunch * bunch
)

// cellNumbered counts the cells of a grid bunch by bunch.
func cellNumbered(number, n int) (c [3]int) {
	cube, within := number/bunchCells, number%bunchCells
	for axis := len(c) - 1; axis >= 0; axis-- {
		c[axis] = cube%(n/bunch)*bunch + within%bunch
		cube, within = cube/(n/bunch), within/bunch
	}
	return c
}

// sow adds a slightly strained particle in cell c, unless that is in a wall.
func sow(particles []particle, r *rand.Rand, c [3]int, n int) []particle {
	if !isInside(c, n, 2) {
		return particles
	}
	p := particle{strain: linalg.Identity3[float32]()}
	for axis := range c {
		p.x[axis] = float32(c[axis]) + r.Float32()
		p.strain[axis] = p.strain[axis].AddScaled(0.02, vec{r.Float32() - 0.5, r.Float32() - 0.5, r.Float32() - 0.5})
	}
	return append(particles, p)
}

// solid has a particle in each cell of a ball whose blocks make up the given share of the grid.
func solid(n, block int, share float64) scene {
	reach := 0.75 * float64(block+2) // from a particle's cell to the far side of the last block that it touches, on average
	body, r := newBall(n, share, reach), rand.New(rand.NewPCG(1, 2))
	near, particles := ball{body.centre, body.radius + 2*bunch}, make([]particle, 0, int(share*float64(n*n*n)))
	for first := 0; first < n*n*n; first += bunchCells {
		if !near.holds(cellNumbered(first, n)) {
			continue
		}
		for k := range bunchCells {
			if c := cellNumbered(first+k, n); body.holds(c) {
				particles = sow(particles, r, c, n)
			}
		}
	}
	return mpm(n, particles)
}

// droplets returns lone particles all over the grid, at least one.
func droplets(n, block int, share float64) []particle {
	cellsTouched := math.Pow(float64(block+2), 3)
	r := rand.New(rand.NewPCG(3, 4))
	particles := sow(nil, r, [3]int{2, 2, 2}, n)
	for number := 0; number < n*n*n; number += 1 + int(r.ExpFloat64()*cellsTouched/share) {
		particles = sow(particles, r, cellNumbered(number, n), n)
	}
	return particles
}

func mpm(n int, initial []particle) scene {
	start := func(d *weft.Device, s *subject) (weft.Buffer[particle], error) {
		particles, err := weft.Upload(d, initial)
		s.digest = func() (float64, error) { return EnergyOn(d, particles) }
		s.releases = append(s.releases, particles.Close)
		return particles, err
	}
	return scene{
		side: n,
		flat: func(d *weft.Device, s *subject) error {
			particles, err := start(d, s)
			grid, gridErr := newSlice[node](d, s, n)
			s.step = func() error { return StepFlatOn(d, particles, grid, n) }
			return errors.Join(err, gridErr)
		},
		field: func(d *weft.Device, s *subject, layout field.Layout) error {
			particles, err := start(d, s)
			grid, gridErr := newField[node](s, layout)
			s.step = func() error { return StepFieldOn(d, particles, grid, n) }
			s.active = func() (int, error) { return CountOn(d, grid) }
			return errors.Join(err, gridErr)
		},
	}
}
