package main

// This file runs the measurements and prints a row for each kernel.

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"time"

	"github.com/weft-go/weft/bench/cases"
)

// report measures plain Go and the subjects, the first of which is Weft.
func report(out io.Writer, chosen []cases.Case, s cases.Size, subjects []subject, budget time.Duration) error {
	fmt.Fprintf(out, "size %s, %s/%s, %d threads\n", s, runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Fprintf(out, "%-13s%10s", "kernel", "go")
	for _, who := range subjects {
		fmt.Fprintf(out, "%10s%8s", who.name, "speed")
	}
	fmt.Fprintf(out, "%12s%12s%12s\n", "first call", "go at 8", "weft at 8")

	var failures []error
	var firsts []float64
	logSpeeds := make([]float64, len(subjects))
	for _, b := range chosen {
		plain, all, err := compareAll(b, s, subjects, budget)
		tinyPlain, tinyAll, tinyErr := compareAll(b, cases.Tiny, subjects[:1], budget)
		if err := errors.Join(err, tinyErr); err != nil {
			fmt.Fprintf(out, "%-13s%10s\n", b.Name, "failed")
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(out, "%-13s%10s", b.Name, duration(plain.warm))
		for i, m := range all {
			fmt.Fprintf(out, "%10s%7.1fx", duration(m.warm), plain.warm/m.warm)
			logSpeeds[i] += math.Log(plain.warm / m.warm)
		}
		weft := tinyAll[0]
		fmt.Fprintf(out, "%12s%12s%12s\n", duration(weft.first), duration(tinyPlain.warm), duration(weft.warm))
		firsts = append(firsts, weft.first)
	}
	if len(firsts) > 0 {
		fmt.Fprintf(out, "%-23s", "geometric mean")
		for _, sum := range logSpeeds {
			fmt.Fprintf(out, "%17.1fx", math.Exp(sum/float64(len(firsts))))
		}
		fmt.Fprintf(out, "%12s (median)\n", duration(median(firsts)))
	}
	fmt.Fprintf(out, "%d of %d kernels agree with plain Go\n", len(firsts), len(chosen))
	return errors.Join(failures...)
}

// compareAll measures plain Go, then each subject, whose results must agree with it.
func compareAll(b cases.Case, s cases.Size, subjects []subject, budget time.Duration) (plain measurement, all []measurement, err error) {
	c := b.Prepare(s)
	if plain, err = measure(goSubject("go", "go"), b, s, c, budget); err != nil {
		return plain, nil, fmt.Errorf("%s, size %s, in go: %w", b.Name, s, err)
	}
	for _, who := range subjects {
		m, err := measure(who, b, s, c, budget)
		if err == nil {
			err = b.Check(c, m.after, plain.after)
		}
		if err != nil {
			return plain, nil, fmt.Errorf("%s, size %s, in %s: %w", b.Name, s, who.name, err)
		}
		all = append(all, m)
	}
	return plain, all, nil
}

// duration shows three digits.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 0.9995 {
			return fmt.Sprintf("%.3g %s", seconds, unit)
		}
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g ns", seconds)
}
