// Byhand times generated derivatives on the CPU beside ones that are written by
// hand in plain Go, from a few elements to many. It prints Weft's time over Go's.
//
//	go run ./bench/grad/byhand [-sizes 8,64] [-ns] [KERNEL...]
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

var modes = [...]string{"value", "gradient", "tangent"}

func main() {
	list := flag.String("sizes", "8,64,512,4096,100000,4000000", "the numbers of elements")
	absolute := flag.Bool("ns", false, "print Weft's and Go's nanoseconds an element too")
	flag.Parse()
	fmt.Printf("%-20s %s\n", "elements", *list)
	for _, c := range cases {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), c.name) {
			continue
		}
		var rows [len(modes)]string
		for word := range strings.SplitSeq(*list, ",") {
			n, err := strconv.Atoi(word)
			if err != nil || n < 8 {
				fmt.Fprintf(os.Stderr, "byhand: %q is no number of 8 or more\n", word)
				os.Exit(2)
			}
			generated, written := c.prepare(new(trial), n, false), c.prepare(new(trial), n, true)
			for m := range modes {
				weft, plain := race(generated[m], written[m], n)
				if rows[m] += fmt.Sprintf(" %6.2f", weft/plain); *absolute {
					rows[m] += fmt.Sprintf(" (%5.2f/%5.2f)", weft, plain)
				}
			}
		}
		for m, mode := range modes {
			fmt.Printf("%-10s %-8s%s\n", c.name, mode, rows[m])
		}
	}
}

// race times two functions in turns, and returns the least nanoseconds that each takes for one of n elements.
func race(f, g func() float64, n int) (first, second float64) {
	const batch, budget = 20_000, 2_000_000 // elements
	calls := batch/n + 1
	once := func(f func() float64) float64 {
		start := time.Now()
		for range calls {
			f()
		}
		return float64(time.Since(start)) / float64(calls*n)
	}
	first, second = math.Inf(1), math.Inf(1)
	for range max(3, min(25, budget/n)) {
		first, second = min(first, once(f)), min(second, once(g))
	}
	return first, second
}
