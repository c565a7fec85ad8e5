package host

// This file gives a large call a program in which its small sizes are constants.

import (
	"slices"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

const (
	maxSized = 4 // programs for one kernel; calls with yet other sizes get the general one

	// A call is large if an array has this many bytes for each thread that the device holds.
	largeCall = 32
)

// sized holds what a program needs to make those.
type sized struct {
	source   *ir.Func
	offsets  func() []int64
	programs []*program
}

// sizedFor returns the program for a call, given the bytes in its largest array.
func (p *program) sizedFor(record []uint64, largest uint64) (*program, error) {
	if largest < uint64(largeCall*p.options.Machine.Threads) || p.options.Unoptimized || p.options.Assume.Nothing {
		return p, nil
	}
	sizes := make([]compile.Size, 0, 8)
	for _, offset := range p.sized.offsets() {
		if n := int64(record[offset/8]); 0 < n && n <= gpu.SmallSize {
			sizes = append(sizes, compile.Size{Offset: offset, Value: n})
		}
	}
	for _, known := range p.sized.programs {
		if slices.Equal(known.options.Assume.Sizes, sizes) {
			return known, nil
		}
	}
	if len(sizes) == 0 || len(p.sized.programs) >= maxSized {
		return p, nil
	}
	made := *p
	made.options.Assume.Sizes, made.tasks = slices.Clone(sizes), map[*ir.Op]*task{}
	var err error
	if made.host, err = compile.Run(p.sized.source, made.options); err == nil {
		made.plan, p.sized.programs = newPlan(made.host), append(p.sized.programs, &made)
	}
	return &made, err
}
