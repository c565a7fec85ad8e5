package mpi_test

// This file is what the ranks do. The test binary becomes one when WEFT_TEST_PROGRAM is set.

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft-go/weft"
	_ "github.com/weft-go/weft/device/cuda"
	"github.com/weft-go/weft/device/mpi"
	_ "github.com/weft-go/weft/device/opencl"
)

func TestMain(m *testing.M) {
	name := os.Getenv("WEFT_TEST_PROGRAM")
	if name == "" {
		os.Exit(m.Run())
	}
	if name == "second" {
		check(mpi.StartElsewhere())
	}
	var world *mpi.World
	if err := mpi.Run(func(w *mpi.World) error { world = w; return programs[name](w) }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println("afterwards:", world.Device.Wait())
	if name == "outlive" {
		outlive(world)
	}
}

// outlive works on in rank 0 when the others have exited, as a program that saves its results would.
func outlive(w *mpi.World) {
	if w.Rank() > 0 {
		return
	}
	time.Sleep(300 * time.Millisecond)
	fmt.Println("rank 0 has outlived the others")
}

var programs = map[string]func(*mpi.World) error{
	"kernels": runKernels,
	"huge":    sendHuge,
	"outlive": func(*mpi.World) error { return nil },
	"panic": func(w *mpi.World) error {
		if w.Rank() == 1 {
			var missing *int
			_ = *missing // the library's signal handler would kill the process
		}
		return w.Device.Wait()
	},
	"fault": func(w *mpi.World) error {
		out, at := scattered(w, make([]uint8, 4), 4), scattered(w, []int{0, 1, 9, 2}, 4)
		_ = LookUpOn(w.Device, out.Buffer, at.Buffer, scattered(w, make([]uint8, 3), 3).Buffer) // a careless program
		_ = w.Device.Wait()
		return nil
	},
	"returned": func(w *mpi.World) error { w.SendToNobody(); return nil },
	"pinned":   func(w *mpi.World) error { fmt.Println("pinned:", w.LeavesPinned()); return nil },
	"busy": func(w *mpi.World) error {
		if w.Rank() == 0 {
			time.Sleep(time.Hour)
		}
		go func() { _ = w.Device.Wait() }()
		for !w.IsInMPI() {
			time.Sleep(time.Millisecond)
		}
		return errors.New("it gives up")
	},
	"quit": func(w *mpi.World) error {
		if w.Rank() == 1 {
			return nil
		}
		return w.Device.Wait()
	},
	"differ": func(w *mpi.World) error {
		in, out := scattered(w, make([]uint8, 25), 5), scattered(w, make([]uint8, 9), 3)
		return BlurOn(w.Device, in.Buffer, out.Buffer, 3, 3-w.Rank())
	},
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func random[T uint8 | float32 | float64](r *rand.Rand, n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(255 * r.Float64())
	}
	return data
}

// scattered takes data from rank 0 alone.
func scattered[T any](w *mpi.World, data []T, rows int) mpi.Slice[T] {
	s := must(mpi.NewSlice[T](w, rows, len(data)/rows))
	if w.Rank() > 0 {
		data = nil
	}
	check(s.Scatter(data))
	return s
}

// filled lets each rank copy its own part of data.
func filled[T any](w *mpi.World, data []T, rows int) mpi.Slice[T] {
	s := must(mpi.NewSlice[T](w, rows, len(data)/rows))
	lo, hi := s.Rows()
	check(s.Local(func(part []T) {
		if own := data[lo*len(data)/rows : hi*len(data)/rows]; copy(part, own) != len(part) || len(own) != len(part) {
			panic("the part is not that of Rows")
		}
	}))
	return s
}

func expect[T comparable](w *mpi.World, what string, s mpi.Slice[T], want []T) {
	everywhere := make([]T, s.Len())
	check(s.Download(everywhere))
	gathered := must(s.Gather())
	if !slices.Equal(everywhere, want) || w.Rank() == 0 && !slices.Equal(gathered, want) || w.Rank() > 0 && gathered != nil {
		panic(fmt.Sprintf("%s: got %v and gathered %v, want %v", what, everywhere, gathered, want))
	}
	check(s.Close())
}

// runKernels compares with the usual generated functions, on splits that are uneven, and that leave ranks without rows.
func runKernels(w *mpi.World) error {
	r := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{1, 2, 5, 37} {
		const width, inner = 45, 11
		in, blurred := random[uint8](r, (rows+2)*(width+2)), make([]uint8, rows*width)
		out := must(mpi.NewSlice[uint8](w, rows, width))
		check(BlurOn(w.Device, scattered(w, in, rows+2).Buffer, out.Buffer, width, rows))
		Blur(in, blurred, width, rows)
		expect(w, "blur", out, blurred)

		a, b, c := random[float32](r, rows*inner), random[float32](r, inner*width), make([]float32, rows*width)
		result := must(mpi.NewSlice[float32](w, rows, width))
		check(ProductOn(w.Device, filled(w, a, rows).Buffer, must(weft.Upload(w.Device, b)), result.Buffer, rows, width, inner))
		Product(a, b, c, rows, width, inner)
		expect(w, "product", result, c)

		x := random[float32](r, rows*701)
		spread := filled(w, x, rows)
		if got, want := must(DotOn(w.Device, spread.Slice(0, len(x)-3), spread.Slice(3, len(x)))), Dot(x[:len(x)-3], x[3:]); got != want {
			return fmt.Errorf("dot: got %v, want %v", got, want)
		}
	}
	if w.Rank() == w.Size()-1 {
		fmt.Println("passed on", w.Size(), "ranks")
	}
	return nil
}

// sendHuge makes rank 0 look into a table of which rank 1 has over 2 GiB.
func sendHuge(w *mpi.World) error {
	const row = 1<<31 + 12345
	marks := []int{0, 1<<30 - 1, 1 << 30, 1<<31 - 1, 1 << 31, row - 1}
	table, out := must(mpi.NewSlice[uint8](w, 2, row)), must(mpi.NewSlice[uint8](w, 1, len(marks)))
	check(table.Local(func(part []uint8) {
		for k, at := range marks {
			part[at] = uint8(w.Rank() * (k + 1))
		}
	}))
	check(LookUpOn(w.Device, out.Buffer, scattered(w, marks, 1).Buffer, table.Slice(row, 2*row)))
	expect(w, "marks", out, []uint8{1, 2, 3, 4, 5, 6})
	fmt.Println("sent", w.Sent()>>30, "GiB")
	return nil
}

func TestAlone(t *testing.T) {
	if err := mpi.Run(runKernels); err != nil {
		t.Fatal(err)
	}
}

func TestMistakes(t *testing.T) {
	failure := errors.New("the program's own")
	err := mpi.Run(func(w *mpi.World) error {
		s, closed := must(mpi.NewSlice[uint8](w, 2, 3)), must(mpi.NewSlice[uint8](w, 0, 1))
		check(closed.Close())
		second := func(_ any, err error) error { return err }
		for want, err := range map[string]error{
			"cannot have -1 rows":         second(mpi.NewSlice[int](w, -1, 1)),
			"out of memory":               second(mpi.NewSlice[int](w, 1<<20, 1<<22)),
			"has pointers in it":          second(mpi.NewSlice[string](w, 1, 1)),
			"there is no world":           second(mpi.Slice[int]{}.Gather()),
			"mpi: the buffer is closed":   closed.Local(func([]uint8) {}),
			"5 bytes were given":          s.Scatter(make([]uint8, 5)),
			"a mirror cannot":             second(weft.Mirror(w.Device, []int{1})),
			"no loop is distributed":      UndistributedOn(w.Device, s.Buffer),
			"at[i]: runtime error: index": LookUpOn(w.Device, s.Buffer, weft.Buffer[int]{}, s.Buffer),
		} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		return errors.Join(failure, w.Device.Wait())
	})
	if fmt.Sprint(err) != failure.Error() {
		t.Errorf("got %v", err)
	}
}
