package frontend

import (
	"errors"
	"go/types"
)

var sizes = types.SizesFor("gc", "amd64")

type source struct{ directives *directives }
type program struct{ home *source }

func newProgram(pkg *Package) *program { return &program{&source{scanDirectives(pkg.Fset, pkg.Files)}} }

func (p *program) kernel(Mark) (*Kernel, error) { return nil, errors.ErrUnsupported }
