package loops

import "math"

func larger(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}

func size(a float32) float32 {
	if a < 0 {
		return -a
	}
	return a
}

// want: reduce+exact for
//
//weft:kernel
func greater(x []float32, m float32) float32 {
	//weft:parallel
	for _, v := range x {
		if v > m {
			m = v
		}
	}
	return m
}

// want: reduce+exact for
//
//weft:kernel
func lessOrEqual(x []float32, m float32) float32 {
	for i := range x {
		if m >= x[i] {
			m = x[i]
		}
	}
	return m
}

// want: reduce+exact for
//
//weft:kernel
func skipping(x []float32, m float32) float32 {
	//weft:parallel
	for _, v := range x {
		if v <= m {
			continue
		}
		m = v
	}
	return m
}

// want: reduce+exact for
//
//weft:kernel
func byHelper(x []float32, m float32) float32 {
	//weft:parallel
	for _, v := range x {
		m = larger(m, v)
	}
	return m
}

// want: reduce+exact for
//
//weft:kernel
func byBranchingKey(x []float32, m float32) float32 {
	//weft:parallel
	for i := range x {
		if size(x[i]) > m {
			m = size(x[i])
		}
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func magnitude(x []float64, m float64) float64 {
	//weft:parallel
	for _, v := range x {
		if a := math.Abs(v); a > m {
			m = a
		}
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func integers(x []int16, m int16) int16 {
	//weft:parallel
	for _, v := range x {
		if v > m {
			m = v
		}
		m = max(m, v/2+3)
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func negatedIntegers(x []uint8, m uint8) uint8 {
	//weft:parallel
	for _, v := range x {
		if !(v >= m) {
			m = v
		}
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func fromZero(x []float32) (m float32) {
	//weft:parallel
	for _, v := range x {
		if v > m {
			m = v
		}
	}
	return m
}

// want: reduce+exact for
//
//weft:kernel
func signedZeros(x []float32) (first, last float32) {
	first, last = -1, -1
	//weft:parallel
	for _, v := range x {
		zero := v * 0
		if zero > first {
			first = zero
		}
		if zero >= last {
			last = zero
		}
	}
	return first, last
}

// want: reduce+exact
//
//weft:kernel
func signedZerosWithStores(x, out []float32) float32 {
	m := float32(-1)
	//weft:parallel
	for i, v := range x {
		out[i] = v * 0
		if out[i] > m {
			m = out[i]
		}
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func firstWins(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v < m {
			m, at = v, i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func lastWins(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v >= m {
			at, m = i, v
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func lastWinsIntegers(x []int8, m int8, at int) (int8, int) {
	//weft:parallel
	for i, v := range x {
		if v <= m {
			m, at = v, i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func unmarkedArgmin(x []float64, m float64, at int) (float64, int) {
	for i := range x {
		if x[i] < m {
			m, at = x[i], i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func conditionFirst(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if i%3 != 0 && v > m {
			m, at = v, i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func conditionLast(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v > m && i%3 != 0 {
			m, at = v, i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func conditionInside(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v > m {
			if i%3 != 0 {
				m, at = v, 2*i
			}
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func continues(x []int32, m int32, at int) (int32, int) {
	//weft:parallel
	for i, v := range x {
		if i%3 == 0 || m >= v {
			continue
		}
		m, at = v, i
	}
	return m, at
}

// want: reduce+exact for
//
//weft:kernel
func continuesOnNaN(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if m >= v {
			continue
		}
		m, at = v, i
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func twice(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v > m {
			m, at = v, i
		}
		if -v > m {
			m, at = -v, -i
		}
	}
	return m, at
}

// want: reduce+exact
//
//weft:kernel
func payloadBranches(x []float32, m float32, at int) (float32, int) {
	//weft:parallel
	for i, v := range x {
		if v > m {
			m = v
			if i%2 == 0 {
				at = 1
			} else {
				at = i
			}
		}
	}
	return m, at
}

// want: reduce+exact reduce+exact
//
//weft:kernel
func insideInnerLoop(x []int32, m int32, at int) (int32, int) {
	//weft:parallel
	for i, v := range x {
		for k := range i % 4 {
			if w := v + int32(k); w > m {
				m, at = w, i*4+k
			}
		}
	}
	return m, at
}

// want: for reduce+exact
//
//weft:kernel
func loadedPayload(x []float64, label []uint8, m float64) (_ float64, at int32, l uint8) {
	//weft:parallel
	for i, v := range x {
		if v < m {
			m, at, l = v, int32(i), label[i]
		}
	}
	return m, at, l
}

// want: for; remark: may panic or never end
//
//weft:kernel
//test:inputs x[n]; at[n] < n+2; label[n]
func gatheredPayload(x []float64, at []int, label []uint8, m float64) (l uint8) {
	//weft:parallel
	for i, v := range x {
		if j := at[i]; v < m {
			m, l = v, label[j]
		}
	}
	return l
}

// want: for reduce+exact
//
//weft:kernel
//test:inputs x[n]; label[m]
func unmarkedLoadedPayload(x []float64, label []uint8, m float64) (l uint8) {
	for i, v := range x {
		if v < m {
			m, l = v, label[i]
		}
	}
	return l
}

// want: reduce+exact
//
//weft:kernel
func bothEnds(x []int32, lo, hi int32) (_, _ int32, l, h int) {
	//weft:parallel
	for i, v := range x {
		if v < lo {
			lo, l = v, i
		}
		if v > hi {
			hi, h = v, i
		}
	}
	return lo, hi, l, h
}

// want: for reduce+exact
//
//weft:kernel
func byIndex(x []float32) (best int) {
	for i := 1; i < len(x); i++ {
		if x[i] > x[best] {
			best = i
		}
	}
	return best
}

// want: for reduce+exact
//
//weft:kernel
func byIndexFromAnywhere(x []struct{ a, b int16 }, best int) int {
	//weft:parallel
	for i := range x {
		if x[best].b >= x[i].b {
			best = i
		}
	}
	return best
}

// want: for
//
//weft:kernel
func byIndexWithMovingKey(x []int) (best int) {
	for i := range x {
		if x[i]+i > x[best]+i {
			best = i
		}
	}
	return best
}

// want: for
//
//weft:kernel
func otherValueKept(x []int32, m int32) int32 {
	for _, v := range x {
		if v > m {
			m = v + 1
		}
	}
	return m
}

// want: for
//
//weft:kernel
func secondOnlyIfFirstLoses(x []int32, m int32) int32 {
	for _, v := range x {
		if v > m {
			m = v
		} else if 2*v > m {
			m = 2 * v
		}
	}
	return m
}

// want: for
//
//weft:kernel
func changedBetween(x []int32, m int32) int32 {
	for i := range x {
		if x[i] > m {
			x[i] = 3
			m = x[i]
		}
	}
	return m
}

// want: for; remark: a NaN would restart m
//
//weft:kernel
func restartsWithStores(x, out []float32, m float32) float32 {
	//weft:parallel
	for i, v := range x {
		m = larger(m, v)
		out[i] = v
	}
	return m
}

// want: for reduce+exact
//
//weft:kernel
func byIndexWithStoresAndSkips(x, out []int8, best int) int {
	//weft:parallel
	for i := range x {
		if out[i]++; out[i] > 9 {
			continue
		}
		if x[i] > x[best] {
			best = i
		}
	}
	return best
}

// want: reduce+exact
//
//weft:kernel
func startsItself(x []float32) (m float32, at int) {
	for i := range x {
		if i == 0 || x[i] > m {
			m, at = x[i], i
		}
	}
	return m, at
}

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16
func startsItselfBesideSum(x []float64) (least int, sum float64) {
	//weft:parallel
	for i, v := range x {
		sum += v
		if i == 0 || int(v) <= least {
			least = int(v)
		}
	}
	return least, sum
}

// want: for; remark: what it looks up by best may not be
//
//weft:kernel
func byIndexWhileWriting(x []int8) (best int) {
	//weft:parallel
	for i := range x {
		if x[i] > x[best] {
			best = i
		}
		x[i] /= 2
	}
	return best
}

// want: for reduce+exact
//
//weft:kernel
func byIndexInSteps(x []float32, n int) (best int) {
	//weft:parallel
	for i := 1; i < n; i += 2 {
		if x[i] > x[best] {
			best = i
		}
	}
	return best
}
