package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/schedule"
	"github.com/weft-go/weft/internal/tune"
	"github.com/weft-go/weft/internal/wholefile"
)

type tuneFlags struct {
	callFlags
	budget      time.Duration
	write, json bool
}

func tuneCommand(config *gen.Config) *cobra.Command {
	var flags tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [flags] FILE.go KERNEL [arguments]",
		Short: "Search for the fastest schedule on this machine",
		Long: `Tune varies a kernel's schedule, checks that each candidate gives the same bits,
times it on the arguments, and prints the best as a directive. An interrupt ends
the search early.

` + argumentsHelp,
		Example: "  weft tune -time 30s -w gemm.go gemm random:512x512 random:512x512 zeros:512x512 512 512 512",
		Args:    fileKernelAndArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.budget <= 0 {
				return usageError(cmd, errors.New("-time must be positive"))
			}
			return flags.run(cmd, *config, args[0], args[1], args[2:])
		},
	}
	flags.addTo(cmd)
	cmd.Flags().DurationVar(&flags.budget, "time", 10*time.Second, "how long to search")
	cmd.Flags().BoolVarP(&flags.write, "write", "w", false, "put the directive in the file, if it is faster")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print a JSON object instead")
	return cmd
}

func (flags *tuneFlags) run(cmd *cobra.Command, config gen.Config, path, name string, words []string) error {
	original, _ := os.ReadFile(path) // openSubject has the better message
	s, err := openSubject(config, path, name)
	if err != nil {
		return err
	}
	layout := s.Layout()
	args, err := readArguments(layout, words, flags.seed)
	if err != nil {
		return err
	}
	work, err := tune.NewWorkload(layout, goValues(args), flags.device) // left open, as a candidate may still be running
	if err != nil {
		return err
	}
	report, err := flags.search(cmd, s, work)
	if err != nil {
		return err
	}
	directive := ""
	if len(report.Best) > 0 {
		directive = fmt.Sprint(scheduleComment, " ", work.Target(), " ", report.Best)
	}
	summarize(cmd.ErrOrStderr(), report)
	if flags.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{
			"directive": directive, "improved": report.Improved, "start_ns": report.Start, "best_ns": report.Time,
			"timed": report.Timed, "refused": report.Refused, "wrong": len(report.Wrong),
		})
	} else if directive != "" {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), directive)
	}
	if err != nil || !flags.write || !report.Improved {
		return err
	}
	if now, err := os.ReadFile(path); err != nil || string(now) != string(original) {
		return fmt.Errorf("%s has changed during the search, so it is left alone", path)
	}
	if err := wholefile.Write(path, path, 0o666, s.withDirective(original, work.Target(), directive)); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s: run weft gen\n", path)
	return nil
}

// overtime is how long the candidate in hand may go on after the search should
// have ended. A running kernel cannot be stopped, only left behind.
const overtime = time.Second

func (flags *tuneFlags) search(cmd *cobra.Command, s *subject, work *tune.Workload) (tune.Report, error) {
	var last tune.Report
	if flags.device == "go" {
		return last, errors.New("device go has nothing to tune: it follows no schedule")
	}
	backend, err := engine.Open(flags.device)
	if err != nil {
		return last, err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, flags.budget)
	defer cancel()
	reports, ended, late := make(chan tune.Report), make(chan error, 1), make(chan struct{})
	context.AfterFunc(ctx, func() { time.AfterFunc(overtime, func() { close(late) }) })
	go func() {
		ended <- tune.Search(ctx, s.IR.Func, backend, work, func(r tune.Report) { reports <- r })
	}()
	shown := progress{out: cmd.ErrOrStderr(), begun: time.Now(), budget: flags.budget}
	for {
		select {
		case last = <-reports:
			shown.update(last)
		case err := <-ended:
			return last, s.place(err)
		case <-late:
			if last.Start == 0 {
				err = errors.New("the search ended before the first calls did: give more -time or smaller arguments")
			}
			return last, err
		}
	}
}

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

const scheduleComment = "//weft:schedule"

// withDirective returns the text of s's file with a new schedule for a target, or with none.
func (s *subject) withDirective(text []byte, target, directive string) []byte {
	lines := strings.SplitAfter(string(text), "\n")
	fset := s.source.Reached[0].Package.Fset
	for _, comment := range s.source.Decl.Doc.List {
		line := &lines[fset.PositionFor(comment.Pos(), false).Line-1]
		if rest, ok := strings.CutPrefix(comment.Text, scheduleComment); ok && schedule.IsFor(ir.Directive{Name: "schedule", Text: strings.TrimSpace(rest)}, target) {
			*line = ""
		} else if directive != "" && strings.HasPrefix(comment.Text, "//weft:kernel") {
			*line += directive + (*line)[len(strings.TrimRight(*line, "\r\n")):]
		}
	}
	return []byte(strings.Join(lines, ""))
}
