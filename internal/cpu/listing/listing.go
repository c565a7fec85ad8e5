// Package listing prints machine code. It stands apart from the back ends so
// that programs which only run kernels do not link a disassembler.
package listing

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

var vzeroupper = []byte{0xC5, 0xF8, 0x77}

// Of compiles a kernel for the CPU in o.Machine, and disassembles the result.
func Of(source *ir.Func, o compile.Options) (string, error) {
	program, image, err := compile.MachineCode(source, o)
	if err != nil {
		return "", err
	}
	decode := decodeX86
	if o.Machine.Name == machine.NEON.Name {
		decode = decodeArm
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
		text, length, err := decode(image.Bytes[at:image.TextSize], at)
		if err != nil {
			return "", fmt.Errorf("%s: cannot decode the instruction at %#x: %w", source.Name, at, err)
		}
		fmt.Fprintf(&out, "%6x  %s\n", at, text)
		at += length
	}
	return out.String(), nil
}

func decodeX86(code []byte, at int) (text string, length int, err error) {
	if bytes.HasPrefix(code, vzeroupper) { // x86asm would take the next byte too
		return "vzeroupper", len(vzeroupper), nil
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil {
		return "", 0, err
	}
	return x86asm.IntelSyntax(inst, uint64(at), nil), inst.Len, nil
}

// decodeArm spells a branch's target as an offset in the listing.
func decodeArm(code []byte, at int) (text string, length int, err error) {
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return "", 0, err
	}
	text = arm64asm.GNUSyntax(inst)
	for _, arg := range inst.Args {
		if distance, ok := arg.(arm64asm.PCRel); ok && inst.Op == arm64asm.B {
			text = strings.Replace(text, distance.String(), fmt.Sprintf("%#x", at+int(distance)), 1)
		}
	}
	return strings.TrimSpace(text), 4, nil
}
