// Package workers runs the iterations of a loop on several threads.
//
// Waking a goroutine takes tens of microseconds, so workers spin for a while
// after each job before they park. The caller works too, and waits only for
// workers that have joined: if none comes in time, it has done the loop alone.
package workers

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weft-go/weft/internal/native"
)

// A Job is a loop whose iterations are independent.
type Job interface {
	// Work runs on each thread that takes part, and calls Next until that fails.
	Work(*Claims)
}

const (
	spinTime = 100 * time.Microsecond
	turnTime = 2 * time.Millisecond
	// Less work than this is over before a parked worker arrives.
	wakeCycles = 200_000
	// A chunk should be long enough to hide its claim, and there should be
	// enough of them to even out uneven work.
	chunkCycles    = 10_000
	maxShareChunks = 64
	maxWorkers     = 1024
	cacheLine      = 64
)

// A Pool serves one job at a time. Its zero value is ready for use.
type Pool struct {
	busy    atomic.Bool
	started int
	lastJob time.Time
	_       [cacheLine]byte

	// Odd while a job is open. Its line also holds what a worker reads next.
	epoch  atomic.Uint64
	job    Job
	claims []Claims // one for each thread, the caller's first
	_      [cacheLine]byte

	joined  atomic.Int32
	waiting atomic.Bool
	parked  atomic.Int32
	wake    chan struct{}
	left    chan struct{}
}

// Claims hands out chunks of a loop to one thread. The thread starts on a share
// of its own, so that repeated loops find their data in the same core's cache,
// and then helps with the others.
type Claims struct {
	// Atomic while a job is open. Plain writes set it up, as those need not wait
	// one after another for their cache lines.
	next           int64
	end, chunk     int64
	all            []Claims
	current, tried int16
	turn           int32 // of the clock, when the thread last yielded
	claimed        int64 // iterations
}

// Next claims the iterations from lo up to hi.
func (c *Claims) Next() (lo, hi int64, ok bool) {
	for ; int(c.tried) < len(c.all); c.tried++ {
		share := &c.all[int(c.current+c.tried)%len(c.all)]
		for lo = atomic.LoadInt64(&share.next); lo < share.end; lo = atomic.LoadInt64(&share.next) {
			if c.claimed > 0 { // a job of one chunk is too short to read the clock
				c.yieldEachTurn()
			}
			if hi = lo + min(share.chunk, share.end-lo); atomic.CompareAndSwapInt64(&share.next, lo, hi) {
				c.claimed += hi - lo
				return lo, hi, true
			}
		}
	}
	return 0, 0, false
}

var clockStart = time.Now()

// yieldEachTurn keeps Go's monitor thread asleep. It takes the processor from a goroutine that
// has run for 10 ms and is in a system call, as a chunk is. It then polls every 20 µs and
// wakes spare threads, which costs a job on all cores a tenth of its speed.
func (c *Claims) yieldEachTurn() {
	if turn := int32(time.Since(clockStart) / turnTime); turn != c.turn {
		c.turn = turn
		runtime.Gosched()
	}
}

// Run does the iterations from lo up to hi of a job that takes about the given
// number of cycles, on at most the given number of threads. It cuts only at
// multiples of grain. Unless it has taken the job, it has done nothing, and the
// caller should do the job alone.
func (p *Pool) Run(job Job, lo, hi, grain, cycles int64, threads int) (taken, helped bool) {
	grains := (hi-lo-1)/grain + 1
	if hi <= lo || grains < 2 || !p.busy.CompareAndSwap(false, true) {
		return false, false
	}
	defer p.busy.Store(false)
	threads = int(min(int64(threads), grains, maxWorkers))
	p.grow(threads)
	p.job, p.claims = job, p.claims[:threads]
	total := hi - lo
	share := (grains + int64(threads) - 1) / int64(threads)
	chunks := min(max(cycles/int64(threads)/chunkCycles, 1), maxShareChunks)
	for i := range p.claims {
		c := &p.claims[i]
		c.end, c.chunk = lo+min(share*grain, hi-lo), (share+chunks-1)/chunks*grain
		if c.all, c.current, c.tried, c.claimed = p.claims, int16(i), 0, 0; chunks == 1 && i > 0 {
			c.all, c.current = p.claims[i:i+1], 0 // there is nothing to help with, and looking takes time
		}
		c.next, lo = lo, c.end
	}

	p.epoch.Add(1)
	p.wakeWorkers(cycles)
	job.Work(&p.claims[0])
	p.epoch.Add(1)
	p.awaitWorkers()
	p.job = nil
	return true, p.claims[0].claimed < total
}

func (p *Pool) grow(threads int) {
	if p.wake == nil {
		p.wake, p.left = make(chan struct{}, maxWorkers), make(chan struct{}, 1)
	}
	if cap(p.claims) < threads {
		p.claims = make([]Claims, threads)
	}
	for ; p.started < threads-1; p.started++ {
		go p.work(p.started + 1)
	}
}

// wakeWorkers wakes those that are parked, for a long job or for one of a quick series.
func (p *Pool) wakeWorkers(cycles int64) {
	parked := p.parked.Load()
	if parked == 0 {
		return
	}
	previous := p.lastJob
	if p.lastJob = time.Now(); cycles < wakeCycles && p.lastJob.Sub(previous) > spinTime {
		return
	}
	for range int(parked) - len(p.wake) {
		p.wake <- struct{}{}
	}
}

func (p *Pool) awaitWorkers() {
	if spinUntil(func() bool { return p.joined.Load() == 0 }) {
		return
	}
	p.waiting.Store(true)
	for p.joined.Load() != 0 {
		<-p.left
	}
	p.waiting.Store(false)
}

// spinUntil reports whether done became true within spinTime.
func spinUntil(done func() bool) bool {
	var start time.Time
	for {
		for range 256 {
			if done() {
				return true
			}
			native.Pause()
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		runtime.Gosched()
	}
}

func (p *Pool) work(thread int) {
	var epoch, served uint64
	isNew := func() bool {
		epoch = p.epoch.Load()
		return epoch != served && epoch%2 == 1
	}
	for {
		if !spinUntil(isNew) {
			p.parked.Add(1)
			if !isNew() {
				<-p.wake
			}
			p.parked.Add(-1)
			continue
		}
		served = epoch
		p.joined.Add(1)
		if p.epoch.Load() == epoch && thread < len(p.claims) {
			p.job.Work(&p.claims[thread])
		}
		if p.joined.Add(-1) == 0 && p.waiting.Load() {
			select {
			case p.left <- struct{}{}:
			default:
			}
		}
	}
}
