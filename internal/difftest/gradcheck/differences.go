package gradcheck

// This file judges a derivative by finite differences. No one step suits every
// function, so it tries several. A derivative is right if any of them agrees with
// it. It is wrong if none does, though the slopes on both sides agree with each
// other at two steps. Otherwise there is a kink or too much rounding to tell.

import (
	"fmt"
	"math"
)

// A precision is how closely results in one float type can be expected to agree.
type precision struct {
	epsilon    float64
	rounding   float64 // of sums in another order
	truncation float64 // of finite differences
	steps      []float64
}

var (
	single = precision{0x1p-23, 1e-3, 1e-2, []float64{1e-3, 4e-3, 16e-3, 1e-3 / 4, 1e-3 / 16}}
	double = precision{0x1p-52, 1e-9, 1e-5, []float64{1e-7, 1e-6, 1e-5, 1e-8, 1e-9}}
)

// A curve gives a function's values at a distance along a line.
type curve func(distance float64) ([]float64, error)

// judge compares slopes with those of f at 0, and counts the ones that it cannot tell about.
func (p precision) judge(slopes []float64, f curve, names floats) (undecided int, err error) {
	middle, err := f(0)
	if err != nil {
		return 0, err
	}
	scale := typical(slopes)
	clarity := scale                 // the slopes' own size would make any two estimates alike, where the function is chaotic
	estimates := map[int][]float64{} // the clear ones, of each slope that none has agreed with
	for i := range slopes {
		estimates[i] = nil
	}
	for _, step := range p.steps {
		if len(estimates) == 0 {
			break
		}
		below, errBelow := f(-step)
		above, errAbove := f(step)
		if errBelow != nil || errAbove != nil {
			continue // the kernel panics there
		}
		rises := make([]float64, len(slopes))
		for i := range rises {
			rises[i] = (math.Abs(middle[i]-below[i]) + math.Abs(above[i]-middle[i])) / step
		}
		clarity = min(clarity, typical(rises))
		for i := range estimates {
			left, right := (middle[i]-below[i])/step, (above[i]-middle[i])/step
			mean, noise := (left+right)/2, 4*p.epsilon*math.Abs(middle[i])/step
			if near(slopes[i], mean, p.truncation, scale) {
				delete(estimates, i)
			} else if near(left, right, p.truncation, clarity) && near(mean+noise, mean, p.truncation, scale) {
				estimates[i] = append(estimates[i], mean)
			}
		}
	}
	for i, slope := range slopes {
		if e := estimates[i]; len(e) > 1 && near(e[0], e[1], p.truncation/4, clarity) {
			return 0, fmt.Errorf("%v for %v, but finite differences give %.6g", slope, names[i].place, e[0])
		}
	}
	return len(estimates), nil
}

// near is false if either number is not finite.
func near(x, y, tolerance, scale float64) bool {
	return isFinite(x-y) && math.Abs(x-y) <= tolerance*(scale+math.Abs(y))
}

func isFinite(x float64) bool { return x-x == 0 }

// typical returns the mean size of the finite numbers, and never zero.
func typical(xs []float64) float64 {
	size := 1e-6
	for _, x := range xs {
		if isFinite(x) {
			size += math.Abs(x) / float64(len(xs))
		}
	}
	return size
}
