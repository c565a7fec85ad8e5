package field_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/field"
	"github.com/weft-go/weft/internal/difftest/devicetest"
)

// layouts are all 48 by 80, from (-8, 0).
var layouts = []string{
	"dense(48,80)",
	"dense(8,16).order(1,0).dense(6,5).apart()",
	"pointer(6,10).dense(8).apart()",
	"pointer(2).pointer(3,5).order(1,0).bitmasked(2).dense(4)",
	"pointer(4,8).bitmasked(12,10)",
}

func newGrid[T any](text string) *field.Grid2[T] {
	return must(field.New2[T](must(parse(text)).Offset(-8, 0)))
}

func somePoints(n int) (points [][2]int) {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	for range n {
		points = append(points, [2]int{r.IntN(44) - 6, r.IntN(8)*r.IntN(11) + 2})
	}
	return points
}

type entry[T any] struct {
	i, j  int
	value T
}

// contents lists the active cells in order, after checking that the others are zero.
func contents[T comparable](t *testing.T, g *field.Grid2[T]) (list []entry[T]) {
	for i, j := range g.Cells() {
		list = append(list, entry[T]{i, j, g.At(i, j)})
	}
	top, bottom := g.Bounds(0)
	left, right := g.Bounds(1)
	for i := top; i < bottom; i++ {
		for j := left; j < right; j++ {
			if v := g.At(i, j); v != *new(T) && !g.Active(i, j) {
				t.Fatalf("inactive cell (%d, %d) is %v", i, j, v)
			}
		}
	}
	return list
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A scenario returns all that it has seen.
type scenario func(t *testing.T, d *weft.Device, layout string) []any

// compare runs a scenario with each layout, and wants what the Go functions give.
// Devices that take long to compile get one layout: for OpenCL, the test's name picks it.
func compare(t *testing.T, layouts []string, run scenario) {
	picked := len(t.Name()) % len(layouts)
	devicetest.Each(t, func(t *testing.T, d *weft.Device) {
		for k, layout := range layouts {
			if d.Name() == "go" || d.Name() == "opengl" && layout != "dense(48,80)" || d.Name() == "opencl" && k != picked {
				continue
			}
			got, want := run(t, d, layout), run(t, devicetest.Open(t, "go"), layout)
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("%s: observation %d is\n%.400s, want\n%.400s", layout, i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
				}
			}
		}
	})
}

func planted(t *testing.T, d *weft.Device, layout string, n int) *plane {
	g := newGrid[float32](layout)
	check(t, PlantOn(d, g, must(weft.Upload(d, somePoints(n)))))
	return g
}

func TestStencils(t *testing.T) {
	compare(t, layouts, func(t *testing.T, d *weft.Device, layout string) []any {
		a, b := planted(t, d, layout, 9), newGrid[float32](layout)
		check(t, DilateOn(d, a))
		check(t, BlurOn(d, b, a))
		a.Set(0, 79, 3)
		check(t, BlurOn(d, a, b))
		return []any{contents(t, a), contents(t, b)}
	})
}

func TestLoopsAlongRows(t *testing.T) {
	compare(t, append([]string{"pointer(1,2).dense(48,40)"}, layouts...), func(t *testing.T, d *weft.Device, layout string) (seen []any) {
		in := planted(t, d, layout, 200)
		for _, c := range [][3]int{{0, 80, 0}, {3, 61, 2}, {-21, 100, -5}, {9, 10, 0}, {30, 7, 0}, {math.MaxInt - 50, math.MaxInt, math.MinInt + 60}} {
			out, row := newGrid[float32](layout), make([]float32, 37)
			order, moved, err := SmearOn(d, out, in, c[0], c[1], c[2])
			buffer := must(weft.Upload(d, row))
			check(t, errors.Join(err, UnrollOn(d, buffer, out, 2, 43), buffer.Download(row)))
			seen = append(seen, order, moved, row, contents(t, out))
			for _, first := range []int{-1, 44, 1<<35 + 2} {
				if err := UnrollOn(d, buffer, out, 2, first); !strings.Contains(fmt.Sprint(err), "out of range [0:80] on axis 1") {
					t.Errorf("%s: a row from %d gives %v", layout, first, err)
				}
			}
		}
		return seen
	})
}

func TestFieldsThatAreSwappedOrTheSame(t *testing.T) {
	compare(t, layouts[1:4], func(t *testing.T, d *weft.Device, layout string) []any {
		a, b := planted(t, d, layout, 3), newGrid[float32](layouts[2])
		check(t, RelaxOn(d, a, b, 3))
		check(t, BlurOn(d, b, b))
		return []any{contents(t, a), contents(t, b)}
	})
}

func TestWritesThatDependOnWrites(t *testing.T) {
	compare(t, layouts, func(t *testing.T, d *weft.Device, layout string) []any {
		g := planted(t, d, layout, 2)
		n := must(PairsOn(d, g))
		i, j, err := WanderOn(d, g, 40)
		check(t, err)
		return []any{n, i, j, must(ToggleOn(d, g, must(weft.Upload(d, somePoints(30))))), contents(t, g)}
	})
}

func TestPruningAndSearching(t *testing.T) {
	compare(t, append([]string{"bitmasked(60,90)"}, layouts...), func(t *testing.T, d *weft.Device, layout string) []any {
		g, found := planted(t, d, layout, 20), make([][2]int, 20)
		check(t, PruneOn(d, g, 11))
		buffer := must(weft.Upload(d, found))
		n, most, err := GatherOn(d, g, buffer)
		check(t, errors.Join(err, buffer.Download(found)))
		i, j, ok, err := FirstAboveOn(d, g, 17)
		check(t, errors.Join(err, FillOn(d, g, 5)))
		return []any{n, most, found, i, j, ok, contents(t, g)}
	})
}

func TestOrderWithinParallelLoops(t *testing.T) {
	compare(t, layouts[2:], func(t *testing.T, d *weft.Device, layout string) []any {
		g, order := planted(t, d, layout, 20), must(field.New1[[2]int](field.Dynamic(1000)))
		check(t, SiftOn(d, g, order))
		seen := []any{order.Len(), contents(t, g)}
		for n := range order.Cells() {
			seen = append(seen, order.At(n))
		}
		return seen
	})
}

func TestSumsHaveTheSameBitsEverywhere(t *testing.T) {
	sums := func(t *testing.T, d *weft.Device, points [][2]int) [3]float32 {
		g, s := newGrid[float32](layouts[2]), &totals{rest: newGrid[float32](layouts[2])}
		for _, p := range points {
			g.Set(p[0], p[1], float32(p[0]*p[1]))
		}
		sum, err := s.AddUpOn(d, g)
		check(t, err)
		return [3]float32{sum, s.all, s.rest.At(0, 0)}
	}
	points := somePoints(3000)
	want := sums(t, devicetest.Open(t, "cpu"), points)
	slices.Reverse(points) // the blocks get other nodes
	devicetest.Each(t, func(t *testing.T, d *weft.Device) {
		if d.Name() == "go" || d.Name() == "opengl" {
			return
		}
		if got := sums(t, d, points); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestSumsOverCoordinatesDoNotDependOnTheLayout(t *testing.T) {
	cpu := devicetest.Open(t, "cpu")
	want := AddRows(planted(t, cpu, layouts[0], 3000))
	for _, layout := range layouts[1:] {
		if got := AddRows(planted(t, cpu, layout, 3000)); got != want {
			t.Errorf("%s: got %v, want %v", layout, got, want)
		}
	}
}

func TestScatteredUpdates(t *testing.T) {
	compare(t, layouts, func(t *testing.T, d *weft.Device, layout string) []any {
		tally := &tally{newGrid[bin](layout), somePoints(2000)}
		check(t, tally.CountOn(d, 1))
		first := contents(t, tally.bins)
		tally.points = tally.points[:30]
		check(t, tally.CountOn(d, 1))
		return []any{first, contents(t, tally.bins)}
	})
}

func TestLists(t *testing.T) {
	compare(t, []string{"dense(12).dynamic(9)", "pointer(4).dense(3).dynamic(9)"}, func(t *testing.T, d *weft.Device, layout string) []any {
		l := must(field.New2[int32](must(parse(layout))))
		check(t, DealOn(d, l, must(weft.Upload(d, []int32{1, 11, 2, 1, 2, 11, 1, 1, 10}))))
		dealt := contents(t, l)
		return []any{dealt, must(HalveOn(d, l)), contents(t, l)}
	})
}

// The numbers are small integers, so no order of summing rounds.
func TestGradients(t *testing.T) {
	points, mass := [][2]int{{3, 7}, {4, 7}, {4, 8}, {-1, 39}, {0, 39}, {4, 8}}, []float32{1, 2, 3, 4, 5, 6}
	energyAt := func(n int, step float32) float32 {
		moved := append([]float32(nil), mass...)
		moved[n] += step
		return energy(newGrid[float32](layouts[0]), newGrid[float32](layouts[0]), points, moved)
	}
	want := make([]float32, len(mass))
	for n := range want { // exact for a cubic
		want[n] = (8*(energyAt(n, 1)-energyAt(n, -1)) - (energyAt(n, 2) - energyAt(n, -2))) / 12
	}
	compare(t, layouts, func(t *testing.T, d *weft.Device, layout string) []any {
		fresh := func() *plane { return newGrid[float32](layout) }
		du, dv, at, m := fresh(), fresh(), must(weft.Upload(d, points)), must(weft.Upload(d, mass))
		dv.Set(30, 30, 1)
		got, dm := make([]float32, len(mass)), must(weft.NewBuffer[float32](d, len(mass)))
		total := must(EnergyGradOn(d, fresh(), du, fresh(), dv, at, m, dm, 1))
		if check(t, dm.Download(got)); total != energyAt(0, 0) || !reflect.DeepEqual(got, want) || du.At(0, 39) != want[4] || dv.At(30, 30) != 0 {
			t.Errorf("%s: got %v and %v, want %v and %v", layout, total, got, energyAt(0, 0), want)
		}
		_, slope, err := EnergyTangentOn(d, fresh(), fresh(), fresh(), fresh(), at, m, must(weft.Upload(d, []float32{0, 1, 0, 0, 2, 0})))
		if check(t, err); slope != want[1]+2*want[4] {
			t.Errorf("%s: the tangent is %v, want %v", layout, slope, want[1]+2*want[4])
		}
		return nil
	})
}

func TestDerivativesDoNotDependOnTheLayout(t *testing.T) {
	potential = newGrid[float32](layouts[3])
	potential.Set(4, 7, 2)
	potential.Set(8, 8, -1)
	derive := func(layout string) (seen []float32) {
		var g [8]*plane // a, b, and for each its adjoint, direction and product
		for i := range g {
			g[i] = newGrid[float32](layout)
		}
		g[0].Set(3, 8, 1)
		g[0].Set(5, 9, 2)
		g[2].Set(3, 8, 1)
		seen = append(seen, MarchHessian(g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7], 3, 1))
		for n := range 12 * 14 {
			seen = append(seen, g[1].At(n/14-3, n%14), g[3].At(n/14-3, n%14))
		}
		return seen
	}
	want := derive(layouts[0])
	if got := derive(layouts[2]); !slices.Equal(got, want) || want[0] == 0 || slices.Max(want[1:]) == 0 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCallsFromManyGoroutines(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *weft.Device) {
		g := newGrid[float32](layouts[2])
		if d.Name() == "opengl" {
			g = newGrid[float32](layouts[0])
		}
		var callers sync.WaitGroup
		for row := range 4 {
			callers.Go(func() {
				for j := range 10 {
					g.Set(10*row-8, 8*j, -1)
					if err := PlantOn(d, g, must(weft.Upload(d, [][2]int{{10 * row, 8 * j}}))); err != nil || g.At(10*row, 8*j) != 1 {
						t.Errorf("cell (%d, %d) is %v, with error %v", 10*row, 8*j, g.At(10*row, 8*j), err)
					}
				}
			})
		}
		callers.Wait()
		if check(t, g.Release()); g.At(22, 72) != -1 || g.At(30, 72) != 1 {
			t.Error("a write is lost")
		}
	})
}

func TestMistakesInKernels(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *weft.Device) {
		if d.Name() == "opengl" {
			return
		}
		wantError := func(err error, text string) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v, want %q", err, text)
			}
		}
		plant := func(g *plane, points ...[2]int) error { return PlantOn(d, g, must(weft.Upload(d, points))) }
		g := newGrid[float32](layouts[2] + ".limit(1200)")
		err := plant(g, [2]int{20, 20}, [2]int{40, 0})
		if wantError(err, "coordinate 40 is out of range [-8:40] on axis 0"); !errors.As(err, new(runtime.Error)) {
			t.Errorf("%v is no runtime.Error", err)
		}
		if err := plant(g, somePoints(50)...); !errors.Is(err, field.ErrExhausted) {
			t.Errorf("got %v, want exhaustion", err)
		}
		g.Clear()
		if check(t, plant(g, [2]int{1, 1})); len(contents(t, g)) != 64 || g.At(1, 1) != 1 {
			t.Errorf("after the errors the field has %v", contents(t, g))
		}
		wantError(plant(nil, [2]int{1, 1}), "nil pointer dereference")
		check(t, plant(nil))
		wantError(plant(new(plane), [2]int{1, 1}), "not made by a New function")
		wantError(DealOn(d, newGrid[int32](layouts[0]), must(weft.Upload(d, []int32{1}))), "no dynamic level")
		wantError(DealOn(d, must(field.New2[int32](field.Dense(2).Dynamic(1))), must(weft.Upload(d, []int32{1, 1}))), "coordinate 1 is out of range [0:1] on axis 1")
		_, err = EnergyGradOn(d, g, newGrid[float32](layouts[3]), g, g, weft.Buffer[[2]int]{}, weft.Buffer[float32]{}, weft.Buffer[float32]{}, 1)
		wantError(err, "field ")
	})
}

func TestWarmCallsAllocateNothing(t *testing.T) {
	for _, layout := range []string{layouts[0], layouts[3]} {
		a, b, points := newGrid[float32](layout), newGrid[float32](layout), somePoints(9)
		step := func() {
			Plant(a, points)
			Blur(b, a)
			b.Set(0, 0, b.At(1, 1))
		}
		step()
		step()
		if n := testing.AllocsPerRun(10, step); n > 0 {
			t.Errorf("%s: a step allocates %v times", layout, n)
		}
	}
}
