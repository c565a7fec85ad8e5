package main

// This file times the interfaces that a Go program uses.

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/weft-go/weft"
	k "github.com/weft-go/weft/bench/interfaces/kernels"
	"github.com/weft-go/weft/jit"
)

// A subject times one kernel on n elements.
type subject func(t *table, p programs, n int) error

var gain = &k.Gain{Factor: 2}

var subjects = []subject{
	subjectOf("scale", flatFile, k.PlainScale, k.Scale, k.ScaleOn),
	subjectOf("dot", flatFile, k.PlainDot, k.Dot, k.DotOn),
	subjectOf("filter", flatFile, k.PlainFilter, k.Filter, k.FilterOn),
	subjectOf("smooth", flatFile, k.PlainSmooth, k.Smooth, k.SmoothOn),
	subjectOf("advance", flatFile, k.PlainAdvance, k.Advance, k.AdvanceOn),
	subjectOf("raise", flatFile, k.PlainRaise, k.Raise[float32], k.RaiseOn[float32]),
	subjectOf("added", otherFile, k.PlainAdded, k.Added, k.AddedOn),
	subjectOf("apply", "", k.PlainApply, gain.Apply, gain.ApplyOn),
}

// subjectOf takes no file for a method, whose other forms have a further parameter.
func subjectOf[T, R, S any](name, file string, plain, generated func(x, y []T) R, on func(*weft.Device, weft.Buffer[T], weft.Buffer[T]) (S, error)) subject {
	return func(t *table, p programs, n int) error {
		x, y := random[T](n), random[T](n)
		inGo := shortest(n, func() { plain(x, y) })
		add := func(row string, took float64) { t.add(row, name, n, took, inGo) }
		add("generated function", shortest(n, func() { generated(x, y) }))

		cpu, err := weft.Open("cpu")
		bx, errX := weft.Mirror(cpu, x)
		by, errY := weft.Mirror(cpu, y)
		add("On form", shortest(n, func() { _, err = on(cpu, bx, by) }))
		if err := errors.Join(err, errX, errY); err != nil || file == "" {
			return err
		}

		source, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		module, err := jit.Compile(string(source))
		if err != nil {
			return err
		}
		defer module.Close()
		typed, err := jit.Func[func(x, y []T) R](module, name)
		if err != nil {
			return err
		}
		add("jit.Func", shortest(n, func() { typed(x, y) }))
		add("jit Call", shortest(n, func() { _, err = module.Call(name, x, y) }))
		if err != nil || file != flatFile {
			return err
		}
		symbol := strings.Replace(name, "raise", "raise_float32", 1) // it is generic
		return p.call(add, "libkernels.so", symbol, n, numbersIn[T](), reflect.TypeFor[R]())
	}
}

func numbersIn[T any]() int { return int(unsafe.Sizeof(*new(T)) / 4) }

// random takes a type that consists of float32.
func random[T any](n int) []T {
	s, source := make([]T, n), rand.New(rand.NewPCG(1, 1))
	floats := unsafe.Slice((*float32)(unsafe.Pointer(&s[0])), n*numbersIn[T]())
	for i := range floats {
		floats[i] = source.Float32()
	}
	return s
}

// shortest returns the nanoseconds of a call on n elements, in the best of some batches.
func shortest(n int, call func()) float64 {
	best, calls := math.Inf(1), 1+200000/(n+64)
	for batch, begun := 0, time.Now(); batch < 4 || time.Since(begun) < 20*time.Millisecond; batch++ {
		start := time.Now()
		for range calls {
			call()
		}
		best = min(best, float64(time.Since(start))/float64(calls))
	}
	return best
}
