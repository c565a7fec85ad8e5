package randkernel_test

import (
	"testing"

	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/difftest/randkernel"
)

func TestProgramsAreGo(t *testing.T) {
	for seed := range uint64(500) {
		if _, err := portable.Check(randkernel.Generate(seed)); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestSeedFixesProgram(t *testing.T) {
	for seed := range uint64(100) {
		if first := randkernel.Generate(seed); first != randkernel.Generate(seed) || first == randkernel.Generate(seed+1) {
			t.Errorf("seed %d does not stand for one program", seed)
		}
	}
}
