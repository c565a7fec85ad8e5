package autodiff

// This file finds what is active: both reached from a named input, and on the
// way to a float result or a named slice. Only that has a derivative.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// A node is an *ir.Value, the floats in an *ir.Buffer, or its integers.
type node any

// integers are followed too, as they may hold the bits of a float.
type integers struct{ *ir.Buffer }

type graph map[node][]node

func (g graph) reach(from []node) map[node]bool {
	reached := map[node]bool{}
	for len(from) > 0 {
		n := from[len(from)-1]
		if from = from[:len(from)-1]; !reached[n] {
			reached[n], from = true, append(from, g[n]...)
		}
	}
	return reached
}

type activity struct {
	*derivation
	aliases           *alias.Analysis
	forward, backward graph
	inputs, outputs   []node
	active            map[node]bool
}

func (d *derivation) findActivity() {
	a := &activity{derivation: d, aliases: alias.Analyze(d.f), forward: graph{}, backward: graph{}, active: map[node]bool{}}
	d.activity = a
	for op := range d.f.Body.All() {
		a.connect(op)
	}
	useful := a.backward.reach(a.outputs)
	for n := range a.forward.reach(a.inputs) {
		a.active[n] = useful[n]
	}
	for _, b := range slices.Backward(d.f.Buffers) { // a shadow is found through its parent's
		if a.active[b] && b.Parent != nil && a.isNamedBuffer(b) {
			a.active[b.Parent] = true
		}
	}
	for op := range d.f.Body.All() {
		if op.Code == ir.Bitcast && a.isActive(op.Result()) {
			refuse(op.Pos, "cannot differentiate a float that is put together from bits; give the function that does so a //weft:derivative, or mark it //weft:nograd")
		}
	}
}

func (a *activity) edge(from, to node) {
	if v, ok := from.(*ir.Value); !ok || !v.IsConst() {
		a.forward[from], a.backward[to] = append(a.forward[from], to), append(a.backward[to], from)
	}
}

func (a *activity) connect(op *ir.Op) {
	op.Flows(func(to, from *ir.Value) { a.edge(from, to) })
	switch {
	case op.Code == ir.Param && op.Result().Type.IsFloat() && a.isNamed(op.Imm):
		a.inputs = append(a.inputs, op.Result())
	case op.Code == ir.Result && op.Args[0].Type.IsFloat():
		a.outputs = append(a.outputs, op.Args[0])
	case op.IsAccess() && op.AccessType() != ir.Ptr:
		a.connectAccess(op)
	case op.IsPure():
		for k, arg := range op.Args {
			if passesOn(op, k) {
				a.edge(arg, op.Result())
			}
		}
	}
}

func (a *activity) connectAccess(op *ir.Op) {
	buffers := a.buffersOf(op.Args[0])
	for _, b := range buffers {
		var cells node = integers{b}
		if op.AccessType().IsFloat() {
			cells = b
			a.edge(b, buffers[0]) // one pointer's arrays all have shadows, or none has
			a.edge(buffers[0], b)
			if a.isNamedBuffer(b) {
				a.inputs, a.outputs = append(a.inputs, b), append(a.outputs, b)
			}
		}
		if op.Code == ir.Load {
			a.edge(cells, op.Result())
		} else {
			a.edge(op.Stored(), cells)
		}
	}
}

// passesOn reports whether a small change in argument k can change the result of a pure operation.
func passesOn(op *ir.Op, k int) bool {
	from, to := op.Args[k].Type, op.Result().Type
	switch op.Code {
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return false
	case ir.Mul, ir.FMA:
		return k != 1 || !isSquare(op) // the first factor stands for both
	case ir.Convert:
		return from.IsFloat() == to.IsFloat()
	case ir.Math:
		return op.Name != "Round" && (op.Name != ir.Linearized || k%2 == 1)
	}
	return !from.IsBool() && !to.IsBool()
}

// buffersOf lists what ptr may point into.
func (a *activity) buffersOf(ptr *ir.Value) []*ir.Buffer {
	buffers := a.aliases.Buffers(ptr)
	if !slices.Contains(buffers, nil) {
		return buffers
	}
	return slices.DeleteFunc(slices.Clone(a.f.Buffers), func(b *ir.Buffer) bool {
		return b.Parent == nil && !slices.Contains(buffers, b)
	})
}

func (d *derivation) isNamedBuffer(b *ir.Buffer) bool {
	for b.Parent != nil {
		b = b.Parent
	}
	return b.Kind != ir.AllocBuffer && d.isNamed(b.Offset)
}

// isActive reports whether v is a float with a derivative, or a pointer with a shadow.
func (a *activity) isActive(v *ir.Value) bool {
	if v.Type == ir.Ptr {
		return slices.ContainsFunc(a.buffersOf(v), func(b *ir.Buffer) bool { return a.active[b] })
	}
	return v.Type.IsFloat() && a.active[v]
}

// isShadowed reports whether op accesses a float that has a shadow.
func (a *activity) isShadowed(op *ir.Op) bool {
	return op.IsAccess() && op.AccessType().IsFloat() && a.isActive(op.Args[0])
}

func (a *activity) isShadowedStore(op *ir.Op) bool { return op.Code == ir.Store && a.isShadowed(op) }
