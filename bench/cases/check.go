package cases

// This file compares a subject's results with those of plain Go.

import (
	"bytes"
	"fmt"
	"math"
)

// Check compares the [Memory] of each argument after two runs of c.
func (b Case) Check(c Call, got, want [][]byte) error {
	for i, arg := range c.Args {
		if bytes.Equal(got[i], want[i]) {
			continue
		}
		var err error
		switch arg.(type) {
		case []float32:
			err = compare(cast[float32](got[i]), cast[float32](want[i]), b.tolerance, b.outliers)
		case []float64:
			err = compare(cast[float64](got[i]), cast[float64](want[i]), b.tolerance, b.outliers)
		case []int32:
			err = compare(cast[int32](got[i]), cast[int32](want[i]), 0, b.outliers)
		default:
			err = compare(got[i], want[i], 0, b.outliers)
		}
		if err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return nil
}

func compare[T float32 | float64 | int32 | uint8](got, want []T, tolerance, outliers float64) error {
	var scale float64
	for _, w := range want {
		scale = max(scale, math.Abs(float64(w)))
	}
	allowed := int(outliers * float64(len(want)))
	for i := range want {
		if math.Abs(float64(got[i])-float64(want[i])) <= tolerance*scale { // false for NaN
			continue
		}
		if allowed--; allowed < 0 {
			return fmt.Errorf("element %d is %v, and in plain Go %v", i, got[i], want[i])
		}
	}
	return nil
}
