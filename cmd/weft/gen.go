package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/gen"
)

func genCommand(config *gen.Config) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "gen [flags] [packages]",
		Short: "Write weft_gen.go for each package that has kernels",
		Long: `Gen writes weft_gen.go, which declares a compiled twin of each function marked
//weft:kernel. Packages are named as for go build; the default is the one in the
current directory. If there is any error, no file changes.`,
		Example: "  weft gen\n  weft gen -check ./...",
		RunE: func(_ *cobra.Command, patterns []string) error {
			if len(patterns) == 0 {
				patterns = []string{"."}
			}
			changes, err := gen.Plan(*config, patterns...)
			errs := []error{err}
			for _, change := range changes {
				if check {
					errs = append(errs, fmt.Errorf("%s is out of date: run weft gen", change.Name))
				} else {
					errs = append(errs, change.Apply())
				}
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if a generated file is out of date")
	return cmd
}
