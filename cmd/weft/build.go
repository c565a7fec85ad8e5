package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/clib"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/wholefile"
)

func buildCommand(config *gen.Config) *cobra.Command {
	var output string
	var library bool
	cmd := &cobra.Command{
		Use:   "build [flags] -o OUTPUT FILE.go [KERNEL]",
		Short: "Make an executable or a C library",
		Long: `Build makes a program for this system that does what weft run does with the kernel.
Given no arguments, it reads them from standard input. It needs neither Go nor the source.

With -lib it makes a C shared library and a header, for one kernel or all of the
file's. The functions take DLPack tensors. This needs a C compiler.`,
		Example: "  weft build -o average avg.go average\n  echo 1000 | ./average\n  weft build -lib -o libsaxpy.so saxpy.go",
		Args:    argumentCount(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" || strings.HasSuffix(output, ".go") {
				return usageError(cmd, errors.New("-o must name the file to write, and not a Go source file"))
			}
			if library {
				return buildLibrary(*config, args[0], args[1:], output)
			} else if len(args) == 1 {
				return usageError(cmd, errors.New("name a kernel"))
			}
			s, err := openSubject(*config, args[0], args[1])
			if err != nil {
				return err
			}
			if err := s.file.Verify(s.source); err != nil {
				return err
			}
			return s.buildProgram(output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVar(&library, "lib", false, "make a C shared library, and a header beside it")
	return cmd
}

func buildLibrary(config gen.Config, path string, names []string, output string) error {
	header := strings.TrimSuffix(output, filepath.Ext(output)) + ".h"
	if header == output {
		return errors.New("-o names the library, not its header")
	}
	file, kernels, err := openKernels(config, path, names)
	if err != nil {
		return err
	}
	var library clib.Library
	for _, kernel := range kernels {
		err = errors.Join(err, file.Verify(kernel))
		for _, instance := range kernel.Instances {
			described, failure := invoke.Describe(kernel, instance)
			if failure == nil {
				failure = library.Add(gen.Title(kernel, instance), described)
			}
			if failure != nil {
				err = errors.Join(err, fmt.Errorf("%v: %w", file.Position(instance.Func.Pos), failure))
			}
		}
	}
	if err != nil {
		return err
	}
	code, err := library.Build(filepath.Dir(path), ".")
	if err != nil {
		return err
	} else if err := wholefile.Write(output, output, 0o777, code); err != nil {
		return err
	}
	return wholefile.Write(header, header, 0o666, library.Header())
}
