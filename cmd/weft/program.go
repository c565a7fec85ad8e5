package main

// A program from weft build is this program, followed by a kernel as JSON, the
// length of that, and a mark. So building needs no linker, and the program has
// every device and argument format that weft run has.

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/values"
	"github.com/weft-go/weft/internal/wholefile"
)

const builtMark = "\x00weft kernel 1\x00"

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
			return flags.run(cmd, s, words)
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.SetFlagErrorFunc(usageError)
	flags.addTo(cmd)
	return cmd
}
