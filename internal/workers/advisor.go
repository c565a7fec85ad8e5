package workers

// Whether threads pay for a short job cannot be told from its size. It depends
// on how far apart the cores are, on whose cache holds the data, on what else
// runs, and on whether the workers are awake. So a job that is run again and
// again is timed both ways now and then, and runs the faster way in between.

import "time"

const (
	// Longer jobs always get threads.
	shortCycles = 400_000
	// A trial outlasts the waking of a worker. Its first half is not counted.
	trialTime, leastTrialRuns = 400 * time.Microsecond, 6
	// The verdict holds for this many times the runs of the trials.
	verdictFactor = 40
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
	elapsed   time.Duration // in this trial
	counted   [2]tally      // by trial
}

type tally struct {
	time   time.Duration
	cycles int64
}

func (t tally) pace() float64 { return float64(t.time) / float64(t.cycles) }

// Run calls job, which takes about the given number of cycles, and tells it whether to use threads.
func (a *Advisor) Run(cycles int64, job func(threads bool)) {
	switch {
	case cycles >= shortCycles:
		job(true)
	case a.phase >= preferThreads:
		job(a.phase == preferThreads)
		if a.runs--; a.runs == 0 {
			*a = Advisor{}
		}
	default:
		start := time.Now()
		job(a.phase == tryingThreads)
		a.record(time.Since(start), cycles)
	}
}

func (a *Advisor) record(took time.Duration, cycles int64) {
	if a.elapsed >= trialTime/2 && a.trialRuns >= leastTrialRuns/2 {
		a.counted[a.phase].time += took
		a.counted[a.phase].cycles += cycles + 1
	}
	a.elapsed, a.trialRuns, a.runs = a.elapsed+took, a.trialRuns+1, a.runs+1
	if a.elapsed < trialTime || a.trialRuns < leastTrialRuns || a.counted[a.phase].cycles == 0 {
		return
	}
	a.elapsed, a.trialRuns = 0, 0
	if a.phase++; a.phase == preferThreads {
		if a.runs *= verdictFactor; a.counted[tryingAlone].pace() < a.counted[tryingThreads].pace() {
			a.phase = preferAlone
		}
	}
}
