package cases

// This file has the cases of package more.

import "github.com/weft-go/weft/bench/more"

const doubleTolerance = 1e-10

var second = []Case{
	{Name: "syrk", tolerance: doubleTolerance, draw: func(in inputs) Call {
		n, k := in.dim(4000, 700, 83), in.dim(2000, 500, 61)
		a, c := in.doubles(n*k), in.doubles(n*n)
		return Call{func() { more.Syrk(a, c, n, k) }, []any{a, c, n, k}}
	}},
	{Name: "covariance", tolerance: doubleTolerance, draw: func(in inputs) Call {
		n, m := in.dim(3000, 600, 91), in.dim(3000, 500, 53)
		data, cov := in.doubles(n*m), in.doubles(m*m)
		return Call{func() { more.Covariance(data, cov, n, m) }, []any{data, cov, n, m}}
	}},
	{Name: "atax", tolerance: doubleTolerance, draw: func(in inputs) Call {
		m, n := in.dim(3000, 3000, 101), in.dim(30_000, 3100, 123)
		a, x, y := in.doubles(m*n), in.doubles(n), in.doubles(n)
		return Call{func() { more.Atax(a, x, y, m, n) }, []any{a, x, y, m, n}}
	}},
	{Name: "mvt", tolerance: doubleTolerance, draw: func(in inputs) Call {
		n := in.dim(10_000, 3000, 117)
		a, x1, x2, y1, y2 := in.doubles(n*n), in.doubles(n), in.doubles(n), in.doubles(n), in.doubles(n)
		return Call{func() { more.Mvt(a, x1, x2, y1, y2, n) }, []any{a, x1, x2, y1, y2, n}}
	}},
	{Name: "doitgen", tolerance: doubleTolerance, draw: func(in inputs) Call {
		r, q, p := in.dim(400, 90, 11), in.dim(400, 100, 13), in.dim(256, 120, 29)
		a, c, out := in.doubles(r*q*p), in.doubles(p*p), in.doubles(r*q*p)
		return Call{func() { more.Doitgen(a, c, out, r, q, p) }, []any{a, c, out, r, q, p}}
	}},
	{Name: "lu", tolerance: doubleTolerance, draw: func(in inputs) Call {
		n := in.dim(3000, 900, 71)
		source, a := in.doubles(n*n), in.doubles(n*n)
		for i := range n {
			source[i*n+i] += float64(n) // so that no pivot is small
		}
		return Call{func() { more.Lu(source, a, n) }, []any{source, a, n}}
	}},
	{Name: "floyd", draw: func(in inputs) Call {
		n := in.dim(1000, 600, 67)
		edges, dist := in.ints(n*n, 999), make([]int32, n*n)
		return Call{func() { more.Floyd(edges, dist, n) }, []any{edges, dist, n}}
	}},
	{Name: "heat3d", tolerance: doubleTolerance, draw: func(in inputs) Call {
		n, steps := in.dim(400, 170, 23), in.dim(10, 10, 5)
		a, b := in.doubles(n*n*n), in.doubles(n*n*n)
		return Call{func() { more.Heat3d(a, b, n, steps) }, []any{a, b, n, steps}}
	}},
	{Name: "fdtd", tolerance: doubleTolerance, draw: func(in inputs) Call {
		w, h, steps := in.dim(6000, 1800, 91), in.dim(5000, 1500, 73), in.dim(20, 20, 9)
		ex, ey, hz := in.doubles(w*h), in.doubles(w*h), in.doubles(w*h)
		return Call{func() { more.Fdtd(ex, ey, hz, w, h, steps) }, []any{ex, ey, hz, w, h, steps}}
	}},
	{Name: "editdistance", draw: func(in inputs) Call {
		n, m := in.dim(4000, 4000, 151), in.dim(5000, 5000, 173)
		base := func() uint8 { return "ACGT"[in.IntN(4)] }
		a, b, d := fill(n, base), fill(m, base), make([]int32, (n+1)*(m+1))
		return Call{func() { more.Editdistance(a, b, d, n, m) }, []any{a, b, d, n, m}}
	}},
	{Name: "nearest", outliers: 0.001, draw: func(in inputs) Call {
		n, k, dim := in.dim(4_000_000, 100_000, 301), in.dim(100, 50, 13), in.dim(20, 20, 11)
		points, centres, label := in.floats(n*dim, -1, 1), in.floats(k*dim, -1, 1), make([]int32, n)
		return Call{func() { more.Nearest(points, centres, label, n, k, dim) }, []any{points, centres, label, n, k, dim}}
	}},
	{Name: "fir", tolerance: 1e-5, draw: func(in inputs) Call {
		n, taps := in.dim(50_000_000, 2_000_000, 3001), in.dim(63, 63, 21)
		x, h, y := in.floats(n+taps-1, -1, 1), in.floats(taps, -1, 1), make([]float32, n)
		return Call{func() { more.Fir(x, h, y, n, taps) }, []any{x, h, y, n, taps}}
	}},
	{Name: "sobel", draw: func(in inputs) Call {
		w, h := in.dim(20_000, 6000, 331), in.dim(15_000, 4000, 127)
		source, out := in.bytes((w+2)*(h+2)), make([]uint8, w*h)
		return Call{func() { more.Sobel(source, out, w, h) }, []any{source, out, w, h}}
	}},
	{Name: "grey", draw: func(in inputs) Call {
		n := in.dim(200_000_000, 24_000_000, 30_011)
		rgb, out := in.bytes(3*n), make([]uint8, n)
		return Call{func() { more.Grey(rgb, out, n) }, []any{rgb, out, n}}
	}},
	{Name: "quantized", draw: func(in inputs) Call {
		m, n, k := in.dim(3000, 400, 23), in.dim(3000, 500, 37), in.dim(3000, 1000, 211)
		a, b, c := in.bytes(m*k), in.bytes(n*k), make([]int32, m*n)
		return Call{func() { more.Quantized(a, b, c, m, n, k) }, []any{a, b, c, m, n, k}}
	}},
}
