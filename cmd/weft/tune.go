package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

	path     string
	original []byte // the file before the search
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
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if flags.budget <= 0 {
				return usageError(cmd, errors.New("-time must be positive"))
			}
			flags.path = args[0]
			flags.original, _ = os.ReadFile(flags.path) // onSubject has the better message
			return nil
		},
		RunE: onSubject(config, flags.run),
	}
	flags.addTo(cmd)
	cmd.Flags().DurationVar(&flags.budget, "time", 10*time.Second, "how long to search")
	cmd.Flags().BoolVarP(&flags.write, "write", "w", false, "put the directive in the file, if it is faster")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print a JSON object instead")
	return cmd
}

func (flags *tuneFlags) run(cmd *cobra.Command, s *subject, words []string) error {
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
	return flags.rewrite(cmd, s.withDirective(flags.original, work.Target(), directive))
}

func (flags *tuneFlags) rewrite(cmd *cobra.Command, text []byte) error {
	if now, err := os.ReadFile(flags.path); err != nil || string(now) != string(flags.original) {
		return fmt.Errorf("%s has changed during the search, so it is left alone", flags.path)
	}
	if err := wholefile.Write(flags.path, flags.path, 0o666, text); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s: run weft gen\n", flags.path)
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
