package workers

import (
	"testing"
	"time"
)

func TestAdvisorPicksTheFasterWayAndTriesAgain(t *testing.T) {
	for want, threaded := range map[phase]time.Duration{preferThreads: 2 * time.Microsecond, preferAlone: 5 * time.Microsecond} {
		var a Advisor
		for range 500 {
			a.record(9*time.Microsecond, 10_000, false) // while the workers wake
		}
		for a.phase < preferThreads {
			a.record(map[phase]time.Duration{tryingThreads: threaded, tryingAlone: 3 * time.Microsecond}[a.phase], 10_000, a.phase == tryingThreads)
		}
		if a.phase != want {
			t.Errorf("threads take %v against 3µs: verdict %d, want %d", threaded, a.phase, want)
		}
		for range a.runs {
			a.Run(10_000, func(threads bool) bool {
				if threads != (want == preferThreads) {
					t.Fatal("it did not follow its verdict")
				}
				return threads
			})
		}
		if a.phase != tryingThreads {
			t.Errorf("after the verdict, phase %d", a.phase)
		}
	}
}

func TestAdvisorTimesAJobThatOnlySeemedLong(t *testing.T) {
	const cycles = 2 * shortCycles
	for took, want := range map[time.Duration]bool{0: true, shortTime / 2: false, 2 * shortTime: true} {
		a := Advisor{longPace: float32(took) / cycles}
		if a.isLong(cycles) != want || !a.isLong(overestimate*shortCycles) {
			t.Errorf("after a run of %v, isLong is not %t", took, want)
		}
	}
}

func TestAdvisorGivesUpAHopelessTrial(t *testing.T) {
	var a Advisor
	for a.phase == tryingThreads {
		a.record(5*time.Microsecond, 10_000, true)
	}
	a.record(20*time.Microsecond, 10_000, false)
	a.record(20*time.Microsecond, 10_000, false)
	if a.phase != preferThreads {
		t.Errorf("after two slow runs alone, phase %d", a.phase)
	}
}
