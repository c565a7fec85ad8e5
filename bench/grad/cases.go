package main

// This file makes each kernel's arguments. peer.py has the same sizes.

// A size picks one of four numbers.
type size int

const (
	smallSize size = iota
	cpuSize
	gpuSize
	oddSize // of no special form
)

func (s size) of(small, cpu, gpu, odd int) int { return [...]int{small, cpu, gpu, odd}[s] }

type call func() error

func last[T any](_ T, err error) error { return err }

type benchmark struct {
	name    string
	prepare func(a *arena, s size) (value, grad call)
}

var suites = [][]benchmark{{
	{"dot", func(a *arena, s size) (value, grad call) {
		n := s.of(3000, 1<<22, 1<<26, 300_007)
		x, dx := a.pair(n)
		y, dy := a.pair(n)
		return func() error { return last(DotOn(a.Device, x, y)) }, func() error { return last(DotGradOn(a.Device, x, dx, y, dy, 1)) }
	}},
	{"gemm", func(a *arena, s size) (value, grad call) {
		m, n, k := s.of(40, 512, 4096, 701), s.of(50, 512, 4096, 333), s.of(60, 512, 4096, 190)
		x, dx := a.pair(m * k)
		y, dy := a.pair(k * n)
		z, dz := a.pair(m * n)
		return func() error { return GemmOn(a.Device, x, y, z, m, n, k) }, func() error { return GemmGradOn(a.Device, x, dx, y, dy, z, dz, m, n, k) }
	}},
	{"conv2d", func(a *arena, s size) (value, grad call) {
		cin, cout, n := s.of(3, 32, 64, 13), s.of(5, 32, 64, 22), s.of(20, 128, 512, 203)
		in, din := a.pair(cin * (n + 2) * (n + 2))
		w, dw := a.pair(cin * cout * 9)
		b, db := a.pair(cout)
		out, dout := a.pair(cout * n * n)
		return func() error { return Conv2dOn(a.Device, in, w, b, out, cin, cout, n, n) },
			func() error { return Conv2dGradOn(a.Device, in, din, w, dw, b, db, out, dout, cin, cout, n, n) }
	}},
	{"softmax", func(a *arena, s size) (value, grad call) {
		rows, cols := s.of(30, 1024, 1<<15, 9001), s.of(70, 1024, 2048, 100)
		in, din := a.pair(rows * cols)
		out, dout := a.pair(rows * cols)
		return func() error { return SoftmaxOn(a.Device, in, out, rows, cols) }, func() error { return SoftmaxGradOn(a.Device, in, din, out, dout, rows, cols) }
	}},
	{"jacobi2d", func(a *arena, s size) (value, grad call) {
		n, steps := s.of(40, 512, 4096, 1001), s.of(3, 20, 20, 7)
		x, dx := a.pair(n * n)
		y, dy := a.pair(n * n)
		return func() error { return Jacobi2dOn(a.Device, x, y, n, steps) }, func() error { return Jacobi2dGradOn(a.Device, x, dx, y, dy, n, steps) }
	}},
	{"nbody", func(a *arena, s size) (value, grad call) {
		n := s.of(100, 2048, 1<<14, 1501)
		bodies, adjoints := add(a, n, FillBodiesOn, SumBodiesOn), add(a, n, FillBodiesOn, SumBodiesOn)
		return func() error { return NbodyOn(a.Device, bodies, 0.01) }, func() error { return NbodyGradOn(a.Device, bodies, adjoints, 0.01) }
	}},
	{"blackscholes", func(a *arena, s size) (value, grad call) {
		var x, d [5]floats
		for i := range x {
			x[i], d[i] = a.pair(s.of(3000, 1<<20, 1<<25, 100_003))
		}
		return func() error { return BlackscholesOn(a.Device, x[0], x[1], x[2], x[3], x[4], 0.02, 0.3) },
			func() error {
				return BlackscholesGradOn(a.Device, x[0], d[0], x[1], d[1], x[2], d[2], x[3], d[3], x[4], d[4], 0.02, 0.3)
			}
	}},
	{"mixture", func(a *arena, s size) (value, grad call) {
		n, k, dims := s.of(200, 1<<14, 1<<20, 50_001), s.of(5, 16, 16, 7), s.of(3, 16, 16, 3)
		points := a.floats(n * dims)
		w, dw := a.pair(k)
		m, dm := a.pair(k * dims)
		v, dv := a.pair(k * dims)
		return func() error { return last(MixtureOn(a.Device, points, w, m, v, n, k, dims)) },
			func() error { return last(MixtureGradOn(a.Device, points, w, dw, m, dm, v, dv, n, k, dims, 1)) }
	}},
}, {
	{"logistic", func(a *arena, s size) (value, grad call) {
		n, dims := s.of(200, 1<<13, 1<<18, 100_003), s.of(50, 512, 512, 21)
		x, labels := a.floats(n*dims), a.floats(n)
		w, dw := a.pair(dims)
		return func() error { return last(LogisticOn(a.Device, x, labels, w, 0.5)) },
			func() error {
				_, _, err := LogisticGradOn(a.Device, x, labels, w, dw, 0.5, 1)
				return err
			}
	}},
	{"layernorm", func(a *arena, s size) (value, grad call) {
		rows, cols := s.of(30, 1024, 1<<15, 9001), s.of(70, 1024, 2048, 100)
		in, din := a.pair(rows * cols)
		g, dg := a.pair(cols)
		b, db := a.pair(cols)
		out, dout := a.pair(rows * cols)
		return func() error { return LayernormOn(a.Device, in, g, b, out, rows, cols) },
			func() error { return LayernormGradOn(a.Device, in, din, g, dg, b, db, out, dout, rows, cols) }
	}},
	{"dense", func(a *arena, s size) (value, grad call) {
		m, n, k := s.of(40, 1024, 1<<14, 3001), s.of(50, 256, 2048, 100), s.of(60, 512, 1024, 190)
		in, din := a.pair(m * k)
		w, dw := a.pair(k * n)
		b, db := a.pair(n)
		out, dout := a.pair(m * n)
		return func() error { return DenseOn(a.Device, in, w, b, out, m, n, k) },
			func() error { return DenseGradOn(a.Device, in, din, w, dw, b, db, out, dout, m, n, k) }
	}},
	{"lookup", func(a *arena, s size) (value, grad call) {
		n := s.of(3000, 1<<20, 1<<24, 300_007)
		table, dtable := a.pair(s.of(100, 1<<12, 1<<16, 1000))
		x, dx := a.pair(n)
		out, dout := a.pair(n)
		return func() error { return LookupOn(a.Device, table, x, out) }, func() error { return LookupGradOn(a.Device, table, dtable, x, dx, out, dout) }
	}},
	{"pendulums", func(a *arena, s size) (value, grad call) {
		n, steps := s.of(300, 1<<15, 1<<22, 1001), s.of(5, 32, 32, 1000)
		x, dx := a.pair(n)
		v, dv := a.pair(n)
		return func() error { return PendulumsOn(a.Device, x, v, steps) }, func() error { return PendulumsGradOn(a.Device, x, dx, v, dv, steps) }
	}},
	{"burgers", func(a *arena, s size) (value, grad call) {
		n, steps := s.of(3000, 1<<17, 1<<23, 5003), s.of(5, 16, 16, 500)
		x, dx := a.pair(n)
		y, dy := a.pair(n)
		return func() error { return BurgersOn(a.Device, x, y, steps) }, func() error { return BurgersGradOn(a.Device, x, dx, y, dy, steps) }
	}},
}, {
	{"rays", func(a *arena, s size) (value, grad call) {
		n, samples := s.of(100, 1<<14, 1<<20, 10_007), 64
		o, do := a.pair(n * samples)
		c, dc := a.pair(n * samples)
		seen, dseen := a.pair(n)
		return func() error { return RaysOn(a.Device, o, c, seen, samples) },
			func() error { return RaysGradOn(a.Device, o, do, c, dc, seen, dseen, samples) }
	}},
	{"kepler", func(a *arena, s size) (value, grad call) {
		n := s.of(300, 1<<17, 1<<23, 10_007)
		x, dx := a.pair(n)
		e, de := a.pair(n)
		return func() error { return KeplerOn(a.Device, x, e) }, func() error { return KeplerGradOn(a.Device, x, dx, e, de) }
	}},
	{"cloth", func(a *arena, s size) (value, grad call) {
		n := s.of(20, 512, 4096, 301)
		bodies, adjoints := add(a, n*n, FillBodiesOn, SumBodiesOn), add(a, n*n, FillBodiesOn, SumBodiesOn)
		return func() error { return last(ClothOn(a.Device, bodies, n)) }, func() error { return last(ClothGradOn(a.Device, bodies, adjoints, n, 1)) }
	}},
	{"splat", func(a *arena, s size) (value, grad call) {
		points, n := s.of(3000, 1<<18, 1<<23, 100_003), s.of(20, 256, 2048, 301)
		x, dx := a.pair(points)
		y, dy := a.pair(points)
		target := a.floats(n * n)
		return func() error { return last(SplatOn(a.Device, x, y, target, n)) }, func() error { return last(SplatGradOn(a.Device, x, dx, y, dy, target, n, 1)) }
	}},
	{"recurrent", func(a *arena, s size) (value, grad call) {
		channels, steps := s.of(100, 1<<12, 1<<18, 1001), s.of(5, 128, 128, 300)
		x, dx := a.pair(channels * steps)
		g, dg := a.pair(channels)
		return func() error { return RecurrentOn(a.Device, x, g, steps) }, func() error { return RecurrentGradOn(a.Device, x, dx, g, dg, steps) }
	}},
	{"attention", func(a *arena, s size) (value, grad call) {
		n, dims := s.of(30, 512, 4096, 301), s.of(20, 64, 64, 40)
		var x, d [4]floats
		for i := range x {
			x[i], d[i] = a.pair(n * dims)
		}
		return func() error { return AttentionOn(a.Device, x[0], x[1], x[2], x[3], n, dims) },
			func() error {
				return AttentionGradOn(a.Device, x[0], d[0], x[1], d[1], x[2], d[2], x[3], d[3], n, dims)
			}
	}},
}}
