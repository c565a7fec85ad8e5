// Package random makes random numbers in kernels, and in ordinary Go.
//
// It has no state. Each function maps a seed and a counter to a number, so
// iterations stay independent, and the results are the same for any number of
// threads on any device:
//
//	//weft:parallel
//	for i := range x {
//		x[i] = random.Float32(seed, uint64(i))
//	}
//
// Use a counter once: all the functions start from the same bits. The generator
// is Threefry-2x32 with 20 rounds (Salmon et al., "Parallel random numbers: as
// easy as 1, 2, 3", 2011). It needs only 32-bit additions, rotations and
// exclusive ors, which every vector unit has. It is not for cryptography.
package random

import (
	"math"
	"math/bits"
)

// words is a block of the cipher, low word first.
type words struct{ lo, hi uint32 }

func (w words) round(rotation int) words {
	w.lo += w.hi
	return words{w.lo, bits.RotateLeft32(w.hi, rotation) ^ w.lo}
}

func (w words) oddRounds() words         { return w.round(13).round(15).round(26).round(6) }
func (w words) evenRounds() words        { return w.round(17).round(29).round(16).round(24) }
func (w words) inject(a, b uint32) words { return words{w.lo + a, w.hi + b} }

func threefry(seed, counter uint64) words {
	const parity = 0x1bd11bda
	k0, k1 := uint32(seed), uint32(seed>>32)
	k2 := k0 ^ k1 ^ parity
	w := words{uint32(counter), uint32(counter >> 32)}.inject(k0, k1)
	w = w.oddRounds().inject(k1, k2+1)
	w = w.evenRounds().inject(k2, k0+2)
	w = w.oddRounds().inject(k0, k1+3)
	w = w.evenRounds().inject(k1, k2+4)
	return w.oddRounds().inject(k2, k0+5)
}

// Uint32 returns 32 random bits.
func Uint32(seed, counter uint64) uint32 { return threefry(seed, counter).lo }

// Uint64 returns 64 random bits. For one seed, no two counters give the same.
func Uint64(seed, counter uint64) uint64 {
	w := threefry(seed, counter)
	return uint64(w.hi)<<32 | uint64(w.lo)
}

// IntN returns an integer in [0, n), each with a chance within 2**-64 of 1/n.
// It panics unless n is positive.
func IntN(seed, counter uint64, n int) int {
	if n <= 0 {
		panic("random.IntN: n is not positive")
	}
	hi, _ := bits.Mul64(Uint64(seed, counter), uint64(n))
	return int(hi)
}

// Float32 returns a multiple of 2**-24 in [0, 1).
func Float32(seed, counter uint64) float32 { return unit32(Uint32(seed, counter)) }

// Float64 returns a multiple of 2**-52 in [0, 1).
func Float64(seed, counter uint64) float64 { return unit64(Uint64(seed, counter)) }

func unit32(u uint32) float32 { return float32(int32(u>>8)) * 0x1p-24 }

// unit64 fills a significand, as most vector units cannot convert an int64.
func unit64(u uint64) float64 { return math.Float64frombits(math.Float64bits(1)|u>>12) - 1 }

// Normal32 returns a standard normal number, by the method of Box and Muller.
// Its tails end before ±6.7.
func Normal32(seed, counter uint64) float32 {
	w := threefry(seed, counter)
	u := (float32(int32(w.lo>>1)) + 0.5) * 0x1p-31 // finer than unit32 near 0, where the tails come from
	radius := float32(math.Sqrt(float64(-2 * float32(math.Log(float64(u))))))
	return radius * float32(math.Cos(float64(2*math.Pi*unit32(w.hi))))
}

// Normal64 returns a standard normal number. Its tails end before ±8.5.
func Normal64(seed, counter uint64) float64 {
	u := Uint64(seed, counter)
	return math.Sqrt(-2*math.Log(1-unit64(u))) * math.Cos(2*math.Pi*Float64(seed, u))
}
