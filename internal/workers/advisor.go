package workers

// Whether threads pay for a short job cannot be told from its size. It depends
// on how far apart the cores are, on whose cache holds the data, on what else
// runs, and on whether the workers are awake. So a job that is run again and
// again is timed both ways now and then, and runs the faster way in between.

import (
	"slices"
	"time"
)

const (
	// Longer jobs always get threads. An estimate can be this many times too high, so the clock has a say.
	shortCycles, shortTime, overestimate = 400_000, 30 * time.Microsecond, 16
	// A trial without threads ends early if it is slower by this factor.
	hopeless = 3
	// Only the last runs of a trial count, when the caches have settled.
	trialTime, samples = 100 * time.Microsecond, 7
	// On a busy machine, a worker may take this long to come.
	patience = 10 * time.Millisecond
	// The verdict holds for this many times the runs of the trials.
	verdictFactor = 100
)

type phase uint8

const (
	tryingThreads phase = iota
	tryingAlone
	preferThreads
	preferAlone
)

// An Advisor says whether one job should be given to the Pool. Its zero value
// is ready, and it is for one goroutine at a time.
type Advisor struct {
	phase     phase
	runs      int // in both trials so far, or left under the verdict
	trialRuns int
	elapsed   time.Duration       // in this trial
	waited    time.Duration       // for workers
	longPace  float32             // the latest time for a cycle of a job that seemed long
	paces     [2][samples]float32 // by trial, the latest times for a cycle
}

func (a *Advisor) medianPace(trial phase) float32 {
	paces := a.paces[trial]
	slices.Sort(paces[:])
	return paces[samples/2]
}

func (a *Advisor) isLong(cycles int64) bool {
	provedShort := a.longPace > 0 && a.longPace*float32(cycles) < float32(shortTime)
	return cycles >= shortCycles && (!provedShort || cycles >= overestimate*shortCycles)
}

// Run calls job, which takes about the given number of cycles, and tells it
// whether to use threads. The job reports whether any worker helped.
func (a *Advisor) Run(cycles int64, job func(threads bool) (helped bool)) {
	switch {
	case a.isLong(cycles):
		start := time.Now()
		job(true)
		a.longPace = float32(time.Since(start)) / float32(cycles)
	case a.phase >= preferThreads:
		job(a.phase == preferThreads)
		if a.runs--; a.runs == 0 {
			*a = Advisor{}
		}
	default:
		start := time.Now()
		helped := job(a.phase == tryingThreads)
		a.record(time.Since(start), cycles, helped)
	}
}

func (a *Advisor) record(took time.Duration, cycles int64, helped bool) {
	if a.phase == tryingThreads && !helped && a.waited < patience {
		a.waited += took
		return
	}
	pace := float32(took) / float32(cycles+1)
	a.paces[a.phase][a.trialRuns%samples] = pace
	a.elapsed, a.trialRuns, a.runs = a.elapsed+took, a.trialRuns+1, a.runs+1
	if a.phase == tryingAlone && a.trialRuns > 1 && pace > hopeless*a.medianPace(tryingThreads) {
		a.phase, a.runs = preferThreads, a.runs*verdictFactor
		return
	}
	if a.elapsed < trialTime || a.trialRuns < samples {
		return
	}
	a.elapsed, a.trialRuns = 0, 0
	if a.phase++; a.phase == preferThreads {
		if a.runs *= verdictFactor; a.medianPace(tryingAlone) < a.medianPace(tryingThreads) {
			a.phase = preferAlone
		}
	}
}
