// Fields times a 3-D stencil and a material point step on flat slices, on a dense
// field and on a sparse one, with the whole grid occupied and with 2% of it.
//
//	go run ./bench/fields [-device cpu|cuda|opencl] [-side 256] [-block 8] [-k stencil]
//
// The data stays on the device. A time is the median of nine batches, and memory
// is that of the grids. It fails unless all three ways give the same results.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/bench/timing"
	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	"github.com/weft-go/weft/field"
)

func main() {
	device := flag.String("device", "cpu", "where the kernels run, as in WEFT_DEVICE")
	side := flag.Int("side", 256, "the grid's side, a multiple of 16; a full grid of particles has half of it")
	block := flag.Int("block", 8, "the side of a sparse field's blocks: 2, 4 or 8")
	filter := flag.String("k", "", "run only the scenes whose names contain this `text`")
	flag.Parse()
	if err := run(os.Stdout, *device, *side, *block, *filter); err != nil {
		fmt.Fprintln(os.Stderr, "fields:", err)
		os.Exit(1)
	}
}

const sparseShare = 0.02

var scenes = []struct {
	name string
	make func(side, block int) scene
}{
	{"stencil, full", func(n, block int) scene { return stencil(n, block, 1) }},
	{"stencil, ball", func(n, block int) scene { return stencil(n, block, sparseShare) }},
	{"mpm, full", func(n, block int) scene { return solid(n/2, block, 1) }},
	{"mpm, ball", func(n, block int) scene { return solid(n, block, sparseShare) }},
	{"mpm, spray", func(n, block int) scene { return mpm(n, droplets(n, block, sparseShare)) }},
}

func run(out io.Writer, deviceName string, side, block int, filter string) error {
	if block != 2 && block != 4 && block != 8 {
		return fmt.Errorf("-block is %d, and must be 2, 4 or 8", block)
	}
	if side < 16 || side > 2048 || side%16 != 0 {
		return fmt.Errorf("-side is %d, and must be a multiple of 16 up to 2048", side)
	}
	device, err := weft.Open(deviceName)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%-14s %5s %7s %9s %9s %9s %11s %13s %10s %10s\n",
		"scene", "side", "active", "flat, ms", "dense", "sparse", "dense/flat", "dense/sparse", "dense, MiB", "sparse")
	for _, s := range scenes {
		if !strings.Contains(s.name, filter) {
			continue
		}
		if err := compare(out, device, s.name, s.make(side, block), block); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func compare(out io.Writer, d *weft.Device, name string, c scene, block int) error {
	flat, flatErr := measure(d, func(s *subject) error { return c.flat(d, s) })
	dense, denseErr := measure(d, func(s *subject) error { return c.field(d, s, field.Dense(c.side)) })
	sparse, sparseErr := measure(d, func(s *subject) error { return c.field(d, s, field.Pointer(c.side/block).Dense(block)) })
	if err := errors.Join(flatErr, denseErr, sparseErr); err != nil {
		return err
	}
	fmt.Fprintf(out, "%-14s %5d %6.1f%% %9.3f %9.3f %9.3f %11.2f %13.2f %10.1f %9.1f%%\n",
		name, c.side, 100*float64(sparse.active)/float64(dense.active), flat.ms, dense.ms, sparse.ms,
		dense.ms/flat.ms, dense.ms/sparse.ms, float64(dense.bytes)/(1<<20), 100*float64(sparse.bytes)/float64(dense.bytes))
	const tolerance = 1e-5 // float updates happen in any order
	if !(max(math.Abs(dense.digest-flat.digest), math.Abs(sparse.digest-flat.digest)) < tolerance*flat.digest) {
		return fmt.Errorf("the results differ: %v flat, %v dense and %v sparse", flat.digest, dense.digest, sparse.digest)
	}
	return nil
}

type measurement struct {
	ms, digest    float64
	active, bytes int
}

func measure(d *weft.Device, setUp func(*subject) error) (m measurement, err error) {
	var s subject
	defer runtime.GC()
	defer func() {
		for _, release := range s.releases {
			err = errors.Join(err, release())
		}
	}()
	if err := setUp(&s); err != nil {
		return m, err
	}
	if err := s.step(); err != nil {
		return m, err
	}
	if m.digest, err = s.digest(); err == nil && s.active != nil {
		m.active, err = s.active()
	}
	if err != nil {
		return m, err
	}
	median, err := timing.Median(d, s.step)
	for _, size := range s.sizes {
		m.bytes += size()
	}
	m.ms = float64(median) / float64(time.Millisecond)
	return m, err
}
