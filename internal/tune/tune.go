// Package tune searches for the schedule that runs one call of a kernel fastest.
//
// It climbs from the schedule that the kernel has, one change at a time. A
// candidate must give the same bits, and to take the lead it must win several
// rounds against the leader, so that noise does not. When no neighbour of the
// leader is left, the search goes on from the next fastest schedule.
package tune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/schedule"
)

const (
	sampleTime = 10 * time.Millisecond
	rounds     = 4
	margin     = 0.97 // the share of the leader's time that a challenger must beat

	// Unordered is the tolerance for floats that are added in no fixed order.
	Unordered = 1e-3
)

// A Report is the state of a search.
type Report struct {
	Best        schedule.Steps // none means the automatic schedule
	Improved    bool           // Best is not what the kernel has already
	Start, Time time.Duration  // of the kernel as it is, and with Best

	Timed, Refused int
	Wrong          []error // each is a fault in Weft
	Inexact        bool    // the kernel's floats differ from call to call, so they are compared to within Unordered
}

type candidate struct {
	steps  schedule.Steps
	stages []schedule.Stage
	code   invoke.Runner
	digest [sha256.Size]byte // of its IR
	time   time.Duration
	moves  []schedule.Steps // not yet tried
}

type search struct {
	Report
	source  *ir.Func
	target  string // of directives: cpu or gpu
	backend engine.Backend
	work    *Workload
	time    func(invoke.Runner, time.Duration) (time.Duration, error)

	want          Outcome
	start, leader *candidate
	open          []*candidate // those with moves left
	seenText      map[string]bool
	seenCode      map[[sha256.Size]byte]bool
	random        *rand.Rand
}

// Search runs until ctx is done or no schedule is left. It calls progress after
// each candidate, the last time with the result.
func Search(ctx context.Context, source *ir.Func, backend engine.Backend, work *Workload, progress func(Report)) error {
	return (&search{source: source, target: work.Target(), backend: backend, work: work, time: work.Time}).run(ctx, progress)
}

func (s *search) run(ctx context.Context, progress func(Report)) error {
	if err := s.begin(); err != nil {
		return err
	}
	for progress(s.Report); ctx.Err() == nil && len(s.open) > 0; progress(s.Report) {
		from := slices.MinFunc(s.open, func(a, b *candidate) int { return cmp.Compare(a.time, b.time) })
		if slices.Contains(s.open, s.leader) {
			from = s.leader
		}
		if len(from.moves) == 0 {
			s.open = slices.DeleteFunc(s.open, func(c *candidate) bool { return c == from })
			continue
		}
		steps := from.moves[0]
		from.moves = from.moves[1:]
		if err := s.try(steps); err != nil {
			s.Wrong = append(s.Wrong, fmt.Errorf("%v: %w", steps, err))
		}
	}
	return nil
}

// begin measures the kernel as it is.
func (s *search) begin() (err error) {
	s.seenText, s.seenCode, s.random = map[string]bool{}, map[[sha256.Size]byte]bool{}, rand.New(rand.NewPCG(1, 1))
	if s.start, err = s.compile(s.source); err != nil {
		return err
	}
	if s.want, err = s.work.Outcome(s.start.code); err != nil {
		return err
	}
	for range 2 {
		s.Inexact = s.Inexact || s.check(s.start) != nil
	}
	if s.start.time, err = s.time(s.start.code, sampleTime); err != nil {
		return err
	}
	s.leader, s.Best, s.Start, s.Time = s.start, s.start.steps, s.start.time, s.start.time
	s.seenCode[s.start.digest] = true
	s.admit(s.start)
	s.start.moves = slices.Insert(s.start.moves, 0, nil) // the automatic schedule may beat a directive
	return nil
}

func (s *search) admit(c *candidate) {
	c.moves = append(c.moves, neighbors(c.steps, c.stages, s.target, s.random)...)
	s.open = append(s.open, c)
}

// scheduled returns the kernel with steps in place of its own schedule.
func (s *search) scheduled(steps schedule.Steps) *ir.Func {
	f := s.source.Clone()
	f.Directives = slices.DeleteFunc(slices.Clone(f.Directives), func(d ir.Directive) bool { return schedule.IsFor(d, s.target) })
	if len(steps) > 0 {
		f.Directives = append(f.Directives, ir.Directive{Name: "schedule", Text: s.target + " " + steps.String(), Pos: f.Pos})
	}
	return f
}

func (s *search) compile(f *ir.Func) (*candidate, error) {
	c := new(candidate)
	code, err := engine.New(f, s.backend, compile.Options{After: func(pass string, f *ir.Func, _ time.Duration) {
		switch {
		case c.code != nil: // a variant that a call has asked for
		case pass == "schedule":
			c.steps, c.stages = schedule.Applied(f, s.target), schedule.Stages(f)
			for _, suggested := range schedule.Suggested(f, s.target) {
				c.moves = append(c.moves, slices.Concat(c.steps, suggested))
			}
		case pass == "narrow" || pass == "vectorize": // no choice is left, for a GPU or for a CPU
			c.digest = sha256.Sum256([]byte(f.Listing()))
		}
	}})
	c.code = code
	return c, err
}

func (s *search) check(c *candidate) error {
	got, err := s.work.Outcome(c.code)
	if err != nil {
		return err
	} else if s.Inexact {
		return got.Compare(s.want, Unordered)
	}
	return got.Compare(s.want, 0)
}

// try measures a schedule. Its error means that the schedule was accepted but does not work.
func (s *search) try(steps schedule.Steps) error {
	if s.seenText[steps.String()] {
		return nil
	}
	s.seenText[steps.String()] = true
	f := s.scheduled(steps)
	c, err := s.compile(f)
	if err == nil { // weft gen checks a directive for this machine
		_, err = compile.Run(f, compile.Options{Machine: machine.AVX2, Through: compile.Middle})
	}
	if _, refused := errors.AsType[*ir.Error](err); refused {
		s.Refused++
		return nil
	} else if err != nil || s.seenCode[c.digest] {
		return err
	}
	s.seenCode[c.digest] = true
	if err := s.check(c); err != nil {
		return err
	}
	if c.time, err = s.time(c.code, sampleTime); err != nil {
		return err
	}
	s.Timed++
	s.admit(c)
	if c.time > s.leader.time {
		c.code = nil // it will not run again
		return nil
	}
	return s.challenge(c, steps)
}

// challenge times c and the leader in turns. The start takes part too, so that
// the gain that is reported comes from measurements side by side.
func (s *search) challenge(c *candidate, steps schedule.Steps) error {
	wins, times := 0, map[*candidate][]time.Duration{}
	for round := 0; round < rounds && round-wins <= 1; round++ {
		for _, runner := range slices.Compact([]*candidate{s.start, s.leader, c}) {
			took, err := s.time(runner.code, sampleTime)
			if err != nil {
				return err
			}
			times[runner] = append(times[runner], took)
		}
		if beats(times[c][round], times[s.leader][round]) {
			wins++
		}
	}
	for runner, list := range times {
		runner.time = min(runner.time, slices.Min(list))
	}
	if wins >= rounds-1 && beats(c.time, s.leader.time) {
		s.leader, s.Best, s.Improved = c, steps, true
	}
	s.Start, s.Time = s.start.time, s.leader.time
	return nil
}

func beats(a, b time.Duration) bool { return float64(a) < margin*float64(b) }
