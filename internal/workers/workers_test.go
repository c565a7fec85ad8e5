package workers_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft-go/weft/internal/workers"
)

type tally struct {
	lo, grain int64
	runs      []int32 // plain, so that the race detector sees a chunk claimed twice or finished late
	offGrain  atomic.Bool
}

func (t *tally) Work(claims *workers.Claims) {
	for lo, hi, ok := claims.Next(); ok; lo, hi, ok = claims.Next() {
		if (lo-t.lo)%t.grain != 0 {
			t.offGrain.Store(true)
		}
		for i := lo; i < hi; i++ {
			t.runs[i-t.lo]++
		}
	}
}

func TestEachIterationRunsOnce(t *testing.T) {
	var pool workers.Pool
	var callers sync.WaitGroup
	var served atomic.Int32
	for seed := range uint64(4) {
		callers.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for range 500 {
				job := &tally{lo: r.Int64N(99) - 50, grain: 1 << r.IntN(6), runs: make([]int32, r.IntN(3000))}
				want := int32(0)
				if taken, _ := pool.Run(job, job.lo, job.lo+int64(len(job.runs)), job.grain, r.Int64N(1e7), 1+r.IntN(6)); taken {
					want = 1
					served.Add(1)
				}
				for i, n := range job.runs {
					if n != want || job.offGrain.Load() {
						t.Errorf("iteration %d of %d ran %d times; cut off the grain: %v", i, len(job.runs), n, job.offGrain.Load())
						return
					}
				}
			}
		})
	}
	callers.Wait()
	if served.Load() == 0 {
		t.Error("the pool took no job")
	}
}
