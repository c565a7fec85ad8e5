package main

// This file words how a search for schedules goes.

import (
	"fmt"
	"io"
	"time"

	"github.com/weft-go/weft/internal/tune"
)

// A progress prints a line for each new leader, and one for each tenth of the time.
type progress struct {
	out         io.Writer
	begun, next time.Time
	budget      time.Duration
	leader      string
}

func (p *progress) update(r tune.Report) {
	note := ""
	if leader := r.Best.String(); leader != p.leader {
		if p.leader, note = leader, "  "+leader; len(r.Best) == 0 {
			note = "  automatic"
		}
	} else if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(p.budget / 10)
	fmt.Fprintf(p.out, "%3d%% %5d timed %9s %5.2fx%s\n", min(100*time.Since(p.begun)/p.budget, 100), r.Timed, duration(r.Time), ratio(r.Start, r.Time), note)
}

func summarize(out io.Writer, r tune.Report) {
	for _, err := range r.Wrong {
		fmt.Fprintf(out, "rejected %v\n", err)
	}
	if r.Inexact {
		fmt.Fprintf(out, "the kernel adds floats in no fixed order, so they were compared to within %g\n", tune.Unordered)
	}
	fmt.Fprintf(out, "%d schedules timed, %d refused: ", r.Timed, r.Refused)
	switch {
	case !r.Improved:
		fmt.Fprintf(out, "none beats the present one, at %s\n", duration(r.Start))
	case len(r.Best) == 0:
		fmt.Fprintf(out, "%s, down from %s, with no directive\n", duration(r.Time), duration(r.Start))
	default:
		fmt.Fprintf(out, "%s, down from %s\n", duration(r.Time), duration(r.Start))
	}
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// duration rounds to three digits.
func duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
