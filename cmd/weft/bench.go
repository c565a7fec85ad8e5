package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/difftest/gorun"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/tune"
	"github.com/weft-go/weft/internal/values"
)

type benchFlags struct {
	devices []string
	seed    uint64
	span    time.Duration
	flops   float64
	json    bool
}

func benchCommand(config *gen.Config) *cobra.Command {
	var flags benchFlags
	cmd := &cobra.Command{
		Use:   "bench [flags] FILE.go KERNEL [arguments]",
		Short: "Time a kernel and its Go function on every device",
		Long: `Bench times one call on each device, checks its outputs against the Go function's,
and shows how near it is to limits that it measures on the same device.

` + argumentsHelp,
		Example: "  weft bench dot.go dot random:1000000 random:1000000\n  weft bench -flops 2e6 -device cpu gemm.go gemm random:10000 random:10000 zeros:10000 100 100 100",
		Args:    fileKernelAndArguments,
		RunE:    onSubject(config, flags.run),
	}
	addDevicesFlag(cmd, &flags.devices)
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the seed of random arguments")
	cmd.Flags().DurationVar(&flags.span, "time", 300*time.Millisecond, "the least time to spend on each device")
	cmd.Flags().Float64Var(&flags.flops, "flops", 0, "the `number` of floating-point operations in a call, to compare with the arithmetic limit")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print a JSON list instead")
	return cmd
}

// A timing is a row of the table. Rates are in thousand millions a second.
type timing struct {
	Device         string        `json:"device"`
	Time           time.Duration `json:"ns"`
	Bandwidth      float64       `json:"gbytes"`
	BandwidthLimit float64       `json:"gbytes_limit"`
	Flops          float64       `json:"gflops,omitempty"`
	FlopsLimit     float64       `json:"gflops_limit,omitempty"`
}

func (flags *benchFlags) run(cmd *cobra.Command, s *subject, words []string) error {
	devices, err := compilingDevices(flags.devices)
	if err != nil {
		return err
	}
	layout := s.Layout()
	list, err := readArguments(layout, words, flags.seed)
	if err != nil {
		return err
	}
	args, bytes := goValues(list), 0
	for _, arg := range args {
		bytes += values.Bytes(arg)
	}
	var rows []timing
	var want tune.Outcome
	if gorun.Available() {
		reference, _ := tune.NewWorkload(layout, args, "go") // only a GPU can fail
		copies, _ := reference.Args()
		results, took, err := s.CallGo(copies, flags.span)
		if err != nil {
			return err
		}
		rows, want = []timing{flags.timing("go", took, bytes)}, reference.Left(results)
	}
	var failures error
	for _, device := range devices {
		took, err := s.time(device, args, flags.span, want)
		row := flags.timing(device, took, bytes)
		if err == nil {
			err = flags.measureLimits(&row, bytes)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", device, err))
			continue
		}
		if rows = append(rows, row); device == "cpu" && rows[0].Device == "go" {
			rows[0].BandwidthLimit, rows[0].FlopsLimit = row.BandwidthLimit, row.FlopsLimit
		}
	}
	if rows == nil {
		return failures
	}
	return errors.Join(flags.print(cmd.OutOrStdout(), rows), failures)
}

func (flags *benchFlags) timing(device string, took time.Duration, bytes int) timing {
	took = max(took, 1)
	return timing{Device: device, Time: took, Bandwidth: float64(bytes) / float64(took), Flops: flags.flops / float64(took)}
}

// time first compares the outcome with want, if there is one.
func (s *subject) time(device string, args []reflect.Value, span time.Duration, want tune.Outcome) (took time.Duration, err error) {
	code, err := s.compile(device)
	if err != nil {
		return 0, err
	}
	work, err := tune.NewWorkload(s.Layout(), args, device)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	got, err := work.Outcome(code)
	if err != nil {
		return 0, err
	}
	if want != nil {
		if err := got.Compare(want, tune.Unordered); err != nil {
			fmt.Fprintf(os.Stderr, "warning: %s differs from the Go function: %v\n", device, err)
		}
	}
	return work.Time(code, span)
}

func (flags *benchFlags) print(out io.Writer, rows []timing) error {
	if flags.json {
		return json.NewEncoder(out).Encode(rows)
	}
	share := func(rate, limit float64) string {
		if limit == 0 {
			return fmt.Sprintf("%.1f\t-\t", rate)
		}
		return fmt.Sprintf("%.1f\t%.0f%%\t", rate, 100*rate/limit)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "device\ttime\tvs %s\tGB/s\tof limit\t", rows[0].Device)
	if flags.flops > 0 {
		fmt.Fprint(table, "GFLOP/s\tof limit\t")
	}
	for _, row := range rows {
		fmt.Fprintf(table, "\n%s\t%s\t%.2fx\t%s", row.Device, duration(row.Time), ratio(rows[0].Time, row.Time), share(row.Bandwidth, row.BandwidthLimit))
		if flags.flops > 0 {
			fmt.Fprint(table, share(row.Flops, row.FlopsLimit))
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}
