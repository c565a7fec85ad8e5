package engine

// This file runs kernels that use fields. Their layouts are constants in the
// code, so each set of layouts has a Kernel of its own.

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/fields"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/storage"
)

// maxLayouts bounds the sets of layouts that a kernel keeps code for. The oldest goes first.
const maxLayouts = 64

// A fieldProgram is the only variant of such a kernel.
type fieldProgram struct {
	source     *ir.Func
	derivative *compile.Derivative // of the source, or nil
	backend    Backend
	options    compile.Options
	uses       []fields.Use

	built  atomic.Pointer[[]*boundKernel] // replaced, never changed
	adding sync.Mutex
}

type boundKernel struct {
	*Kernel
	bindings []fields.Binding // by the source's uses
	uses     []fields.Use     // a derivative's include the shadows
	device   storage.Device   // nil for the CPU
}

// New compiles the common variant of source. If that uses fields, it waits for their layouts.
func New(source *ir.Func, backend Backend, o compile.Options) (*Kernel, error) {
	if !fields.Any(source) {
		return newKernel(source, backend, o)
	}
	if fields.IsBound(source) {
		return nil, errors.New("the derivative of a kernel with fields can only be called through generated code")
	}
	return (&fieldProgram{source: source, backend: backend, options: o}).kernel(), nil
}

// NewDerivative is New for a derivative of source.
func NewDerivative(source *ir.Func, d compile.Derivative, backend Backend, o compile.Options) (*Kernel, error) {
	if fields.Any(source) {
		return (&fieldProgram{source: source, derivative: &d, backend: backend, options: o}).kernel(), nil
	}
	derived, err := compile.Derive(source, d, o)
	if err != nil {
		return nil, err
	}
	return newKernel(derived, backend, o)
}

func (p *fieldProgram) kernel() *Kernel {
	p.uses = fields.Uses(p.source)
	p.built.Store(new([]*boundKernel))
	k := &Kernel{source: p.source}
	k.startWith(p.Run)
	return k
}

// slotOf returns where the pointer to a buffer is, or nil if a pointer on the way is.
func slotOf(b *ir.Buffer, call unsafe.Pointer) unsafe.Pointer {
	holder := call
	if b.Parent != nil {
		if holder = slotOf(b.Parent, call); holder != nil {
			holder = *(*unsafe.Pointer)(holder)
		}
	}
	if holder == nil {
		return nil
	}
	return unsafe.Add(holder, b.Offset)
}

// appendLoans appends what a call gives for each use.
func appendLoans(loans storage.Loans, uses []fields.Use, call unsafe.Pointer) storage.Loans {
	for _, use := range uses {
		loans = append(loans, storage.LoanAt(slotOf(use.Cells, call)))
	}
	return loans
}

func (p *fieldProgram) Run(call unsafe.Pointer) (err error) {
	var few [4]storage.Loan
	loans := appendLoans(few[:0], p.uses, call)
	k := p.find(loans)
	if k == nil {
		if k, err = p.add(loans); err != nil {
			return err
		}
	}
	if p.derivative != nil {
		loans = appendLoans(loans[:0], k.uses, call)
		if err := k.checkShadows(loans); err != nil {
			return err
		}
	}
	loans.Lock()
	defer func() { loans.Unlock(err != nil) }()
	for i, loan := range loans {
		if err := loan.Begin(k.device, k.uses[i].Written); err != nil {
			return useError(k.uses[i], err)
		}
	}
	return k.Run(call)
}

func useError(use fields.Use, err error) error { return fmt.Errorf("field %s: %w", use.Name(), err) }

// binding returns that of use i. A derivative's fields have shadows of their
// own, and so are never taken for one another.
func (p *fieldProgram) binding(loans storage.Loans, i int) fields.Binding {
	if loans[i].Plan() == nil || p.derivative != nil {
		return fields.Binding{Plan: loans[i].Plan(), SameAs: i}
	}
	return fields.Binding{Plan: loans[i].Plan(), SameAs: loans.First(i)}
}

func samePlan(p, q *layout.Plan) bool { return p == q || p != nil && q != nil && p.Key == q.Key }

func (p *fieldProgram) find(loans storage.Loans) *boundKernel {
kernels:
	for _, k := range *p.built.Load() {
		for i, has := range k.bindings {
			if want := p.binding(loans, i); has.SameAs != want.SameAs || !samePlan(has.Plan, want.Plan) || loans[i].IsUnmade() {
				continue kernels
			}
		}
		return k
	}
	return nil
}

func (p *fieldProgram) add(loans storage.Loans) (*boundKernel, error) {
	p.adding.Lock()
	defer p.adding.Unlock()
	if k := p.find(loans); k != nil {
		return k, nil
	}
	k := &boundKernel{uses: p.uses}
	for i, use := range p.uses {
		switch plan := loans[i].Plan(); {
		case loans[i].IsUnmade():
			return nil, useError(use, storage.ErrUnmade)
		case plan != nil && use.HasLists && plan.Activity != layout.Dynamic:
			return nil, useError(use, layout.ErrNoLists)
		}
		k.bindings = append(k.bindings, p.binding(loans, i))
	}
	if err := p.build(k); err != nil {
		return nil, err
	}
	built := *p.built.Load()
	p.built.Store(new(append(slices.Clip(built[len(built)/maxLayouts:]), k)))
	return k, nil
}

func (p *fieldProgram) build(k *boundKernel) (err error) {
	source, o := p.source, p.options
	if o.Fields = k.bindings; p.derivative != nil {
		if source, err = compile.Derive(source, *p.derivative, o); err != nil {
			return err
		}
		k.uses = fields.Uses(source)
	}
	if k.Kernel, err = newKernel(source, p.backend, o); err != nil {
		return err
	}
	if onGPU, ok := k.find(nil, false).(interface{ Device() storage.Device }); ok {
		k.device = onGPU.Device()
	}
	return nil
}

// checkShadows looks at the fields of a call of a derivative.
func (k *boundKernel) checkShadows(loans storage.Loans) error {
	for i, use := range k.uses {
		if !samePlan(loans[i].Plan(), use.Cells.Layout) {
			return useError(use, errors.New("a tangent or adjoint must have the layout of its field"))
		}
		if first := loans.First(i); first < i && (use.Written || k.uses[first].Written) {
			return useError(use, fmt.Errorf("a derivative writes it, so it cannot also be %s", k.uses[first].Name()))
		}
	}
	return nil
}
