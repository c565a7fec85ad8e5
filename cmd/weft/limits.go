package main

// This file measures the limits that weft bench compares a kernel with.

import (
	"errors"
	"fmt"
	"time"

	"github.com/weft-go/weft/internal/difftest/portable"
)

// probes do nothing but move memory, or nothing but arithmetic.
const probes = `package p

//weft:kernel
func read(x, y []uint32) (all uint32) {
	//weft:parallel
	for i, v := range x {
		all += v ^ y[i]
	}
	return all
}

//weft:kernel
func move(from, to []uint32) {
	for i, v := range from {
		to[i] = v + 1
	}
}

//weft:kernel
func compute(x []float32, k float32) {
	for i, v := range x {
		a, b, c, d := v, v+1, v+2, v+3
		for range 256 {
			a, b, c, d = a*k+k, b*k+k, c*k+k, d*k+k
		}
		x[i] = a + b + c + d
	}
}`

const (
	computeElements = 1 << 19
	computeFlops    = computeElements * 256 * 4 * 2
)

// measureLimits runs the probes on as much memory as the call has, so that the same cache serves them.
func (flags *benchFlags) measureLimits(row *timing, bytes int) error {
	kernels, err := portable.Translate(probes)
	if err != nil {
		return err
	}
	rate := func(probe int, amount float64, words ...string) float64 {
		s := &subject{Kernel: kernels[probe]}
		args, failure := readArguments(s.Layout(), words, 0)
		took := time.Duration(1)
		if failure == nil {
			took, failure = s.time(row.Device, goValues(args), flags.span, nil)
		}
		err = errors.Join(err, failure)
		return amount / float64(took)
	}
	half := fmt.Sprint("zeros:", bytes/8)
	row.BandwidthLimit = max(rate(0, float64(bytes), half, half), rate(1, float64(bytes), half, half))
	if flags.flops > 0 {
		row.FlopsLimit = rate(2, computeFlops, fmt.Sprint("zeros:", computeElements), "0.5")
	}
	return err
}
