// Grad times each kernel's value and gradient against its value alone, with the
// data on the device, and reports the memory that the gradient takes besides its
// arguments. peer.py times the same functions in JAX and PyTorch.
//
//	go run ./bench/grad [-device cuda] [-size small|cpu|gpu|odd] [KERNEL...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/weft-go/weft"
	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
	"github.com/weft-go/weft/internal/host"
)

func main() {
	device := flag.String("device", "cpu", "where the kernels run")
	sizeName := flag.String("size", "cpu", "small, cpu, gpu or odd")
	flag.Parse()
	s := slices.Index([]string{"small", "cpu", "gpu", "odd"}, *sizeName)
	if s < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(os.Stdout, *device, size(s), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "grad:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, device string, s size, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(slices.Concat(suites...), func(b benchmark) bool { return b.name == name }) {
			return fmt.Errorf("there is no kernel %s", name)
		}
	}
	fmt.Fprintf(out, "%-14s %9s %9s %6s %9s %9s\n", "kernel", "value ms", "grad ms", "ratio", "first ms", "peak MiB")
	for _, suite := range suites {
		logs, count := 0.0, 0.0
		for _, b := range suite {
			if len(names) > 0 && !slices.Contains(names, b.name) {
				continue
			}
			m, err := b.measure(device, s)
			if err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
			fmt.Fprintf(out, "%-14s %9.3f %9.3f %6.2f %9.1f %9.1f\n", b.name, m.value, m.grad, m.grad/m.value, m.first, float64(m.peak)/(1<<20))
			logs, count = logs+math.Log(m.grad/m.value), count+1
		}
		if count > 1 {
			fmt.Fprintf(out, "%-34s %6.2f\n", "geometric mean", math.Exp(logs/count))
		}
	}
	return nil
}

// A measurement has times in milliseconds.
type measurement struct {
	value, grad, first float64
	peak               uint64
}

func (b benchmark) measure(name string, s size) (m measurement, err error) {
	device, err := weft.Open(name)
	if err != nil {
		return m, err
	}
	a := &arena{Device: device}
	value, grad := b.prepare(a, s)
	m.first = a.time(grad)
	if name != "cpu" {
		a.note(b.compareWithCPU(a.sums(), s))
	}
	m.peak = a.peak(grad)
	m.value, m.grad = a.best(value), a.best(grad)
	return m, a.close()
}

// compareWithCPU checks the sums of what a gradient leaves in its arguments.
func (b benchmark) compareWithCPU(got []float64, s size) error {
	cpu, err := weft.Open("cpu")
	if err != nil {
		return err
	}
	a := &arena{Device: cpu}
	_, grad := b.prepare(a, s)
	a.time(grad)
	tolerance := map[string]float64{"lookup": 1e-5, "splat": 1e-4}[b.name] // their updates happen in any order
	if want := a.sums(); !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= tolerance*y }) {
		err = fmt.Errorf("the arguments have the sums %v, and on the CPU %v", got, want)
	}
	return errors.Join(err, a.close())
}

func (a *arena) time(f call) float64 {
	a.reset()
	start := time.Now()
	a.note(f())
	a.note(a.Wait())
	return 1e3 * time.Since(start).Seconds()
}

// best returns the least time of 15 calls, or of fewer if they take half a second.
func (a *arena) best(f call) float64 {
	least, spent := math.Inf(1), 0.0
	for k := 0; k < 2 || k < 15 && spent < 500; k++ {
		took := a.time(f)
		least, spent = min(least, took), spent+took
	}
	return least
}

// peak returns the most memory that a call holds besides its arguments.
func (a *arena) peak(f call) uint64 {
	if gpu, err := host.Open(a.Name()); err == nil {
		a.reset()
		gpu.Peak()
		a.note(f())
		return gpu.Peak()
	}
	var before, after runtime.MemStats
	for range 4 { // scratch memory is kept for two collections
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	runtime.ReadMemStats(&before)
	a.time(f)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
