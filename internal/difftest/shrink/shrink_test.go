package shrink_test

import (
	"strings"
	"testing"
	"time"

	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/difftest/randkernel"
	"github.com/weft-go/weft/internal/difftest/shrink"
)

func TestShrinksToTheCause(t *testing.T) {
	const cause = " &^ "
	test := func(sources []string) (fails []bool) {
		for _, source := range sources {
			if _, err := portable.Check(source); err != nil {
				t.Fatalf("%v in\n%s", err, source)
			}
			fails = append(fails, strings.Contains(source, cause))
		}
		return fails
	}
	for seed, found := uint64(0), 0; found < 5; seed++ {
		source := randkernel.Generate(seed)
		if !strings.Contains(source, cause) {
			continue
		}
		found++
		small := shrink.Shrink(source, test, time.Now().Add(time.Minute))
		if !strings.Contains(small, cause) || strings.Count(small, "\n") > 25 {
			t.Errorf("seed %d shrinks to\n%s", seed, small)
		}
	}
}
