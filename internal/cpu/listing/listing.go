// Package listing prints machine code. It stands apart from the back ends so
// that programs which only run kernels do not link a disassembler.
package listing

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
)

var vzeroupper = []byte{0xC5, 0xF8, 0x77}

// Of compiles a kernel for the CPU in o.Machine, and disassembles the result.
func Of(source *ir.Func, o compile.Options) (string, error) {
	program, image, err := compile.MachineCode(source, o)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "; %d bytes of code, %d of constants, a frame of %d\n", image.TextSize, len(program.Pool), program.FrameSize)
	for at := 0; at < image.TextSize; {
		switch i := slices.Index(image.Entries, at); {
		case i == 0:
			fmt.Fprintf(&out, "%s:\n", source.Name)
		case i > 0:
			fmt.Fprintf(&out, "%s.%d:\n", source.Name, i-1)
		}
		rest := image.Bytes[at:image.TextSize]
		if bytes.HasPrefix(rest, vzeroupper) { // x86asm would take the next byte too
			fmt.Fprintf(&out, "%6x  vzeroupper\n", at)
			at += len(vzeroupper)
			continue
		}
		inst, err := x86asm.Decode(rest, 64)
		if err != nil {
			return "", fmt.Errorf("%s: cannot decode the instruction at %#x: %w", source.Name, at, err)
		}
		fmt.Fprintf(&out, "%6x  %s\n", at, x86asm.IntelSyntax(inst, uint64(at), nil))
		at += inst.Len
	}
	return out.String(), nil
}
