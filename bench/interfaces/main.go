// Interfaces times the same kernels through every way of calling them, beside
// plain Go. Run it from the root of the repository. The C library needs cc, and
// Python needs NumPy; what is missing is left out.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"text/tabwriter"
)

// A picture is the largest square with no more elements.
var sizes = []int{8, 64, 64 * 64, 1024 * 1024, 3200 * 3200}

// A table holds times over plain Go's, by interface, size and kernel.
type table struct {
	rows    []string
	ratios  map[string]map[int][]float64
	verbose bool
}

func (t *table) add(row, kernel string, n int, took, plain float64) {
	if t.ratios[row] == nil {
		t.rows, t.ratios[row] = append(t.rows, row), map[int][]float64{}
	}
	t.ratios[row][n] = append(t.ratios[row][n], took/plain)
	if t.verbose {
		fmt.Printf("%-20s %-8s %8d %12.1f ns, in Go %12.1f: %.2f\n", row, kernel, n, took, plain, took/plain)
	}
}

func (t *table) print() error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(out, "time over plain Go's: mean (worst)")
	for _, n := range sizes {
		fmt.Fprint(out, "\t", n)
	}
	for _, row := range t.rows {
		fmt.Fprint(out, "\n", row)
		for _, n := range sizes {
			ratios, logs := t.ratios[row][n], 0.0
			for _, ratio := range ratios {
				logs += math.Log(ratio)
			}
			if fmt.Fprintf(out, "\t%.2f", math.Exp(logs/float64(len(ratios)))); len(ratios) > 1 {
				fmt.Fprintf(out, " (%.2f)", slices.Max(ratios))
			}
		}
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func main() {
	t := &table{ratios: map[string]map[int][]float64{}}
	flag.BoolVar(&t.verbose, "v", false, "print each measurement")
	count := flag.Int("sizes", len(sizes), "how many of the sizes to time, from the smallest")
	keep := flag.String("programs", "", "a `folder` in which to keep the programs that are built, and find them next time")
	flag.Parse()
	sizes = sizes[:max(min(*count, len(sizes)), 0)]
	if err := t.measure(*keep); err != nil {
		log.Fatal(err)
	}
}

func (t *table) measure(dir string) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "weft-interfaces-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // it is only litter
	}
	p := programs(dir)
	if err := p.build(); err != nil {
		return err
	}
	for _, n := range sizes {
		for _, s := range subjects {
			if err := s(t, p, n); err != nil {
				return err
			}
		}
		if err := p.timeCommands(t, n); err != nil {
			return err
		}
	}
	return errors.Join(t.print(), p.printFloors())
}
