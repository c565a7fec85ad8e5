package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/gradcheck"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/gen"
)

type checkFlags struct {
	devices []string
	inputs  string
	seed    uint64
	json    bool
}

func checkCommand(config *gen.Config) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [flags] FILE.go KERNEL",
		Short: "Compare a kernel with its Go function on every device",
		Long: `Check calls a kernel and its Go function on random arguments of growing size, and
shrinks the first call on which they disagree. Unless -inputs or a //test:inputs
comment says more, all slices have one length n, and every int is at most n.

The derivatives of a kernel with //weft:grad are compared with finite differences.`,
		Example: "  weft check dot.go dot\n  weft check -inputs 'a[m*k]; b[k*n]; c[m*n]' gemm.go gemm",
		Args:    argumentCount(2, 2),
		RunE:    onSubject(config, flags.run),
	}
	addDevicesFlag(cmd, &flags.devices)
	cmd.Flags().StringVar(&flags.inputs, "inputs", "", "what arguments are valid, as in 'x[n]; index[m] < n; between(x, 0, 1)'")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the seed of the arguments")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print a JSON list instead")
	return cmd
}

func (flags *checkFlags) run(cmd *cobra.Command, s *subject, _ []string) error {
	devices, err := compilingDevices(flags.devices)
	if err != nil {
		return err
	}
	s.Spec += flags.inputs
	k, err := difftest.New(s.Kernel)
	if err != nil {
		return err
	} else if err := k.Spec.Fits(k.Signature); err != nil {
		return err
	}
	stop, err := difftest.StartGo([]*difftest.Kernel{k})
	if err != nil {
		return err
	}
	defer stop()
	var verdicts []*verdict
	var failed []string
	for _, device := range devices {
		v := &verdict{Device: device}
		err := flags.check(v, *k)
		if gradients := gradcheck.New(s.Kernel.Kernel); err == nil && gradients != nil {
			err = v.derive(gradients, k.Signature, k.Spec.Ascending(k.Signature, inputs.Limits{Calls: 1, Volume: 1 << 10, Seed: flags.seed}))
		}
		if err != nil {
			v.Error, failed = s.place(err).Error(), append(failed, device)
		}
		if verdicts = append(verdicts, v); !flags.json {
			fmt.Fprintln(cmd.OutOrStdout(), v)
		}
	}
	if flags.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(verdicts)
	}
	if failed != nil {
		return fmt.Errorf("%s fails on %s", s.Name, strings.Join(failed, ", "))
	}
	return err
}

// check makes two series of calls. Floats may differ a little from Go's, so the
// second, of extreme values and overlaps, is compared with the interpreter alone.
func (flags *checkFlags) check(v *verdict, k difftest.Kernel) error {
	spec, isExact := k.Spec, v.Device != "opengl"
	if k.Spec = spec.AtMost(inputs.Near); !isExact {
		k.Spec = spec.AtMost(inputs.Unordered)
	}
	err := v.compare(&k, spec.Ascending(k.Signature, inputs.Limits{Calls: 4, Volume: 1 << 17, Seed: flags.seed}))
	if err != nil || !isExact {
		return err
	}
	k.Spec, k.Go = spec, nil
	return v.compare(&k, spec.Trials(k.Signature, inputs.Limits{Calls: 13, Volume: 1 << 10, Seed: flags.seed}))
}
