package p

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"sort"
	"unicode/utf8"
	"unsafe"
)

func each[T any](x []T, visit func(int, T)) {
	for i, v := range x {
		visit(i, v)
	}
}

func counter() func() int {
	n := 0
	return func() int { n++; return n }
}

//weft:kernel
func closures(x []int16) (s int) {
	next := counter()
	each(x[:min(len(x), 20)], func(i int, v int16) {
		each(x[:i], func(_ int, w int16) {
			if w < v {
				return
			}
			s += next()
		})
	})
	return s
}

type pair[T cmp.Ordered] struct{ lo, hi T }

func (p *pair[T]) include(v T) { p.lo, p.hi = min(p.lo, v), max(p.hi, v) }
func (p pair[T]) isWide() bool { return p.lo < p.hi }

type span struct {
	pair[int32]
	n int
}

type includer[T any] interface{ include(T) }

func includeAll[T any, I includer[T]](into I, x ...T) {
	for _, v := range x {
		into.include(v)
	}
}

//weft:kernel
func methods(x []int32) (span, bool, bool) {
	var s span
	wasWide := s.isWide
	includeAll(&s, x...)
	includeAll[int32](&s.pair, 5, -5)
	includeAll[int32](&s)
	(*span).include(&s, 9)
	return s, wasWide(), span.isWide(s)
}

//weft:kernel
func total[S ~[]E, E ~int8 | ~uint32 | ~float32](x S) (sum E) {
	type box struct{ v E }
	for _, v := range x {
		switch w := any(v).(type) {
		case int8:
			sum += E(w / 2)
		case float32, float64:
			sum += E(3)
		default:
			sum += box{v}.v + 1
		}
	}
	return sum
}

func divmod(a, b int) (q, r int) { q, r = a/b, a%b; return r, q }
func weigh(a, b int) int         { return a*7 + b }

//weft:kernel
func severalResults(a int) int {
	var q, r = divmod(a, 3)
	_, q = divmod(q+r, 2)
	return weigh(divmod(a, q+1))
}

//weft:kernel
func library(b []byte, x []int32) (int, uint32, color.RGBA64) {
	binary.BigEndian.PutUint16(b[1:], uint16(binary.LittleEndian.Uint32(b)>>4))
	v, n := binary.Uvarint(b)
	slices.Reverse(x)
	for i, e := range slices.Backward(x) {
		n += i * int(e)
	}
	n += sort.Search(len(x), func(i int) bool { return x[i] > 0 }) + slices.Index(x, slices.Max(x))
	r, g, bl, a := color.YCbCr{Y: b[0], Cb: b[1], Cr: b[2]}.RGBA()
	return n, uint32(v), color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(bl), A: uint16(a)}
}

//weft:kernel
func text(b []byte) (sum int, name string) {
	s := "é" + string(b) + "世\xf0\x9f\x98\x80\xed\xa0\x80\xc0\x80"
	for i, r := range s {
		decoded, size := utf8.DecodeRuneInString(s[i:]) // through private tables
		sum += i*int(r) + int(decoded)*size
	}
	switch s[2:4] {
	case "ab", s[3:5]:
		sum++
	}
	if s[2:] < "m" {
		return sum, "early"[1:]
	}
	return sum + copy(b, "0123456789abcdef"[len(b)%16:]), max(s[3:6], s[4:])
}

var errOdd = errors.New("odd")

func halve(n int) (int, error) {
	if n&1 != 0 {
		return 0, errOdd
	}
	return n / 2, nil
}

//weft:kernel
func errorResults(n int) (int, error) {
	for range 2 {
		var err error
		if n, err = halve(n); err != nil {
			return -1, err
		}
	}
	return n, nil
}

func require(ok bool, message string) {
	if !ok {
		panic(message)
	}
}

//weft:kernel
func panics(x []int32, n int) int32 {
	require(n < len(x), "too far")
	if _, err := halve(n); err != nil {
		panic(err)
	}
	return x[n]
}

type affine struct{ a, b uint32 }

//weft:associative
func compose(f, g affine) affine {
	if g.a == 0 {
		return g
	}
	return affine{f.a * g.a, f.b*g.a + g.b}
}

//weft:kernel
func composeAll(fs []affine) affine {
	all := affine{a: 1}
	//weft:parallel
	for _, f := range fs {
		all = compose(all, f)
	}
	return all
}

//weft:kernel
func constants[T uint64 | float32](x T) T { return x/3 + T(1<<60+1<<36+1) }

type link struct {
	value int32
	next  *link
}

//weft:kernel
func rarelyWritten(n int8, x []int32) (s int, t []int32, isNil bool) {
	var boxed any
	switch boxed.(type) {
	case nil:
		s++
	}
	boxed = n
	if v, ok := boxed.(int8); ok {
		s += int(v) + int(boxed.(int8))
	}
	if _, ok := boxed.(interface{ isWide() bool }); ok {
		s = 0
	}
	var f func() int
	if n == -128 {
		s += f()
	}
	z, p := complex(float32(n), 2), new(n+1)
	s += int(real(z)*imag(z)) + cap(x[:1:2]) + int(*p) + len(min("b", string([]byte{byte(n)}))) + int(unsafe.Sizeof(x))
	chain := link{1, &link{value: int32(n)}}
	links := []int32{2: chain.next.value, 0: chain.value}
	if chain.next == &chain || chain.next.next != nil {
		s = -1
	}
	return s, append([]int32(nil), links...)[:3:3], f == nil
}

//weft:kernel
func bitPatterns(x float32, y float64) (uint32, float32, float64) {
	return math.Float32bits(x) &^ (1<<22 - 1), math.Float32frombits(uint32(math.Float64bits(y)) >> 2), math.Remainder(y, 3)
}

type failure struct {
	at   int
	what string
}

func (f failure) Error() string { return f.what }

func check(n int) (int, failure) { return n, failure{n, "always"} }

//weft:kernel
func concreteError(n int) (int, error) { return check(n) }

func doubled(v int32) int32 { return 2 * v }

type running struct{ total int32 }

func (r *running) add(v int32) int32 { r.total += v; return r.total }

func activation(kind uint8, slope int32) func(int32) int32 {
	switch kind % 4 {
	case 0:
		return doubled
	case 1:
		return func(v int32) int32 { return max(v, v/4*slope) }
	case 2:
		return func(v int32) int32 { slope++; return v + slope }
	}
	return nil
}

//weft:kernel
func pickedFunctions(x []int32, kind uint8, slope int32) int32 {
	var r running
	f := activation(kind, slope)
	if f == nil && slope > 0 {
		f = r.add
	}
	steps := [...]func(int32) int32{f, doubled, func(v int32) int32 { return v - r.total }}
	for i, v := range x {
		x[i] = steps[uint32(v)%3](f(v))
	}
	return r.total
}

//weft:kernel
func clearsLocalSlices(x, y []int32, k uint8) int {
	rows := [][]int32{x, y, x}
	clear(rows[k%2 : k%4])
	return len(rows[0]) + 3*len(rows[1]) + 5*len(rows[2])
}

//weft:kernel
func panicReadsAfterCalls(x []int, k uint8) {
	reset := func() int { k = 0; return 1 }
	if len(x) > 0 {
		panic(fmt.Sprint(x[k], reset()))
	}
}
