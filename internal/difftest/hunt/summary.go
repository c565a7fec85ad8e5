package main

// This file counts reports, sorts failures into kinds, and presents one of each.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/shrink"
)

type failure struct{ Config, Pass, Call, Text string }

// String shortens a stack trace to its first few places in Weft.
func (f *failure) String() string {
	line, rest, _ := strings.Cut(f.Text, "\n")
	if places := place.FindAllString(rest, -1); places != nil {
		places = slices.DeleteFunc(places, func(p string) bool { return strings.HasPrefix(p, "internal/compile/") })
		rest = strings.Join(places[:min(len(places), 5)], " < ")
	}
	cause := errors.New(strings.TrimSpace(line + "\n\t" + rest))
	return (&difftest.Failure{Config: f.Config, Pass: f.Pass, Call: f.Call, Err: cause}).Error()
}

var (
	place       = regexp.MustCompile(`internal/[\w/]+\.go:\d+`)
	mismatch    = regexp.MustCompile(`.* = .*, want .*`)
	particulars = regexp.MustCompile(`"[^"]*"|\S*[0-9%\[]\S*`)
)

// kind is the same for failures that are likely to have one cause.
func (f *failure) kind() string {
	line, _, _ := strings.Cut(f.Text, "\n")
	where := f.Config + ", " + f.Pass
	if _, after, ok := strings.Cut(line, "internal error"); ok {
		where, line = "", after
	}
	return where + ": " + particulars.ReplaceAllString(mismatch.ReplaceAllString(line, "wrong value"), "_")
}

// A kind is the programs that fail alike.
type kind struct {
	programs []program
	example  program // the shortest
	failure  *failure
}

type summary struct {
	sync.Mutex
	started                                               time.Time
	programs, failed, calls, panics, vectorized, threaded int
	kinds                                                 []*kind
}

func (s *summary) add(programs []program, reports []*report) {
	s.Lock()
	defer s.Unlock()
	for i, r := range reports {
		if r == nil {
			continue
		}
		s.programs, s.calls, s.panics = s.programs+1, s.calls+r.Calls, s.panics+r.Panics
		if r.Vectorized {
			s.vectorized++
		}
		if r.Threaded {
			s.threaded++
		}
		if r.Failure != nil {
			s.addFailure(programs[i], r.Failure)
		}
	}
}

func (s *summary) addFailure(p program, f *failure) {
	s.failed++
	p.Source = p.source()
	i := slices.IndexFunc(s.kinds, func(k *kind) bool { return k.failure.kind() == f.kind() })
	if i < 0 {
		i, s.kinds = len(s.kinds), append(s.kinds, &kind{example: p, failure: f})
	}
	k := s.kinds[i]
	if k.programs = append(k.programs, p); len(p.Source) < len(k.example.Source) {
		k.example, k.failure = p, f
	}
}

func (s *summary) print(w io.Writer, plan job) {
	percent := func(part, whole int) int { return 100 * part / max(whole, 1) }
	_, _ = fmt.Fprintf(w, "%d programs compared with %s in %v: %d failed, in %d ways\n%d%% vectorised, %d%% threaded; %d calls, of which %d%% panic\n",
		s.programs, strings.Join(plan.Configs, ", "), time.Since(s.started).Round(time.Second), s.failed, len(s.kinds),
		percent(s.vectorized, s.programs), percent(s.threaded, s.programs), s.calls, percent(s.panics, s.calls))
}

// present prints a kind's example, and shrinks and saves it if the flags ask for that.
func present(plan job, k *kind) error {
	fmt.Printf("\n%d like %v: %v\n", len(k.programs), k.example, k.failure)
	if len(k.programs) > 1 {
		fmt.Println("among them", k.programs[:min(len(k.programs), 8)])
	}
	source := k.example.Source
	if *shrinkFor > 0 {
		var err error
		if source, err = shrinkExample(plan, k); err != nil {
			return err
		}
		fmt.Printf("shrunk: %v\n%s", k.failure, source)
	}
	if *outDir == "" {
		return nil
	}
	if err := os.MkdirAll(*outDir, 0o750); err != nil {
		return err
	}
	path := filepath.Join(*outDir, fmt.Sprintf("seed%d.go", k.example.Seed))
	verdict, _, _ := strings.Cut(k.failure.String(), "\n")
	return os.WriteFile(path, fmt.Appendf(nil, "%s\n// %s\n"+seedLine, source, verdict, k.example.Seed), 0o600)
}

// shrinkExample also updates k.failure to that of the source which it returns.
func shrinkExample(plan job, k *kind) (source string, err error) {
	var c client
	defer c.stop()
	plan.Deadline, plan.Configs = time.Time{}, []string{k.failure.Config}
	if k.failure.Config == "frontend" || k.failure.Config == "oracle" {
		plan.Configs = nil
	}
	failures := map[string]*failure{k.example.Source: k.failure}
	source = shrink.Shrink(k.example.Source, func(sources []string) []bool {
		plan.Programs = nil
		for _, source := range sources {
			plan.Programs = append(plan.Programs, program{Seed: k.example.Seed, Source: source})
		}
		fails := make([]bool, len(sources))
		reports, failed := c.check(plan)
		if failed != nil {
			err = failed
		}
		for i, r := range reports {
			failures[sources[i]], fails[i] = r.Failure, r.Failure != nil && r.Failure.kind() == k.failure.kind()
		}
		return fails
	}, time.Now().Add(*shrinkFor))
	k.failure = failures[source]
	return source, err
}
