package engine

import (
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
)

// Interpreter returns a back end that stops compiling after the given phase
// and interprets the result. After compile.Meaning it is the oracle.
func Interpreter(through compile.Phase) Backend {
	return func(source *ir.Func, o compile.Options) (Program, error) {
		o.Through = through
		f, err := compile.Run(source, o)
		return interpreted{f}, err
	}
}

type interpreted struct{ f *ir.Func }

func (p interpreted) Run(record unsafe.Pointer) error { return ir.Interpret(p.f, record) }
