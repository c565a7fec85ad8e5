package storage

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/layout"
)

// BenchmarkStep is the work, for a table of 48³ slots, that a GPU waits for when a simulation clears its grid in each step.
func BenchmarkStep(b *testing.B) {
	for _, percent := range []int{2, 100} {
		b.Run(fmt.Sprint(percent, "%"), func(b *testing.B) {
			var h Handle[float32]
			if err := h.Init(layout.Spec{}.With(layout.Pointer, 48).With(layout.Dense, 2), 3); err != nil {
				b.Fatal(err)
			}
			s := h.Store()
			wants, news := &s.arrays[layout.Wants(0)], &s.arrays[layout.News]
			marks, blocks := make([]byte, len(wants.data)), len(wants.data)*percent/100
			for _, slot := range rand.New(rand.NewPCG(1, 2)).Perm(len(marks))[:blocks] {
				marks[slot] = 1
			}
			for b.Loop() {
				s.reset()
				copy(wants.data, marks)
				news.data[layout.Missing] = 1
				if _, err := s.supply(true); err != nil || s.list() != nil || len(s.words(layout.Tiles)) != 3*blocks {
					b.Fatal("the blocks are not all listed", err)
				}
			}
		})
	}
}
