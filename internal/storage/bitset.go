package storage

import (
	"iter"
	"math/bits"
)

// A bitset is a set of small numbers.
type bitset []uint64

func (b bitset) has(i int) bool { return b[i>>6]&(1<<(i&63)) != 0 }
func (b bitset) add(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) remove(i int)   { b[i>>6] &^= 1 << (i & 63) }

// grown returns b with room for the numbers below n.
func (b bitset) grown(n int) bitset { return append(b, make(bitset, n>>6+1-len(b))...) }

// from visits the members among n numbers from first on, each less first.
func (b bitset) from(first, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := first &^ 63; at < first+n; at += 64 {
			for word := b[at>>6]; word != 0; word &= word - 1 {
				if i := at + bits.TrailingZeros64(word) - first; uint(i) < uint(n) && !yield(i) {
					return
				}
			}
		}
	}
}
