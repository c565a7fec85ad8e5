package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/ir"
)

func explainCommand(config *gen.Config) *cobra.Command {
	var targetName string
	cmd := &cobra.Command{
		Use:     "explain [flags] FILE.go [KERNEL]",
		Short:   "Say what was done to each loop, or what prevented it",
		Example: "  weft explain blur.go\n  weft explain -target ptx blur.go blur",
		Args:    argumentCount(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := findTarget(targetName)
			if err != nil {
				return err
			}
			file, err := gen.Open(*config, args[0])
			if err != nil {
				return err
			}
			kernels := file.Kernels
			if len(args) > 1 {
				kernel, err := file.Find(args[1])
				if err != nil {
					return err
				}
				kernels = []*frontend.Kernel{kernel}
			}
			return explain(cmd.OutOrStdout(), file, kernels, t)
		},
	}
	cmd.Flags().StringVar(&targetName, "target", "amd64", "what to compile for: "+targetNames())
	return cmd
}

func explain(out io.Writer, file *gen.File, kernels []*frontend.Kernel, t target) error {
	gap := ""
	for _, kernel := range kernels {
		for _, instance := range kernel.Instances {
			f, err := compile.Run(instance.Func, t.options())
			if err != nil {
				return file.Place(err)
			}
			fmt.Fprintf(out, "%s%v: kernel %s\n", gap, file.Position(f.Pos), gen.Title(kernel, instance))
			printRemarks(out, file, f)
			gap = "\n"
		}
	}
	return nil
}

// printRemarks gives each position once, followed by its remarks in the order
// of the passes. A helper that was inlined twice may have made some twice.
func printRemarks(out io.Writer, file *gen.File, f *ir.Func) {
	remarks := slices.Clone(f.Remarks)
	for _, task := range f.Tasks {
		remarks = append(remarks, task.Remarks...)
	}
	slices.SortStableFunc(remarks, func(a, b ir.Remark) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col)
	})
	seen := map[ir.Remark]bool{}
	for i, r := range remarks {
		switch {
		case i == 0 || r.Pos != remarks[i-1].Pos:
			fmt.Fprintf(out, "%v: %s\n", file.Position(r.Pos), r.Text)
		case !seen[r]:
			fmt.Fprintf(out, "\t%s\n", r.Text)
		}
		seen[r] = true
	}
}
