package p

//weft:kernel
func countDown(x []int32) (s int32, i int) {
	for i = len(x) - 1; i >= 0; i-- {
		s = s*3 + x[i]
	}
	return s, i
}

//weft:kernel
func unrolledByHand(x []int32) (s int32) {
	i := 0
	for ; i+3 < len(x); i += 4 {
		s += x[i] ^ x[i+1] ^ x[i+2] ^ x[i+3]
	}
	for ; i != len(x); i++ {
		s -= x[i]
	}
	return s + int32(i)
}

//weft:kernel
func consume(p []uint8) (h uint32, rest []uint8) {
	for len(p) >= 3 {
		h = h*31 + uint32(p[0]) + uint32(p[2])
		p = p[3:]
	}
	return h, p
}

// Each of these loops may wrap around, so each has a way out.
//
//weft:kernel
func wrapping(a, b, step int8, c, d uint8) (sums [8]int) {
	n := 0
	for i := a; i <= b; i++ {
		if sums[0] += int(i); n > 300 {
			break
		}
		n++
	}
	for i := a; i < b; i += step {
		if sums[1] += int(i); n > 900 {
			break
		}
		n++
	}
	for i := a; i >= b; i -= 50 {
		if sums[2] += int(i); n > 1500 {
			break
		}
		n++
	}
	for i := c; i != d; i++ {
		sums[3] += int(i)
	}
	for i := c; i != d; i-- {
		sums[4] += int(i)
	}
	for i := c; i < d; i += 101 {
		sums[5] += int(i)
	}
	for i := c; i > d; i -= uint8(step) {
		if sums[6] += int(i); n > 2100 {
			break
		}
		n++
	}
	for i := int8(100); i > 0; i += 20 {
		sums[7] += int(i)
	}
	return sums
}

//weft:kernel
func nearTheEnd(k uint8) (n int, last int64, u uint64) {
	const top = 1<<63 - 1
	for i := top - int64(k); i <= top; i++ {
		if last = i; n == 100 {
			break
		}
		n++
	}
	for i := int64(0); i <= top-int64(k&1); i++ {
		if i > int64(k) {
			break
		}
		n++
	}
	for i := uint64(top) - uint64(k); i < top+9; i += 3 {
		u += i
	}
	for i := uint64(k); i > 0; i-- {
		u = u*3 + i
	}
	return n, last, u
}

//weft:kernel
func sieve(marks []bool) (primes int) {
	clear(marks)
	for i := 2; i < len(marks); i++ {
		if marks[i] {
			continue
		}
		primes++
		for j := i * i; j < len(marks); j += i {
			marks[j] = true
		}
	}
	return primes
}

//weft:kernel
func boundInMemory(x []int) (n int) {
	x[0] = len(x)
	for i := 0; i < x[0]; i++ {
		x[i] -= 2
		x[0]--
		n++
	}
	return n
}

//weft:kernel
func changesItsVariable(x []uint8) (n int) {
	for i := 0; i < len(x); i++ {
		i += int(x[i] & 3)
		n += i
	}
	for i, j := 0, len(x)-1; i < j; i, j = i+1, j-1 {
		x[i], x[j] = x[j], x[i]
	}
	for i := range x {
		n += i
		i += 5
		n ^= i
	}
	return n
}

//weft:kernel
func search(x []int8, n int) (i, left int) {
	for i < len(x) && x[i] > -100 {
		i++
	}
	for left = n; len(x)-left < n+2; left-- {
	}
	return i, left
}

//weft:kernel
func labels(x []uint8) (s int) {
outer:
	for i := range min(len(x), 40) {
		for j := i; j < len(x); j++ {
			switch x[j] % 16 {
			case 0:
				continue outer
			case 1:
				if i > 20 {
					break outer
				}
			case 2:
				break
			case 3:
				continue
			case 4:
				if j > 60 {
					return -s
				}
			}
			s += i ^ j
		}
		s *= 3
	}
	return s
}

//weft:kernel
func storeThatOnlyLooksDead(x []int) int {
	s, c := 0, 1
	for _, v := range x {
		s += c
		if c = v; v&1 == 0 {
			continue
		}
		c = 10
	}
	return s
}

//weft:kernel
func longChain(x []int16) int16 {
	var a, b, c, d, e, f int16
	for _, v := range x {
		a, b, c, d, e, f = b, c, d, e, f, v
	}
	return a
}

//weft:kernel
func ranges(x []int32, a [5]int16, p *[3]int32, n uint8) (s, k int, v int32) {
	for i, e := range a {
		a[4-i] = 7
		s += int(e)
	}
	for i := range p {
		s += i
	}
	for i := range n {
		s += int(i * i)
	}
	for range 3 {
		s *= 5
	}
	for k, v = range x {
		x = x[:0]
	}
	for i, e := range p {
		p[2-i] = e + 1
	}
	return s, k, v
}

//weft:kernel
func freshVariables(n int) (s int) {
	var previous *int
	for i := 0; i < min(n, 9); i++ {
		var fresh [40]int
		fresh[i] += i
		if previous != nil {
			s += *previous*10 + fresh[i-1]
		}
		previous = &i
	}
	return s
}

//weft:kernel
func gotos(x []uint8) (s int) {
	i := 0
again:
	if i >= len(x) {
		goto done
	}
	if x[i] < 50 {
		goto small
	}
	if x[i] > 200 {
		goto next
	}
	s += 1000
small:
	s += int(x[i])
next:
	i++
	goto again
done:
	for _, v := range x {
		if v == 77 {
			goto found
		}
	}
	return s
found:
	return -s
}

func evens(x []int8) func(func(int, int8) bool) {
	return func(yield func(int, int8) bool) {
		for i := 0; i < len(x) && yield(i, x[i]); i += 2 {
		}
		if len(x) > 0 {
			x[0]++
		}
	}
}

//weft:kernel
func iterators(x []int8) (s int) {
rounds:
	for round := range 4 {
		for i, v := range evens(x) {
			switch {
			case v%16 == 1:
				continue
			case v%16 == 2:
				continue rounds
			case v%16 == 3 && round == 2:
				return -s
			}
			if s += i * int(v); v%16 == 4 {
				break
			}
		}
		s++
	}
	return s
}

//weft:kernel
func switches(x []uint8) (s int) {
	next := func() uint8 { s++; return uint8(s) & 7 }
	for _, v := range x {
		switch w := v & 7; w {
		case 0, 1:
			s += 3
			fallthrough
		default:
			if s *= 3; v > 128 {
				break
			}
			fallthrough
		case 5:
			s -= 11
		case next(), next():
			s ^= 99
		}
	}
	return s
}

//weft:kernel
func functionsInLoops(x []int8) (s int) {
	double := func(v int) int { return 2 * v }
	for _, v := range x {
		apply := double
		if v == 0 {
			panic("zero")
		}
		s = apply(s) + int(v)
		double = apply
	}
	for i := 0; i < len(x); i++ {
		s += i
		break
	}
	for range x[:s&1] {
		panic("odd")
	}
	for i := s & 15; 20-i > 0 && i != 17; i += 2 {
		s++
	}
	for i := s & 7; i >= 1; i -= 3 {
		s += i
	}
	return s
}

// The arguments may be one array, and then the bound changes.
//
//weft:kernel
//test:inputs start[n+1] < n; out[n+1]; sorted(start)
func segments(start, out []int32) {
	for i := range len(start) - 1 {
		//weft:parallel
		for p := start[i]; p < start[i+1]; p++ {
			out[p] = out[p] &^ 1
		}
	}
}
