package loops

// An affine map is x -> a*x + b. Composition does not commute.
type affine struct{ a, b uint32 }

//weft:associative
func then(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} }

type totals struct{ sum, top int32 }

//weft:associative
func merge(s, t totals) totals { return totals{s.sum + t.sum, max(s.top, t.top)} }

//weft:associative
func gcd(a, b uint16) uint16 {
	for b > a {
		a, b = b, a
	}
	for b != 0 {
		for a >= b {
			a -= b
		}
		a, b = b, a
	}
	return a
}

// want: reduce+ordered
//
//weft:kernel
func compose(x []affine, f affine) affine {
	//weft:parallel
	for _, v := range x {
		f = then(f, affine{v.a | 1, v.b})
	}
	return f
}

// want: reduce+ordered
//
//weft:kernel
func composeBackwards(x []affine, f affine) affine {
	//weft:parallel
	for _, v := range x {
		if v.a%2 == 1 {
			f = then(v, f)
		}
	}
	return f
}

// want: reduce+ordered
//
//weft:kernel
func composeTwice(x []affine, f affine) affine {
	//weft:parallel
	for _, v := range x {
		f = then(f, affine{3, v.b})
		if v.a > 9 {
			continue
		}
		f = then(f, affine{5, v.a})
	}
	return f
}

// want: reduce+ordered reduce+ordered
//
//weft:kernel
func composeNested(x []affine, f affine) affine {
	//weft:parallel
	for _, v := range x {
		//weft:parallel
		for k := range int(v.a % 4) {
			f = then(f, affine{7, v.b + uint32(k)})
		}
	}
	return f
}

// want: scan+ordered
//
//weft:kernel
func composeRunning(x []affine, out []uint32, f affine) {
	//weft:parallel
	for i, v := range x {
		f = then(f, affine{v.a | 1, v.b})
		out[i] = f.b
	}
}

// want: reduce+exact
//
//weft:kernel
func membersCommute(x []int32, t totals) totals {
	//weft:parallel
	for _, v := range x {
		t = merge(t, totals{v, v})
	}
	return t
}

// want: reduce+ordered
//
//weft:kernel
//test:inputs x[n] < 9; g < 99
func divisor(x []uint16, g uint16) uint16 {
	//weft:parallel
	for _, v := range x {
		g = gcd(g, 6*v)
	}
	return g
}

// want: for
//
//weft:kernel
func unmarkedCompose(x []affine, f affine) affine {
	for _, v := range x {
		f = then(f, v)
	}
	return f
}
