// Package loops holds kernels, each under what its loops must become.
package loops

import "math"

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16; y[n] < 16; s < 9
func dot(x, y []float32, s float32) float32 {
	//weft:parallel
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// want: reduce+exact
//
//weft:kernel
func startCountsOnce(x []int32) int32 {
	s := int32(7)
	//weft:parallel
	for _, v := range x {
		if v > 0 {
			s += v
		}
	}
	return s
}

// want: reduce
//
//weft:kernel
//test:inputs n == 0; x[n]
func emptyKeepsInitial(x []float64, s, p float64) (float64, float64) {
	//weft:parallel
	for _, v := range x {
		s += v
		p *= v
	}
	return s, p
}

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16
func repeated(x []float64) (s float64) {
	//weft:parallel
	for _, v := range x {
		s -= v
		if v > 3 {
			s = v*v + s
		} else if v < 1 {
			continue
		}
		s++
	}
	return s
}

// want: reduce+exact
//
//weft:kernel
func everyOperator(x []int16, a, b, c, d, e, f, g int16) (_, _, _, _, _, _, _ int16) {
	//weft:parallel
	for _, v := range x {
		a -= v
		b *= v | 1
		c &= v
		d |= v
		e ^= v
		f = min(f, v)
		g = max(v, g)
	}
	return a, b, c, d, e, f, g
}

// want: reduce+exact
//
//weft:kernel
func unary(x []int32, a, b, c int32) (_, _, _ int32) {
	//weft:parallel
	for _, v := range x {
		if v > 0 {
			a = -a
			b = ^b
		}
		if v == 3 {
			c <<= 1
		}
	}
	return a, b, c
}

// want: reduce+exact
//
//weft:kernel
//test:inputs x[n+1]; between(x, -9, -2)
func identityOfMax(x []float32) float32 {
	m := x[0]
	//weft:parallel
	for _, v := range x {
		m = max(m, v)
	}
	return m
}

// want: reduce+exact
//
//weft:kernel
func builtinAndMath(x []float64, a, b, c float64) (_, _, _ float64) {
	//weft:parallel
	for _, v := range x {
		a = min(a, v)
		b = math.Max(b, v)
		c = math.Min(v, c)
	}
	return a, b, c
}

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16; y[n] < 16
func complexSum(x, y []float32) (z complex64) {
	//weft:parallel
	for i, v := range x {
		z += complex(v, y[i])
	}
	return z
}

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16
func structMembers(x []float64) (float64, float64, int) {
	var s struct {
		sum, top float64
		n        int
	}
	//weft:parallel
	for _, v := range x {
		s.sum += v
		s.top = max(s.top, v)
		if v > 2 {
			s.n++
		}
	}
	return s.sum, s.top, s.n
}

// want: reduce for
//
//weft:kernel
//test:inputs x[n] < 16
func serialInside(x []float32) (s float32) {
	//weft:parallel
	for _, v := range x {
		for k := range int(v) {
			s += float32(k)
		}
	}
	return s
}

// want: reduce reduce
//
//weft:kernel
//test:inputs x[n] < 16
func parallelInside(x []float32) (s float32) {
	//weft:parallel
	for _, v := range x {
		//weft:parallel
		for k := range int(v) {
			s += float32(k)
		}
	}
	return s
}

// want: reduce+exact
//
//weft:kernel
func whileInside(x []uint8) (s int) {
	//weft:parallel
	for _, v := range x {
		for v != 0 {
			s++
			v &= v - 1
		}
	}
	return s
}

// want: for reduce
//
//weft:kernel
//test:inputs x[m*n] < 16; out[m]
func rows(out, x []float32, n int) {
	//weft:parallel
	for i := range out {
		var s float32
		//weft:parallel
		for j := range n {
			s += x[i*n+j]
		}
		out[i] = s
	}
}

// want: reduce
//
//weft:kernel
//test:inputs x[n] < 16; out[n]
func withStores(x, out []float32) (s float32) {
	//weft:parallel
	for i, v := range x {
		out[i] = v + 1
		s += v
	}
	return s
}

// want: reduce+exact
//
//weft:kernel
func allAndAny(x []int8, a, b, c, d bool) (_, _, _, _ bool) {
	//weft:parallel
	for i, v := range x {
		a = a && x[i] != 100
		b = v == 7 || b
		if v == 20 {
			c = true
		}
		if d && v == -14 {
			d = false
		}
	}
	return a, b, c, d
}

// want: reduce+exact
//
//weft:kernel
func parity(x []int8, odd bool) bool {
	//weft:parallel
	for _, v := range x {
		odd = odd != (v > 0)
		if v == 3 {
			odd = !odd
		}
	}
	return odd
}

// want: reduce+exact
//
//weft:kernel
func lastAssigned(x []int32, at int, last int32) (int, int32) {
	//weft:parallel
	for i, v := range x {
		if v > 9 {
			at = i
		}
		last = v * 2
	}
	return at, last
}

// want: reduce+exact
//
//weft:kernel
//test:inputs lo < 4
func lastFromOffset(x []int32, lo, at int) int {
	//weft:parallel
	for i := lo; i < len(x); i++ {
		if x[i] > 9 {
			at = i
		}
	}
	return at
}

// want: reduce+exact
//
//weft:kernel
func unmarkedIntegers(x []uint8) (s uint32, n int) {
	for _, v := range x {
		s += uint32(v)
		if v > 9 {
			n++
		}
	}
	return s, n
}

// want: for; remark: add //weft:parallel
//
//weft:kernel
func unmarkedFloats(x []float32) (s float32, n int) {
	for _, v := range x {
		s += v
		if v > 0 {
			n++
		}
	}
	return s, n
}

// want: for
//
//weft:kernel
//test:inputs x[n] < 8
func unmarkedQuotient(x []int) int {
	q := 1000
	for _, v := range x {
		q /= v + 1
	}
	return q
}

// want: for
//
//weft:kernel
func unmarkedExit(x []int) (s int) {
	for _, v := range x {
		if v < -13 {
			break
		}
		s += v
	}
	return s
}

// want: for reduce+exact
//
//weft:kernel
//test:inputs x[n]; y[m]
func unmarkedShortCircuit(x, y []int) bool {
	same := true
	for i, v := range x {
		same = same && v == y[i]
	}
	return same
}

// want: for
//
//weft:kernel
func search(x []int32) int {
	//weft:parallel
	for i, v := range x {
		if v == 9 {
			return i
		}
	}
	return -1
}

func addDigits(s int, v uint16) int {
	for {
		if s += int(v % 10); v == 7 {
			return s + 1
		}
		if v /= 10; v == 0 {
			goto done
		}
		continue
	done:
		return s
	}
}

// want: reduce+exact
//
//weft:kernel
func returnsFromEndlessLoop(x []uint16) (s int) {
	//weft:parallel
	for _, v := range x {
		s = addDigits(s, v)
	}
	return s
}

// want: reduce+exact
//
//weft:kernel
//test:inputs x[n] < 3
func panicsOtherwise(x []int8) (s, t int) {
	//weft:parallel
	for _, v := range x {
		switch v {
		case 0, 2:
			s++
		case 1:
			t += 2
		default:
			panic("bad class")
		}
	}
	return s, t
}
