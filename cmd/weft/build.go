package main

// A program from weft build is this program, followed by a kernel as JSON, the
// length of that, and a mark. So building needs no linker, and the program has
// every device and argument format that weft run has.

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/clib"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/values"
	"github.com/weft-go/weft/internal/wholefile"
)

const builtMark = "\x00weft kernel 1\x00"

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
			err = errors.Join(err, failure)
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

func (s *subject) buildProgram(output string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	kernel, err := json.Marshal(s.Kernel)
	if err != nil {
		return err
	}
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(kernel)))
	return wholefile.Write(output, output, 0o777, program, kernel, length, []byte(builtMark))
}

// builtKernel returns the kernel that follows this program, or nil.
func builtKernel() []byte {
	self, _ := os.Executable() // a program that cannot find itself can only be weft
	f, err := os.Open(self)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }() // it was only read
	tail := make([]byte, 4+len(builtMark))
	end, err := f.Seek(-int64(len(tail)), io.SeekEnd)
	if _, failure := io.ReadFull(f, tail); err != nil || failure != nil || string(tail[4:]) != builtMark {
		return nil
	}
	kernel := make([]byte, min(int64(binary.LittleEndian.Uint32(tail)), end))
	n, _ := f.ReadAt(kernel, end-int64(len(kernel))) // a short one fails to decode
	return kernel[:n]
}

// maxInput bounds the text on standard input. More numbers belong in a .npy file.
const maxInput = 256 << 20

func builtCommand(kernel []byte) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:           filepath.Base(os.Args[0]) + " [flags] [arguments]",
		Long:          "This program calls one kernel. Given no arguments, it reads them from standard input.\n\n" + argumentsHelp,
		Args:          argumentCount(0, math.MaxInt),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, words []string) error {
			s := new(subject)
			if err := json.Unmarshal(kernel, &s.Kernel); err != nil {
				return fmt.Errorf("this program is damaged: %w", err)
			}
			if len(words) == 0 && len(s.Layout().Inputs) > 0 {
				text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxInput+1))
				if err != nil {
					return err
				} else if len(text) > maxInput {
					return fmt.Errorf("standard input is over the limit of %d MiB: use a .npy file", maxInput>>20)
				}
				words = values.Words(strings.TrimPrefix(string(text), "\uFEFF"))
			}
			return flags.run(cmd.OutOrStdout(), s, words)
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.SetFlagErrorFunc(usageError)
	flags.addTo(cmd)
	return cmd
}
