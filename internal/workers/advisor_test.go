package workers

import (
	"testing"
	"time"
)

func TestAdvisorPicksTheFasterWayAndTriesAgain(t *testing.T) {
	for want, threaded := range map[phase]time.Duration{preferThreads: 2 * time.Microsecond, preferAlone: 5 * time.Microsecond} {
		var a Advisor
		for a.phase < preferThreads {
			took := 3 * time.Microsecond
			if a.phase == tryingThreads {
				if took = threaded; a.runs < 10 {
					took = 15 * time.Microsecond // while the workers wake
				}
			}
			a.record(took, 10_000)
		}
		if a.phase != want {
			t.Errorf("threads take %v against 3µs: verdict %d, want %d", threaded, a.phase, want)
		}
		for range a.runs {
			a.Run(10_000, func(threads bool) {
				if threads != (want == preferThreads) {
					t.Fatal("it did not follow its verdict")
				}
			})
		}
		if a.phase != tryingThreads {
			t.Errorf("after the verdict, phase %d", a.phase)
		}
	}
}
