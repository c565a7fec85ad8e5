package closure

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"
	"weak"
)

func bytesAt(base unsafe.Pointer, offset, size uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(base, offset)), size)
}

func signatureOf[F any](t *testing.T) Signature {
	if !isSupported {
		t.Skip("this processor or release of Go has no closures")
	}
	s, ok := SignatureOf(reflect.TypeFor[F]())
	if !ok {
		t.Fatalf("%T is refused", *new(F))
	}
	return s
}

// checkEcho calls a function that returns its arguments.
func checkEcho[F any](t *testing.T, args ...any) {
	s := signatureOf[F](t)
	echo := New[F](s, func(frame unsafe.Pointer) (unsafe.Pointer, error) {
		var pieces [][]byte
		for _, piece := range s.In {
			pieces = append(pieces, slices.Clone(bytesAt(frame, piece.Place, piece.Size)))
		}
		for i, piece := range s.Out {
			copy(bytesAt(frame, piece.Place, piece.Size), pieces[i])
		}
		return nil, nil // args keeps everything alive
	})
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	for i, got := range reflect.ValueOf(echo).Call(in) {
		if !reflect.DeepEqual(got.Interface(), args[i]) {
			t.Errorf("%T: value %d is %v, want %v", echo, i, got, args[i])
		}
	}
}

func TestValuesAreWhereGoPutsThem(t *testing.T) {
	type mixed struct {
		a int8
		b [1]float32
		c *int
		d complex64
	}
	type floats struct{ a, b, c, d complex128 }
	x, m, f := []int{1, 2}, mixed{-1, [1]float32{2}, new(3), 4 + 5i}, floats{1, 2i, 3, 4i}
	checkEcho[func(bool, float32, string, mixed) (bool, float32, string, mixed)](t, true, float32(1), "s", m)
	checkEcho[func(int8, [3]int8, [2]int16, uint16) (int8, [3]int8, [2]int16, uint16)](t, int8(1), [3]int8{2, 3, 4}, [2]int16{5, 6}, uint16(7))
	checkEcho[func(floats, floats, floats, float32) (floats, floats, floats, float32)](t, f, floats{d: 1}, floats{a: 2}, float32(3))
	checkEcho[func(int8, []int, []int, []int, []int, []int, []int, int16, mixed) (int8, []int, []int, []int, []int, []int, []int, int16, mixed)](
		t, int8(9), x, x[1:], x[:1], x[:0], x, x[1:], int16(8), m)
}

func TestArgumentsOutliveACollection(t *testing.T) {
	type F = func(inRegister *[64]int, onStack [2]*[64]int)
	var pointers []weak.Pointer[[64]int]
	f := New[F](signatureOf[F](t), func(unsafe.Pointer) (unsafe.Pointer, error) {
		runtime.GC()
		if i := slices.IndexFunc(pointers, func(p weak.Pointer[[64]int]) bool { return p.Value() == nil }); i >= 0 {
			t.Errorf("argument %d has been collected", i)
		}
		return nil, nil
	})
	fresh := func() *[64]int {
		p := new([64]int)
		pointers = append(pointers, weak.Make(p))
		return p
	}
	f(fresh(), [2]*[64]int{fresh(), fresh()})
}

func TestRefusals(t *testing.T) {
	for _, f := range []any{func([13]*int) {}, func(int, struct{}) {}} {
		if _, ok := SignatureOf(reflect.TypeOf(f)); ok {
			t.Errorf("%T is accepted", f)
		}
	}
}
