// Package kernels has kernels whose ints are n and whose slices have n³ elements.
package kernels

// These have the statements, types and parallel patterns of the language.

import (
	"math"
	"math/cmplx"
)

//weft:kernel
//weft:grad x y
func functions(x, y float64) (a, b, c, d float64) {
	a = math.Exp(x) + math.Exp2(y) + math.Expm1(x*y) + math.Log(x) + math.Log2(y) + math.Log10(x+y) + math.Log1p(x)
	b = math.Sin(x)*math.Cos(y) + math.Tan(x) + math.Asin(y) + math.Acos(x) + math.Atan(x*y) + math.Atan2(x, y)
	c = math.Sinh(x) + math.Cosh(y) + math.Tanh(x) + math.Asinh(y) + math.Acosh(1+x) + math.Atanh(y) + math.Erf(x)*math.Erfc(y)
	d = math.Pow(x, y) + math.Cbrt(x) + math.Hypot(x, y) + math.Mod(7*x, y) + math.Round(x)*y + math.Max(x, y)/math.Min(x, y)
	return a, b, c, d + math.Sqrt(x)*math.Abs(x-y) + math.Floor(3*x)*y + math.Copysign(x*x, -y) + math.FMA(x, y, x)
}

//weft:kernel
//weft:grad z w
func complexes(z, w complex128) complex128 {
	return z*w + z/w + cmplx.Exp(z) + complex(cmplx.Abs(w), 0)
}

//weft:kernel
//weft:grad x w grid
func scatter(x, w, grid []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		grid[cell] += x[i] * w[cell]
		grid[cell+1] -= x[i]
	}
}

//weft:kernel
//weft:grad x grid
func scatterProducts(x, grid []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		grid[cell] *= x[i] + 0.5
	}
}

//weft:kernel
//weft:grad x out
func scans(x, out []float64) (sum, product float64) {
	product = 1
	//weft:parallel
	for i, v := range x {
		sum += v * v
		out[i] = sum * v
	}
	//weft:parallel
	for _, v := range x {
		product *= v + 0.5
	}
	return sum, product
}

//weft:kernel
//weft:grad x out
func filter(x, out []float64) (least float64, k int) {
	least = 2
	//weft:parallel
	for _, v := range x {
		if v < least {
			least = v
		}
		if v > 0.5 {
			out[k] = v * v
			k++
		}
	}
	return least * least, k
}

type affine struct{ a, b float64 }

//weft:associative
func then(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} }

//weft:kernel
//weft:grad maps
func composed(maps []affine) affine {
	total := affine{1, 0}
	//weft:parallel
	for _, m := range maps {
		total = then(total, m)
	}
	return total
}

//weft:kernel
//weft:grad x
func jumps(x []float64, n int) float64 {
	s := 1.0
rows:
	for i := range n * n {
		for j := range n {
			v := x[i*n+j]
			switch {
			case v < 0.2:
				continue
			case v < 0.3:
				continue rows
			case v > 0.85:
				s *= v
				if i > 2*n {
					return s * s
				}
				break
			default:
				s = math.Sin(s) + v
			}
			if x[j] = s; s > 1.75 && i > n {
				break rows
			}
		}
	}
	return s
}

//weft:kernel
//weft:grad rows x
func nested(rows [][]float64, x []float64) {
	for i, row := range rows {
		for j := range row {
			row[j] = row[j]*x[i] + rows[j][i]*row[j]
		}
	}
}

type model struct {
	bias             float64
	weights, scratch []float64
}

//weft:kernel
//weft:grad m
func (m *model) apply(x []float64) float64 {
	for i := range x {
		m.scratch[i] = math.Tanh(m.weights[i]*x[i] + m.bias)
	}
	m.bias *= m.scratch[0]
	return m.scratch[1] * m.bias
}

//weft:kernel
//weft:grad x
func throughFields(m *model, x []float64, n int) float64 {
	for range 3 * n {
		for i := range n {
			m.scratch[i] = math.Sin(m.scratch[i] + x[i]*m.weights[i])
		}
	}
	return m.scratch[0] * m.scratch[1]
}

//weft:kernel
//weft:grad x
func resliced(x []float64, n int) (s float64) {
	for len(x) >= n {
		window := x[:n]
		slices := [2][]float64{window, x[1:]}
		s += slices[len(x)%2][0] * window[n-1]
		copy(window[1:], window)
		x = x[n-1:]
	}
	return s
}

//weft:derivative softplusSlopes
func softplus(x, sharpness float64) float64 { return math.Log1p(math.Exp(sharpness*x)) / sharpness }

func softplusSlopes(x, sharpness float64) (dx, dsharpness float64) {
	dx = 1 / (1 + math.Exp(-sharpness*x))
	return dx, (x*dx - math.Log1p(math.Exp(sharpness*x))/sharpness) / sharpness
}

//weft:kernel
//weft:grad x k
func declared(x []float64, k float64) (s float64) {
	//weft:parallel
	for _, v := range x {
		s += softplus(v, k) * v
	}
	return s
}

//weft:kernel
//weft:grad x
func fresh(x []float64, n int) float64 {
	for range n {
		next := make([]float64, len(x)-1)
		for i := range next {
			next[i] = math.Sin(x[i] + x[i+1]*x[i])
		}
		x = next
	}
	return x[0] * x[1]
}

//weft:kernel
//weft:grad x
func appended(x []float64) (s float64) {
	var kept []float64
	for _, v := range x {
		if v > 0.4 {
			kept = append(kept, v*v)
		}
	}
	for i, v := range kept {
		s += v * kept[i/2]
	}
	return s
}

//weft:kernel
//weft:grad x y out
func conditional(x, y, out []float64, n int) {
	for i := range n {
		for j := range n - 4 {
			for k := range 2 {
				if i != j {
					out[i*n+j] += x[j+k] * y[2*i+k] * x[j+3]
				}
			}
		}
	}
}

//weft:kernel
//weft:grad x out
func permuted(x, out []float64, at []int) {
	//weft:parallel
	for i := range x {
		out[(i+at[0])%len(x)] = x[i] * x[at[i]]
	}
}

//weft:kernel
//weft:grad x tops
func scatterMaxima(x, tops []float64, at []int) {
	//weft:parallel
	for i, cell := range at {
		if v := x[i] * x[i]; v > tops[cell] {
			tops[cell] = v
		}
	}
}

// The gather for w has cells that no term reaches, far out of range.
//
//weft:kernel
//weft:grad x w
func seldom(x, w []float64, n int) (s float64) {
	for i := range n {
		for j := range n {
			if j < 2 && x[i] > 0.3 {
				s += x[i] * w[j<<2] * w[j*n*n*n*n*n*n*n*n*n*n*min(j-1, 0)]
			}
			if x[i] > 2 {
				s += w[j+1<<30] * w[j+1<<30+1]
			}
		}
	}
	return s
}

//weft:kernel
//weft:grad x w out
func quotients(x, w, out []float64, n int) {
	//weft:parallel
	for i := range n {
		for j := 1; j < n; j++ {
			out[i*n+j] = x[i/2*n+j/2] * w[j%4]
		}
	}
	//weft:parallel
	for k := range n*n + 1 {
		out[k] *= x[k/n] * w[k%n]
	}
	//weft:parallel
	for k := range n * n {
		out[k] += x[n-k/-n] * w[n*n+k/-n]
	}
}

//weft:kernel
//weft:grad m x
func productsInMemory(m *model, x []float64, at []int) {
	//weft:parallel
	for _, v := range x {
		m.bias *= v + 0.5
	}
	//weft:parallel
	for i, cell := range at {
		m.weights[cell%2] = m.weights[cell%2] * (x[i] + 0.5)
		m.scratch[cell%2] = max(m.scratch[cell%2], x[i])
	}
}
