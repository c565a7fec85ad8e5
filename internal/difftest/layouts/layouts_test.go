package layouts

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/field"
	"github.com/weft-go/weft/internal/difftest/devicetest"
)

var (
	first = flag.Int("first", 0, "the first seed")
	scale = flag.Int("scale", 1, "try this many times as many layouts")
)

// layoutsOn is fewer for the devices whose compilers are slow.
var layoutsOn = map[string]int{"go": 40, "cpu": 24, "simulator": 8, "cuda": 8, "opencl": 2, "opengl": 2}

func TestFieldsActAsMaps(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *weft.Device) {
		for seed := *first; seed < *first+*scale*layoutsOn[d.Name()]; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { trySeed(t, d, seed) })
		}
	})
}

func trySeed(t *testing.T, d *weft.Device, seed int) {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	switch m := newModel(r, 1+(seed+1)%4, d.Name() == "opengl"); m.rank {
	case 1:
		try(t, d, r, m, func() grid1 { return grid1{made(t, m.layout, field.New1[cell])} })
	case 2:
		try(t, d, r, m, func() grid2 { return grid2{made(t, m.layout, field.New2[cell])} })
	case 3:
		try(t, d, r, m, func() grid3 { return grid3{made(t, m.layout, field.New3[cell])} })
	default:
		try(t, d, r, m, func() grid4 { return grid4{made(t, m.layout, field.New4[cell])} })
	}
}

func made[F interface{ Release() error }](t *testing.T, layout field.Layout, newField func(field.Layout) (F, error)) F {
	f, err := newField(layout)
	must(t, err)
	t.Cleanup(func() { must(t, f.Release()) })
	return f
}

// A trial keeps a field and its model in step. There is a second of each for stencils.
type trial[G grid] struct {
	*testing.T
	*rand.Rand
	device          *weft.Device // of the next operation
	grid, otherGrid G
	model, other    *model
	history         []string
}

func try[G grid](t *testing.T, d *weft.Device, r *rand.Rand, m *model, newGrid func() G) {
	plain, err := weft.Open("go")
	s := &trial[G]{T: t, Rand: r, grid: newGrid(), otherGrid: newGrid(), model: m, other: m.emptied()}
	s.check(err)
	operations := []struct {
		name string
		do   func()
	}{
		{"set", s.set}, {"add", s.add}, {"activate", s.activate}, {"deactivate", s.deactivate}, {"append", s.append},
		{"prune", s.prune}, {"spread", s.spread}, {"clear", s.clear}, {"set", s.set}, {"probe", s.probe},
		{"scatter", s.scatter}, {"gather", s.gather}, {"sweep", s.sweep},
	}
	for range 3 {
		for _, k := range r.Perm(len(operations)) {
			if s.device = d; r.IntN(5) == 0 { // so that the field moves to and fro
				s.device = plain
			}
			s.history = append(s.history, operations[k].name+" on "+s.device.Name())
			if operations[k].do(); r.IntN(2) == 0 { // looking also tidies up, so not always
				s.list()
			}
		}
	}
	s.device = d
	s.probe()
	s.list()
}

func (s *trial[G]) check(err error) {
	if s.Helper(); err != nil {
		s.Fatalf("%v, after %q: %v", s.model.layout, s.history, err)
	}
}

// points returns some, which may repeat, from the whole field or from a corner of it.
func (s *trial[G]) points() []point {
	points, shrink := make([]point, s.IntN([]int{5, 40, 300}[s.IntN(3)])), 1+s.IntN(3)
	for i := range points {
		for axis := range s.model.rank {
			points[i][axis] = s.model.lo[axis] + s.IntN(s.model.extent[axis])/shrink
		}
	}
	return points
}

func distinct(points []point) []point {
	seen := map[point]bool{}
	return slices.DeleteFunc(points, func(p point) bool {
		again := seen[p]
		seen[p] = true
		return again
	})
}

// cells returns small whole numbers, whose sums are exact in any order.
func (s *trial[G]) cells(n int) []cell {
	cells := make([]cell, n)
	for i := range cells {
		cells[i] = cell{s.Int32N(3), uint8(s.IntN(2)), float64(s.IntN(3))}
	}
	return cells
}

func (s *trial[G]) set() {
	points := distinct(s.points())
	cells := s.cells(len(points))
	for i, p := range points {
		s.model.set(p, cells[i])
	}
	s.check(SetAllOn(s.device, s.grid, upload(s.T, s.device, points), upload(s.T, s.device, cells)))
}

func (s *trial[G]) add() {
	points := s.points()
	cells := s.cells(len(points))
	for i, p := range points {
		old := s.model.cells[p]
		s.model.set(p, cell{old.count + cells[i].count, old.mark, old.weight + cells[i].weight})
	}
	s.check(AddAllOn(s.device, s.grid, upload(s.T, s.device, points), upload(s.T, s.device, cells)))
}

func (s *trial[G]) activate() {
	points := s.points()
	for _, p := range points {
		s.model.activate(p)
	}
	s.check(ActivateAllOn(s.device, s.grid, upload(s.T, s.device, points)))
}

func (s *trial[G]) deactivate() {
	points := distinct(s.points())
	for _, p := range points {
		s.model.deactivate(p)
	}
	s.check(DeactivateAllOn(s.device, s.grid, upload(s.T, s.device, points)))
}

func (s *trial[G]) append() {
	if !s.model.isDynamic {
		return
	}
	var points []point
	var cells []cell
	var want []int
	for _, p := range s.points() {
		if end, ok := s.model.end(p); ok {
			points, cells, want = append(points, p), append(cells, s.cells(1)...), append(want, end[s.model.rank-1])
			s.model.set(end, cells[len(cells)-1])
		}
	}
	expect(s, want, func(places weft.Buffer[int]) error {
		return AppendAllOn(s.device, s.grid, upload(s.T, s.device, points), upload(s.T, s.device, cells), places)
	})
}

// expect compares what a kernel puts in a buffer.
func expect[G grid, T comparable](s *trial[G], want []T, call func(weft.Buffer[T]) error) {
	got := make([]T, len(want))
	buffer := upload(s.T, s.device, got)
	s.check(errors.Join(call(buffer), buffer.Download(got)))
	for i := range want {
		if got[i] != want[i] {
			s.check(fmt.Errorf("result %d is %v, want %v", i, got[i], want[i]))
		}
	}
}

func (s *trial[G]) clear() {
	s.model = s.model.emptied()
	s.check(ClearAllOn(s.device, s.grid))
}

func (s *trial[G]) prune() {
	for _, p := range s.model.listed() {
		if isDoomed(p) {
			s.model.deactivate(p)
		}
	}
	s.check(PruneOn(s.device, s.grid))
}

func (s *trial[G]) spread() {
	for _, p := range s.model.listed() {
		spreadAt(p, s.model.rank, s.model.Bounds, s.model.at, s.other.set, s.other.activate)
	}
	s.check(SpreadOn(s.device, s.otherGrid, s.grid))
	s.grid, s.otherGrid, s.model, s.other = s.otherGrid, s.grid, s.other, s.model
}

func (s *trial[G]) sweep() {
	_, hi := s.model.Bounds(s.model.rank - 1)
	for _, p := range s.points() {
		end := hi - s.IntN(3)
		want := sweepRow(p, s.model.rank, end, s.model.at, s.other.set)
		got, err := SweepOn(s.device, s.otherGrid, s.grid, p, end)
		if s.check(err); got != want {
			s.check(fmt.Errorf("the total from %v is %d, want %d", p, got, want))
		}
		if s.IntN(4) == 0 {
			break
		}
	}
	s.grid, s.otherGrid, s.model, s.other = s.otherGrid, s.grid, s.other, s.model
}

func (s *trial[G]) centres() []point {
	return slices.DeleteFunc(s.points(), func(p point) bool { return !hasWindow(p, s.model.rank, s.model.Bounds) })
}

func (s *trial[G]) scatter() {
	points := s.centres()
	for _, p := range points {
		window(p, s.model.rank, func(q point, weight int32) {
			c := s.model.at(q)
			s.model.set(q, cell{c.count + weight, c.mark, c.weight})
		})
	}
	s.check(ScatterOn(s.device, s.grid, upload(s.T, s.device, points)))
}

func (s *trial[G]) gather() {
	points := s.centres()
	var want []int32
	for _, p := range points {
		want = append(want, blurred(p, s.model.rank, s.model.at))
	}
	expect(s, want, func(sums weft.Buffer[int32]) error {
		return GatherOn(s.device, sums, s.grid, upload(s.T, s.device, points))
	})
}

func (s *trial[G]) probe() {
	points := s.points()
	var want []sighting
	for _, p := range points {
		want = append(want, sighting{s.model.at(p), s.model.isActive(p)})
	}
	expect(s, want, func(seen weft.Buffer[sighting]) error {
		return ProbeOn(s.device, seen, s.grid, upload(s.T, s.device, points))
	})
}

func (s *trial[G]) list() {
	want := s.model.listed()
	points, cells, err := listed(s.T, s.device, s.grid, len(s.model.all()))
	if s.check(err); len(points) != len(want) {
		s.check(fmt.Errorf("%d cells are active, want %d", len(points), len(want)))
	}
	for i, p := range want {
		if points[i] != p || cells[i] != s.model.cells[p] {
			s.check(fmt.Errorf("active cell %d is %v at %v, want %v at %v", i, cells[i], points[i], s.model.cells[p], p))
		}
	}
}

func listed[G grid](t *testing.T, d *weft.Device, g G, room int) ([]point, []cell, error) {
	points, cells := make([]point, room), make([]cell, room)
	pointBuffer, cellBuffer := upload(t, d, points), upload(t, d, cells)
	n, err := ListOn(d, pointBuffer, cellBuffer, g)
	return points[:n], cells[:n], errors.Join(err, pointBuffer.Download(points), cellBuffer.Download(cells))
}

func upload[T any](t *testing.T, d *weft.Device, data []T) weft.Buffer[T] {
	b, err := weft.Upload(d, data)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
