package jit_test

import (
	"errors"
	"fmt"
	"image"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/jit"
)

const source = `package p

import ("errors"; "image")

type point struct{ x, y int32 }

//weft:kernel
func sum[T int32 | float64](x []T) (total T) {
	for _, v := range x {
		total += v
	}
	return total
}

//weft:kernel
func at(ps []point, i int) (point, error) {
	if i < -1 {
		panic(i)
	} else if i < 0 {
		return point{}, errors.New("negative")
	}
	return ps[i], nil
}

//weft:kernel
func reversed(a [40]int) (b [40]int) {
	for i := range a {
		b[39-i] = a[i]
	}
	return b
}

//weft:kernel
func whiten(m *image.Gray) {
	for y := range m.Rect.Dy() {
		for x := range m.Rect.Dx() {
			m.Pix[y*m.Stride+x] = 9
		}
	}
}`

type vec struct{ X, Y int32 }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestCalls(t *testing.T) {
	m := must(jit.Compile(source))
	at := must(jit.Func[func([]vec, int) (vec, error)](m, "at"))
	picture := image.NewGray(image.Rect(0, 0, 3, 2))
	must(m.Call("whiten", picture.SubImage(image.Rect(1, 0, 2, 2))))
	_, isRuntime := panicOf(func() { _, _ = at(nil, 0) }).(runtime.Error)
	for _, c := range [][2]string{
		{fmt.Sprint(at([]vec{{1, 2}, {3, 4}}, 1)), "{3 4} <nil>"},
		{fmt.Sprint(at(nil, -1)), "{0 0} negative"},
		{fmt.Sprintf("%#v %v", panicOf(func() { _, _ = at(nil, -7) }), isRuntime), "-7 true"},
		{fmt.Sprint(must(jit.Func[func([40]int) [40]int](m, "reversed"))([40]int{5})[39]), "5"},
		{fmt.Sprintf("%d", picture.Pix), "[0 9 0 0 9 0]"},
		{fmt.Sprint(m.Call("sum", []float64{1, 0.5})), "[1.5] <nil>"},
		{fmt.Sprint(m.Call("sum", []int32{1, 2})), "[3] <nil>"},
		{fmt.Sprint(m.Call("at", []vec{}, -2)), "[] panic: -2 at source.go:18"},
		{fmt.Sprint(m.Call("at", []int64{}, 0)), "[] jit: kernel at: argument ps is []int64, want []point"},
		{fmt.Sprint(m.Call("at", nil, 0)), "[] jit: kernel at: argument ps is <nil>, want []point"},
		{fmt.Sprint(m.Call("at")), "[] jit: kernel at: got 0 arguments, want 2"},
		{fmt.Sprint(m.Call("none")), "[] jit: no kernel is called none: the source has at, reversed, sum, whiten"},
		{fmt.Sprint(jit.Func[func([]vec, int) (vec, any)](m, "at")), "<nil> jit: kernel at: result r1 is interface {}, want error"},
		{fmt.Sprint(jit.Func[int](m, "at")), "0 jit: int is not a function type"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	m.Close()
	if _, err := m.Call("sum", []int32{}); !errors.Is(err, jit.ErrClosed) || panicOf(func() { _, _ = at(nil, -1) }) == nil {
		t.Errorf("after Close: %v", err)
	}
}

// The collector runs throughout, and the calls are at many depths of a growing stack.
func TestTypedCallsOfEveryShape(t *testing.T) {
	m := must(jit.Compile(`package p
import "fmt"

var table = [...]int{5, 6}

//weft:kernel
func many(k int8, a, b, c, d []int32, on bool, f float32, g complex128) (int16, float32, []int32, error) {
	sums := make([]int32, len(a))
	for i := range sums {
		sums[i] = a[i] + b[i] + c[i] + d[i]
	}
	if !on {
		return 0, 0, nil, fmt.Errorf("off at %d", k)
	}
	return int16(k) * int16(table[k&1]), f + float32(imag(g)), sums, nil
}

//weft:kernel
func halves(x []int32) ([]int32, []int32) { return x[:1], x[1:] }`))
	many := must(jit.Func[func(int8, []int32, []int32, []int32, []int32, bool, float32, complex128) (int16, float32, []int32, error)](m, "many"))
	halves := must(jit.Func[func([]int32) ([]int32, []int32)](m, "halves"))
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	fresh := func(v int32) []int32 { return slices.Repeat([]int32{v}, 5000) }
	var descend func(depth int32)
	descend = func(depth int32) {
		n, f, sums, err := many(-3, fresh(1), fresh(2), fresh(3), fresh(depth), true, 0.5, 2i)
		_, _, _, off := many(7, nil, nil, nil, nil, false, 0, 0)
		if n != -18 || f != 2.5 || err != nil || !slices.Equal(sums, fresh(6+depth)) || off.Error() != "off at 7" {
			t.Fatalf("got %v, %v, %v, %v and %v", n, f, len(sums), err, off)
		} else if depth < 300 {
			descend(depth + 1)
		}
	}
	descend(0)
	if got := fmt.Sprint(halves([]int32{1, 2, 3})); got != "[1] [2 3]" {
		t.Errorf("got %s", got)
	}
}

func TestATypedCallAllocatesNothing(t *testing.T) {
	at, ps := must(jit.Func[func([]vec, int) (vec, error)](must(jit.Compile(source, jit.Device("cpu"))), "at")), make([]vec, 1)
	if n := testing.AllocsPerRun(10, func() { _, _ = at(ps, 0) }); n != 0 {
		t.Errorf("it allocates %v times", n)
	}
}

func TestErrorsHavePositions(t *testing.T) {
	for _, c := range []struct{ body, schedule, want string }{
		{"x[0] = ", "", "source.go:4:26: expected operand"},
		{"x[0] = y", "", "source.go:4:26: undefined: y"},
		{"go f(x)", "", "source.go:4:19: "},
		{"x[0] = v", "", "source.go:4:6: nothing initialises the package variable v"},
		{"for i := range x { x[i]++ }", "cpu x.split(j, 4)", "schedule:1:13: stage x has no loop j"},
	} {
		var options []jit.Option
		if c.schedule != "" {
			options = append(options, jit.Schedule("f", c.schedule))
		}
		_, err := jit.Compile("package p\nvar v int\n//weft:kernel\nfunc f(x []int) { "+c.body+"}", options...)
		if placed, ok := errors.AsType[*jit.Error](err); !ok || !strings.HasPrefix(placed.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.body, err, c.want)
		}
	}
}

func TestFixedVariables(t *testing.T) {
	m, err := jit.Compile("package p\nvar table = [...]int{5, 6}\n//weft:kernel\nfunc at(i int) int { return table[i] }")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := m.Call("at", 1); err != nil || got[0] != 6 {
		t.Errorf("got %v, %v; want 6", got, err)
	}
}
