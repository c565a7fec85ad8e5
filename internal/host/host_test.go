package host_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/devicetest"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/host/simulator"
	"github.com/weft-go/weft/internal/ir"
)

func simulated() (*host.Device, *simulator.Driver) {
	driver := simulator.New(ptx.Dialect(ptx.Ampere, 512))
	return host.NewDevice("simulator", driver), driver
}

// kernel compiles a function whose call record is an R.
func kernel[R any](t *testing.T, backend engine.Backend, source string) func(*R) error {
	t.Helper()
	header := "package p\n"
	if strings.Contains(source, "math.") {
		header += "import \"math\"\n"
	}
	k, err := engine.New(difftest.FromSource(t, header+"//weft:kernel\n"+source)[0].IR, backend, compile.Options{Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	return func(record *R) error {
		defer runtime.KeepAlive(fmt.Sprintf("%p", record)) // keeps its arrays off the stack
		return k.Run(unsafe.Pointer(record))
	}
}

// eachDevice runs a test on the simulator, and on the devices that are installed.
func eachDevice(t *testing.T, test func(*testing.T, engine.Backend)) {
	d, _ := simulated()
	t.Run("simulator", func(t *testing.T) { test(t, d.Compile) })
	for _, name := range []string{"opencl", "opengl", "cuda"} {
		t.Run(name, func(t *testing.T) {
			test(t, installed(t, name))
		})
	}
}

// installed skips a test if the device is not there.
func installed(t *testing.T, name string) engine.Backend {
	devicetest.Open(t, name)
	backend, err := engine.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

func counting(n int) []int32 {
	x := make([]int32, n)
	for i := range x {
		x[i] = int32(i)
	}
	return x
}

func TestTheFirstFaultIsRaised(t *testing.T) {
	type record struct {
		x, index []int32
		_        int32 // the sum
	}
	for name, body := range map[string]string{
		"map":    "for i, k := range index { index[i] = x[k] }",
		"reduce": "for _, k := range index { sum += x[k] }",
		"scan":   "for i, k := range index { sum += x[k]; index[i] = sum }",
		"rows":   "for i := range len(index)/500 { s := int32(0)\n//weft:parallel\nfor j := range 500 { s += x[index[i*500+j]] }; index[i*500] = s }",
	} {
		t.Run(name, func(t *testing.T) {
			eachDevice(t, func(t *testing.T, backend engine.Backend) {
				run := kernel[record](t, backend, "func f(x, index []int32) (sum int32) {\n//weft:parallel\n"+body+"\nreturn }")
				index := counting(3000)
				for i := 1234; i < len(index); i++ {
					index[i] = int32(i - 70000)
				}
				err := run(&record{x: counting(3000), index: index})
				if fault, ok := errors.AsType[*ir.Fault](err); !ok || !strings.Contains(fault.Error(), "index out of range [-68766] with length 3000") {
					t.Errorf("got %v, want the fault of iteration 1234", err)
				}
				if err := run(&record{x: counting(3000), index: counting(3000)}); err != nil {
					t.Errorf("after a fault: %v", err)
				}
			})
		})
	}
}

// A driver that lets a test act between the upload and the download.
type meddling struct {
	host.Driver
	meddle func()
}

func (m meddling) Download(to []byte, address uint64) error {
	m.meddle()
	return m.Driver.Download(to, address)
}

func TestUnwrittenElementsAreLeftAlone(t *testing.T) {
	x := make([]uint8, 100)
	_, driver := simulated()
	d := host.NewDevice("simulator", meddling{driver, func() { x[1], x[99] = 7, 8 }})
	run := kernel[struct{ x []uint8 }](t, d.Compile, "func f(x []uint8) { for i := range len(x)/2 { x[2*i] = 1 } }")
	if err := run(&struct{ x []uint8 }{x}); err != nil || x[0] != 1 || x[1] != 7 || x[98] != 1 || x[99] != 8 {
		t.Errorf("got %v, %v", x, err)
	}
}

func TestNilStaysNil(t *testing.T) {
	type record struct {
		rows  [][]int32
		isNil []bool
		last  []int32
	}
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		run := kernel[record](t, backend, `func f(rows [][]int32, isNil []bool) []int32 {
			for i, row := range rows { isNil[i] = row == nil }
			return rows[len(rows)-1][1:]
		}`)
		r := &record{rows: [][]int32{nil, {}, {1, 2}}, isNil: make([]bool, 3)}
		if err := run(r); err != nil || !slices.Equal(r.isNil, []bool{true, false, false}) || &r.last[0] != &r.rows[2][1] {
			t.Errorf("got %v, %v", r, err)
		}
	})
}

func TestMemoryInAHostLoopIsReused(t *testing.T) {
	d, driver := simulated()
	run := kernel[struct{ x, y []int32 }](t, d.Compile, `func f(x []int32) []int32 {
		for range len(x) {
			next := make([]int32, len(x))
			for i, v := range x { next[i] = v + 1 }
			x = next
		}
		return x
	}`)
	r := &struct{ x, y []int32 }{x: counting(100)}
	if err := run(r); err != nil || r.y[5] != 105 {
		t.Fatalf("got %v, %v", r.y, err)
	}
	if driver.Live > 4*512 {
		t.Errorf("%d bytes are allocated, for arrays of 400", driver.Live)
	}
}

func TestExhaustedMemoryIsAnError(t *testing.T) {
	type record struct{ n, last int }
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		run := kernel[record](t, backend, "func f(n int) int { x := make([]int, n); for i := range x { x[i] = i }; return x[x[n-1]] }")
		if err := run(&record{n: 1 << 40}); err == nil || !strings.Contains(err.Error(), "out of memory") {
			t.Errorf("got %v", err)
		}
		if r := (&record{n: 50}); run(r) != nil || r.last != 49 {
			t.Errorf("afterwards, got %d", r.last)
		}
	})
}

func TestManyArguments(t *testing.T) {
	var names, sum []string
	r := &struct {
		a [120]int32
		x []int32
	}{x: make([]int32, 10)}
	want := int32(0)
	for k := range r.a {
		r.a[k] = int32(k * k)
		names, sum, want = append(names, fmt.Sprint("a", k)), append(sum, fmt.Sprintf("a%d>>i", k)), want+r.a[k]>>3
	}
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		run := kernel[struct {
			a [120]int32
			x []int32
		}](t, backend, "func f("+strings.Join(names, ",")+" int32, x []int32) { for i := range x { x[i] = "+strings.Join(sum, "+")+" } }")
		clear(r.x)
		if err := run(r); err != nil || r.x[3] != want {
			t.Errorf("got %d, %v; want %d", r.x[3], err, want)
		}
	})
}

func TestCallsFromManyGoroutines(t *testing.T) {
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		run := kernel[struct{ x []int32 }](t, backend, "func f(x []int32) { for i := range x { x[i] += 2 } }")
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				r := &struct{ x []int32 }{counting(9)}
				for range 50 {
					if err := run(r); err != nil {
						t.Error(err)
					}
					runtime.Gosched()
				}
				if r.x[8] != 108 {
					t.Errorf("got %v", r.x)
				}
			})
		}
		group.Wait()
	})
}

func TestSignalsStillReachGo(t *testing.T) {
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		r := &struct{ x []int32 }{counting(9)}
		if err := kernel[struct{ x []int32 }](t, backend, "func f(x []int32) { for i := range x { x[i] += 2 } }")(r); err != nil {
			t.Fatal(err)
		}
		defer func() {
			if recover() == nil {
				t.Error("a nil dereference did not panic")
			}
		}()
		r = nil
		t.Log(r.x)
	})
}

func TestResidentArraysAreNotCopied(t *testing.T) {
	d, _ := simulated()
	address, err := d.Alloc(4)
	if err != nil {
		t.Fatal(err)
	}
	run := kernel[struct{ x []uint8 }](t, d.Compile, "func f(x []uint8) { for i := range x { x[i] *= 2 } }")
	got := make([]byte, 4)
	err = errors.Join(d.Upload(address, []byte{1, 2, 3, 4}),
		run(&struct{ x []uint8 }{unsafe.Slice((*uint8)(ir.Pointer(address+1)), 2)}), d.Download(got, address), d.Free(address))
	if err != nil || !slices.Equal(got, []byte{1, 4, 6, 4}) {
		t.Errorf("got %v, %v", got, err)
	}
	if err := d.Download(got, address); err == nil {
		t.Error("freed memory can be read")
	}
}

func TestTheFirstFaultInPackedRowsIsRaised(t *testing.T) {
	type record struct{ y, start, column []int32 }
	eachDevice(t, func(t *testing.T, backend engine.Backend) {
		run := kernel[record](t, backend, `func f(y, start, column []int32) {
			//weft:parallel
			for i := range y { s := int32(0); for p := start[i]; p < start[i+1]; p++ { s += start[column[p]] }; y[i] = s } }`)
		start, column := counting(71), make([]int32, 210)
		for i := range start {
			start[i] *= 3
		}
		column[100], column[101], column[200] = 500, 600, 700
		if err := run(&record{make([]int32, 70), start, column}); err == nil || !strings.Contains(err.Error(), "[500] with length 71") {
			t.Errorf("got %v, want the fault at index 500", err)
		}
	})
}

func TestSmallSizesBecomeConstants(t *testing.T) {
	type record struct {
		x    []int32
		taps int
	}
	d, driver := simulated()
	run := kernel[record](t, d.Compile, `func f(x []int32, taps int) {
		for i := range x { for k := range taps { x[i] = x[i]*3 + int32(k) } } }`)
	for _, c := range []struct{ n, taps, tasks int }{
		{10, 2, 1}, {10, 3, 1}, // small calls share a program
		{4100, 2, 2}, {4100, 3, 3}, {4100, 2, 3}, {4100, 70, 3},
		{4100, 4, 4}, {4100, 5, 5}, {4100, 6, 5}, // and so do all after the first few
	} {
		r, want := &record{counting(c.n), c.taps}, int32(c.n-1)
		for k := range int32(c.taps) {
			want = want*3 + k
		}
		if err := run(r); err != nil || r.x[c.n-1] != want || len(driver.Loaded) != c.tasks {
			t.Errorf("%v: got %d, %v and %d tasks; want %d", c, r.x[c.n-1], err, len(driver.Loaded), want)
		}
	}
}

func TestResultsForLaterLaunchesStayOnTheDevice(t *testing.T) {
	type record struct {
		x     []int32
		steps int
	}
	_, driver := simulated()
	downloads := 0
	d := host.NewDevice("simulator", meddling{driver, func() { downloads++ }})
	const source = `func f(x []int32, steps int) {
		for range steps {
			sum := int32(0)
			for _, v := range x { sum += v }
			for i := range x { x[i] += sum%7 }
			first := x[0]
			for i := range x { x[i] -= first/2 }
		} }`
	r, want := &record{counting(50), 3}, counting(50)
	for range r.steps {
		shift := (50*want[0] + 49*50/2) % 7
		shift -= (want[0] + shift) / 2
		for i := range want {
			want[i] += shift
		}
	}
	if err := kernel[record](t, d.Compile, source)(r); err != nil || !slices.Equal(r.x, want) || downloads != 1 {
		t.Errorf("got %v, %v, in %d downloads; want %v in one", r.x, err, downloads, want)
	}
}

// A call with the sizes of the one before repeats its launches, but not its arrays or numbers.
func TestRepeatedCallsHaveTheirOwnArguments(t *testing.T) {
	type record struct {
		x, y         []int32
		scale, shift int32
		steps        int
	}
	d, _ := simulated()
	run := kernel[record](t, d.Compile, `func f(x, y []int32, scale, shift int32, steps int) {
		for step := range steps { for i := range x { y[i] += scale*x[i] + (shift+int32(step))/3 } } }`)
	for _, c := range []struct {
		n, steps     int
		scale, shift int32
	}{{9, 2, 1, 0}, {9, 2, 5, 0}, {9, 2, 5, 7}, {9, 3, 5, 7}, {70, 3, 5, 7}, {70, 3, -2, 7}, {9000, 1, 3, 7}, {9000, 1, 4, 7}} {
		r, want := &record{counting(c.n), counting(c.n), c.scale, c.shift, c.steps}, counting(c.n)
		for step := range int32(c.steps) {
			for i := range want {
				want[i] += c.scale*int32(i) + (c.shift+step)/3
			}
		}
		if err := run(r); err != nil || !slices.Equal(r.y, want) {
			t.Errorf("%v: got %v, or the wrong elements", c, err)
		}
	}
}
