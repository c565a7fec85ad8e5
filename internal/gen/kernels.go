package gen

// This file gets kernels from the frontend, and checks them.

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/weft-go/weft/internal/autodiff"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// owns reports whether the kernels of a file are u's to generate. A test variant
// leaves the other files to the package itself.
func (u *unit) owns(f *sourceFile) bool { return u.ForTest == "" || isTest(f.path) }

// kernels translates the kernels that u owns.
func (u *unit) kernels() ([]*frontend.Kernel, error) {
	files, err := u.read()
	hasDirective := func(f *sourceFile) bool { return u.owns(f) && bytes.Contains(f.text, []byte("//weft:")) }
	if err != nil || !slices.ContainsFunc(files, hasDirective) {
		return nil, err
	}
	s, err := u.syntax()
	if err != nil {
		return nil, err
	}
	foreign := func(mark frontend.Mark) bool { return !u.owns(s.fileAt(mark.Decl.Pos())) }
	if s.bad != nil || len(slices.DeleteFunc(slices.Clone(s.marks), foreign)) == 0 {
		return nil, s.bad
	}
	pkg, err := u.check()
	if err != nil {
		return nil, err
	}
	kernels, err := frontend.Compile(pkg)
	kernels = slices.DeleteFunc(kernels, func(k *frontend.Kernel) bool { return foreign(k.Mark) })
	return kernels, err
}

// verify compiles the kernels far enough to find every mistake that is the user's.
func (u *unit) verify(kernels []*frontend.Kernel) error {
	var funcs []*ir.Func
	for _, k := range kernels {
		for _, instance := range k.Instances {
			funcs = append(funcs, instance.Func)
		}
	}
	errs := make([]error, len(funcs))
	inParallel(len(funcs), func(i int) {
		if autodiff.IsRequested(funcs[i]) {
			errs[i] = checkDerivatives(funcs[i])
		}
		if compile.IsDistributed(funcs[i]) {
			_, err := compile.Distribute(funcs[i])
			errs[i] = cmp.Or(errs[i], err)
		}
		for _, m := range machinesToTry(funcs[i]) {
			_, err := compile.Run(funcs[i], compile.Options{Machine: m, Through: compile.Middle})
			errs[i] = cmp.Or(errs[i], err)
		}
	})
	for i, err := range errs {
		errs[i] = u.place(err)
	}
	return errors.Join(errs...)
}

// machinesToTry adds a GPU for a kernel with directives, as a schedule is
// checked only on the kind of machine that it is for.
func machinesToTry(f *ir.Func) []machine.Machine {
	if len(f.Directives) > 0 {
		return []machine.Machine{machine.AVX2, ptx.Typical().Machine}
	}
	return []machine.Machine{machine.AVX2}
}

// checkDerivatives returns what keeps a kernel with //weft:grad from being differentiated.
func checkDerivatives(f *ir.Func) error {
	for _, kind := range []compile.Derivative{compile.Tangent, compile.Grad} {
		derived, err := compile.Derive(f, kind, compile.Options{})
		if err == nil {
			_, err = compile.Run(derived, compile.Options{Through: compile.Meaning})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
