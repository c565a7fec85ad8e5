package main

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"strings"
	"unsafe"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/values"
)

type checkFlags struct {
	devices []string
	inputs  string
	seed    uint64
}

func checkCommand(config *gen.Config) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [flags] FILE.go KERNEL",
		Short: "Compare a kernel with its Go function on every device",
		Long: `Check calls a kernel and its Go function on random arguments of growing size, and
shows the first on which they disagree. Unless -inputs or a //test:inputs comment
says more, all slices have one length n, and every int is at most n.`,
		Example: "  weft check dot.go dot\n  weft check -inputs 'a[m*k]; b[k*n]; c[m*n]' gemm.go gemm",
		Args:    argumentCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openSubject(*config, args[0], args[1])
			if err != nil {
				return err
			}
			return flags.run(cmd.OutOrStdout(), s)
		},
	}
	addDevicesFlag(cmd, &flags.devices)
	cmd.Flags().StringVar(&flags.inputs, "inputs", "", "what arguments are valid, as in 'x[n]; index[m] < n; between(x, 0, 1)'")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the seed of the arguments")
	return cmd
}

func addDevicesFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "device", nil, "the `devices` to use, if not all that are present")
}

// compilingDevices returns the given devices, or all that are present, apart from go.
func compilingDevices(chosen []string) (names []string, err error) {
	candidates := chosen
	if chosen == nil {
		candidates = deviceNames
	}
	for _, name := range candidates {
		if _, err := engine.Open(name); err == nil {
			names = append(names, name)
		} else if chosen != nil && name != "go" {
			return nil, err
		}
	}
	if names == nil {
		return nil, errors.New("there is no device to compare the Go function with")
	}
	return names, nil
}

func (flags *checkFlags) run(out io.Writer, s *subject) error {
	devices, err := compilingDevices(flags.devices)
	if err != nil {
		return err
	}
	s.Spec += flags.inputs
	k, err := difftest.New(s.Kernel)
	if err != nil {
		return err
	}
	stop, err := difftest.StartGo([]*difftest.Kernel{k})
	if err != nil {
		return err
	}
	defer stop()
	var failed []string
	for _, device := range devices {
		var t tally
		if err := flags.check(&t, *k, device); err != nil {
			fmt.Fprintf(out, "%-7s FAIL: %v\n", device, s.place(err))
			failed = append(failed, device)
		} else {
			fmt.Fprintf(out, "%-7s ok: %v\n", device, t)
		}
	}
	if failed != nil {
		return fmt.Errorf("%s fails on %s", s.Name, strings.Join(failed, ", "))
	}
	return nil
}

// check makes two series of calls. Floats may differ a little from Go's, so the
// second, of extreme values and overlaps, is compared with the interpreter alone.
func (flags *checkFlags) check(t *tally, k difftest.Kernel, device string) error {
	backend, _ := engine.Open(device) // it is open
	config, spec := difftest.Config{Name: device, Backend: backend}, k.Spec
	isExact := device != "opengl"
	if k.Spec = spec.AtMost(inputs.Near); !isExact {
		k.Spec = spec.AtMost(inputs.Unordered)
	}
	err := t.series(&k, config, spec.Ascending(k.Signature, inputs.Limits{Calls: 4, Volume: 1 << 17, Seed: flags.seed}))
	if err != nil || !isExact {
		return err
	}
	k.Spec, k.Go = spec, nil
	return t.series(&k, config, spec.Calls(k.Signature, inputs.Limits{Calls: 13, Volume: 1 << 10, Seed: flags.seed}))
}

type tally struct{ calls, panics int }

func (t tally) String() string {
	text := fmt.Sprintf("%d calls, of which %d rightly panic", t.calls, t.panics)
	if t.panics > t.calls/3 {
		text += "; say with -inputs what arguments are valid"
	}
	return text
}

func (t *tally) series(k *difftest.Kernel, config difftest.Config, calls iter.Seq[*call.Call]) error {
	checker, err := difftest.NewChecker(k, []difftest.Config{config})
	if err != nil {
		return errors.Unwrap(err)
	}
	for input := range calls {
		outcome, err := checker.Check(input)
		if failure, ok := errors.AsType[*difftest.Failure](err); ok {
			reference := "Weft's interpreter"
			if failure.Config == "go" {
				reference = "the Go function"
			}
			return fmt.Errorf("%w\n\tas %s has it, on this call (%s):%s", failure.Err, reference, input.Name, argumentsOf(input, k.Signature))
		}
		if t.calls++; outcome.Panic != nil {
			t.panics++
		}
	}
	return nil
}

// argumentsOf spells a call's arguments as weft run takes them, one a line.
func argumentsOf(input *call.Call, sig call.Signature) (text string) {
	input.Run(sig, func(record unsafe.Pointer) *call.Panic {
		for i, name := range sig.Names[:sig.Inputs()] {
			text += fmt.Sprintf("\n\t%s=%s", name, values.Value{Go: reflect.NewAt(sig.Record, record).Elem().Field(i)}.Text(shownElements))
		}
		return nil
	})
	return text
}
