package random_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/weft-go/weft/random"
)

// TestKnownAnswers has the vectors that Random123 publishes for threefry2x32 with 20 rounds.
func TestKnownAnswers(t *testing.T) {
	for _, c := range []struct{ seed, counter, want uint64 }{
		{0, 0, 0x99ba4efe_6b200159},
		{math.MaxUint64, math.MaxUint64, 0xbb002be7_1cb996fc},
		{0x03707344_13198a2e, 0x85a308d3_243f6a88, 0x483df7a0_c4923a9c},
	} {
		if got := random.Uint64(c.seed, c.counter); got != c.want || random.Uint32(c.seed, c.counter) != uint32(c.want) {
			t.Errorf("Uint64(%#x, %#x) = %#x, want %#x", c.seed, c.counter, got, c.want)
		}
	}
}

// TestDistributions maps each draw to what should be uniform in [0, 1), and counts them in bins.
func TestDistributions(t *testing.T) {
	const (
		draws, bins = 200_000, 100
		limit       = 160 // χ² with 99 degrees of freedom passes it once in 10,000 trials
	)
	cumulative := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for name, draw := range map[string]func(i uint64) float64{
		"IntN":     func(i uint64) float64 { return (float64(random.IntN(1, i, bins)) + 0.5) / bins },
		"Float32":  func(i uint64) float64 { return float64(random.Float32(2, i)) },
		"Float64":  func(i uint64) float64 { return random.Float64(3, i) },
		"bySeed":   func(i uint64) float64 { return random.Float64(i, 4) },
		"Normal32": func(i uint64) float64 { return cumulative(float64(random.Normal32(5, i))) },
		"Normal64": func(i uint64) float64 { return cumulative(random.Normal64(6, i)) },
	} {
		var counts [bins]float64
		for i := range uint64(draws) {
			counts[int(draw(i)*bins)]++
		}
		var chiSquared float64
		for _, n := range counts {
			chiSquared += (n - draws/bins) * (n - draws/bins) / (draws / bins)
		}
		if chiSquared > limit {
			t.Errorf("%s: χ² = %.0f", name, chiSquared)
		}
	}
}

func TestIntNRefusesEmptyRange(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	random.IntN(1, 2, 0)
}

func Example() {
	const seed, darts = 42, 100_000
	hits := 0
	for i := range uint64(darts) {
		x, y := random.Float32(seed, 2*i), random.Float32(seed, 2*i+1)
		if x*x+y*y < 1 {
			hits++
		}
	}
	fmt.Printf("%.1f\n", 4*float64(hits)/darts)
	// Output: 3.1
}

func ExampleIntN() {
	const seed = 1
	for throw := range uint64(5) {
		fmt.Print(1+random.IntN(seed, throw, 6), " ")
	}
	fmt.Println("and the second again:", 1+random.IntN(seed, 1, 6))
	// Output: 4 2 4 6 6 and the second again: 2
}

func ExampleNormal64() {
	const seed, draws = 7, 100_000
	squares := 0.0
	for i := range uint64(draws) {
		x := 3 * random.Normal64(seed, i)
		squares += x * x
	}
	fmt.Printf("%.1f\n", math.Sqrt(squares/draws))
	// Output: 3.0
}
