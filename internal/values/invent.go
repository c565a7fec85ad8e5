package values

// This file makes up data: zeros:480x640, random:1000, random:1000:-5..5.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/npy"
)

func (v *Value) invent(kind, text string, random *rand.Rand) (npy.Array, error) {
	sizes, limits, hasLimits := strings.Cut(text, ":")
	var shape []int
	for word := range strings.SplitSeq(sizes, "x") {
		size, err := strconv.Atoi(word)
		if err != nil || size < 0 || hasLimits && kind == "zeros" {
			return npy.Array{}, fmt.Errorf("bad size %q: want one such as %s:1000 or %[2]s:480x640", text, kind)
		}
		shape = append(shape, size)
	}
	t := v.elements().Type()
	for t.Kind() == reflect.Slice && numbersIn(t.Elem()) < 0 {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice && numbersIn(t.Elem()) > 1 { // a size counts whole elements
		shape = append(shape, numbersIn(t.Elem()))
	} else if channels := v.grid().channels; channels > 1 && len(shape) == 2 {
		shape = append(shape, channels)
	}
	a, err := npy.New(numberType(t), shape...)
	if err != nil || kind == "zeros" {
		return a, err
	}
	return a, randomize(a, t, limits, random)
}

// randomize fills a, whose numbers are for values of type t.
func randomize(a npy.Array, t reflect.Type, limits string, random *rand.Rand) error {
	each := []reflect.Value{reflect.New(a.Data.Type().Elem()).Elem()} // one for each number of an element
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if numbersIn(t) > 1 {
		each = nil
		eachNumber(reflect.New(t).Elem(), func(number reflect.Value) { each = append(each, number) })
	}
	for k, number := range each {
		lo, hi, err := rangeOf(number, limits)
		if err != nil {
			return err
		}
		for i := k; i < a.Data.Len(); i += len(each) {
			if to := a.Data.Index(i); to.Kind() == number.Kind() {
				draw(to, lo, hi, random)
			} else {
				draw(number, lo, hi, random)
				convert(to, number)
			}
		}
	}
	return nil
}

// rangeOf returns the limits of the random values of a number. The upper one is excluded.
func rangeOf(number reflect.Value, limits string) (lo, hi float64, err error) {
	isWhole := number.CanInt() || number.CanUint()
	switch {
	case limits == "" && number.Kind() == reflect.Uint8:
		return 0, 256, nil
	case limits == "" && isWhole:
		return 0, 100, nil
	case limits == "":
		return 0, 1, nil
	}
	from, to, _ := strings.Cut(limits, "..")
	lo, errLo := strconv.ParseFloat(from, 64)
	hi, errHi := strconv.ParseFloat(to, 64)
	if errLo != nil || errHi != nil || !(lo < hi) || math.IsInf(hi-lo, 0) {
		return 0, 0, fmt.Errorf("bad range %q: want one such as -1..1", limits)
	}
	if isWhole && !(convert(number, reflect.ValueOf(lo)) && convert(number, reflect.ValueOf(hi-1))) {
		return 0, 0, fmt.Errorf("the range %s does not fit in %v", limits, number.Type())
	}
	return lo, hi, nil
}

func draw(number reflect.Value, lo, hi float64, random *rand.Rand) {
	// 24 bits, so that rounding to float32 does not reach 1.
	uniform := func() float64 { return lo + (hi-lo)*float64(random.Float32()) }
	switch {
	case number.CanFloat():
		number.SetFloat(uniform())
	case number.CanComplex():
		number.SetComplex(complex(uniform(), uniform()))
	case number.CanInt():
		number.SetInt(int64(lo) + int64(random.Uint64N(uint64(hi-lo))))
	case number.CanUint():
		number.SetUint(uint64(lo) + random.Uint64N(uint64(hi-lo)))
	default:
		number.SetBool(random.IntN(2) == 0)
	}
}
