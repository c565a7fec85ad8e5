package engine

// This file runs kernels that use fields. Their layouts are constants in the
// code, so each set of layouts has a Kernel of its own.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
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

	lock  sync.Mutex
	built []*boundKernel
}

type boundKernel struct {
	*Kernel
	bindings []fields.Binding
	uses     []fields.Use   // a derivative's include the shadows
	device   storage.Device // nil for the CPU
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

func (p *fieldProgram) Run(call unsafe.Pointer) (err error) {
	var few [8]fields.Binding
	bindings, err := p.bind(few[:0], call)
	if err != nil {
		return err
	}
	k, err := p.find(bindings)
	if err != nil {
		return err
	}
	var fewStores [8]*storage.Store
	stores, err := k.storesOf(fewStores[:0], call, p.derivative != nil)
	if err != nil {
		return err
	}
	for _, s := range stores {
		s.Lock()
	}
	defer func() {
		for _, use := range k.uses {
			storage.LoanAt(slotOf(use.Cells, call)).End(err != nil)
		}
		for _, s := range stores {
			s.Unlock()
		}
	}()
	for _, use := range k.uses {
		if err := storage.LoanAt(slotOf(use.Cells, call)).Begin(k.device, use.Written); err != nil {
			return useError(use, err)
		}
	}
	return k.Run(call)
}

func useError(use fields.Use, err error) error { return fmt.Errorf("field %s: %w", use.Name(), err) }

// bind appends the layout of each field in a call. A derivative's fields have
// shadows of their own, and so are never taken for one another.
func (p *fieldProgram) bind(bindings []fields.Binding, call unsafe.Pointer) ([]fields.Binding, error) {
	storeOf := func(use fields.Use) *storage.Store { return storage.LoanAt(slotOf(use.Cells, call)).Store() }
	for i, use := range p.uses {
		binding := fields.Binding{SameAs: i}
		switch s := storeOf(use); {
		case slotOf(use.Cells, call) == nil:
		case s == nil:
			return nil, useError(use, storage.ErrUnmade)
		case use.HasLists && s.Plan.Activity != layout.Dynamic:
			return nil, useError(use, layout.ErrNoLists)
		case p.derivative != nil:
			binding.Plan = s.Plan
		default:
			binding = fields.Binding{Plan: s.Plan, SameAs: slices.IndexFunc(p.uses, func(other fields.Use) bool { return storeOf(other) == s })}
		}
		bindings = append(bindings, binding)
	}
	return bindings, nil
}

func samePlan(p, q *layout.Plan) bool { return p == q || p != nil && q != nil && p.Key == q.Key }

func (p *fieldProgram) find(bindings []fields.Binding) (*boundKernel, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, k := range p.built {
		if slices.EqualFunc(k.bindings, bindings, func(a, b fields.Binding) bool { return a.SameAs == b.SameAs && samePlan(a.Plan, b.Plan) }) {
			return k, nil
		}
	}
	k, err := p.build(slices.Clone(bindings))
	if err == nil {
		p.built = append(slices.Delete(p.built, 0, len(p.built)/maxLayouts), k)
	}
	return k, err
}

func (p *fieldProgram) build(bindings []fields.Binding) (k *boundKernel, err error) {
	source, o := p.source, p.options
	k, o.Fields = &boundKernel{bindings: bindings}, bindings
	if p.derivative != nil {
		if source, err = compile.Derive(source, *p.derivative, o); err != nil {
			return nil, err
		}
		k.uses = fields.Uses(source)
	}
	for i, use := range p.uses {
		if p.derivative == nil && bindings[i].Plan != nil {
			k.uses = append(k.uses, use)
		}
	}
	if k.Kernel, err = newKernel(source, p.backend, o); err != nil {
		return nil, err
	}
	if onGPU, ok := k.find(nil, false).(interface{ Device() storage.Device }); ok {
		k.device = onGPU.Device()
	}
	return k, nil
}

// storesOf appends each store once, in the order in which all calls lock them.
func (k *boundKernel) storesOf(stores []*storage.Store, call unsafe.Pointer, isDerivative bool) ([]*storage.Store, error) {
	for _, use := range k.uses {
		s := storage.LoanAt(slotOf(use.Cells, call)).Store()
		if isDerivative && (s == nil || !samePlan(s.Plan, use.Cells.Layout)) {
			return nil, useError(use, errors.New("a tangent or adjoint must have the layout of its field"))
		}
		if i := slices.Index(stores, s); isDerivative && i >= 0 && (use.Written || k.uses[i].Written) {
			return nil, useError(use, fmt.Errorf("a derivative writes it, so it cannot also be %s", k.uses[i].Name()))
		}
		stores = append(stores, s)
	}
	slices.SortFunc(stores, func(a, b *storage.Store) int {
		return cmp.Compare(uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(b)))
	})
	return slices.Compact(stores), nil
}
