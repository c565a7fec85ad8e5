package call

// This file keeps the memory that calls run in. Each array lies against a page
// that cannot be read, so an access that strays by one byte stops the process.

import (
	"math/bits"
	"os"
	"sync"
	"unsafe"
)

// A region is memory between two unreadable pages. Its size is a power of two.
type region []byte

// spare holds released regions, as mapping one costs more than most calls.
var spare struct {
	sync.Mutex
	bySize map[int][]region
}

func acquire(bytes int) region {
	size := 1 << bits.Len(uint(max(bytes, os.Getpagesize())-1))
	spare.Lock()
	defer spare.Unlock()
	list := spare.bySize[size]
	if len(list) == 0 {
		return newRegion(size)
	}
	spare.bySize[size] = list[:len(list)-1]
	return list[len(list)-1]
}

func (r region) release() {
	spare.Lock()
	defer spare.Unlock()
	if spare.bySize == nil {
		spare.bySize = map[int][]region{}
	}
	spare.bySize[len(r)] = append(spare.bySize[len(r)], r)
}

// slice returns the first or the last n bytes of r.
func (r region) slice(n int, front bool) []byte {
	if front {
		return r[:n]
	}
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(&r[0]), len(r)-n)), n)
}
