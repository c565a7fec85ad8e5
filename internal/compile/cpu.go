package compile

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/cpu/amd64"
	"github.com/weft-go/weft/internal/cpu/arm64"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

func isaOf(m machine.Machine) cpu.ISA {
	if m.Name == machine.NEON.Name {
		return arm64.ISA{}
	}
	return amd64.ISA{AVX512: m.Name == machine.AVX512.Name, FastGather: m.FastGather}
}

// MachineCode compiles source all the way for a CPU.
func MachineCode(source *ir.Func, o Options) (program *cpu.Program, image *cpu.Image, err error) {
	f, err := Run(source, o)
	if err != nil {
		return nil, nil, err
	}
	encode := pass{name: "encode", run: func(f *ir.Func, o Options) (err error) {
		if program, err = cpu.Compile(f, isaOf(o.Machine), o.Verify); err == nil {
			image = isaOf(o.Machine).Encode(program)
		}
		return err
	}}
	return program, image, encode.apply(f, o)
}
