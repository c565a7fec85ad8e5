// Package fields turns the operations on fields into loads, stores and address
// arithmetic for their layouts. It takes two steps, and package autodiff may
// run between them.
//
// [Bind] makes each field look like one array. Loops over the active cells
// become nests of ordinary loops, and every other operation becomes a Load or
// Store whose offset is a symbol: a Math operation that says what is meant, and
// holds the coordinates.
//
//	x = f.At(i, j)  =>  check i; check j; x = load f, cell(i, j)
//
// [Lower] replaces the symbols by arithmetic. A sparse field's arrays come from
// Requests before each nest, and stay where they are within it. So a nest that
// writes is preceded by an inspector: a copy of just enough of it to tell which
// nodes it needs. That is how activation is free of races without atomic
// operations, and how pools grow (Saltz, Mirchandaney and Crowley, "Run-time
// parallelization and scheduling of loops").
package fields

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

func isUnbound(op *ir.Op) bool { return op.Code == ir.Request && op.Name != "" }

// Any reports whether f uses a field, bound or not.
func Any(f *ir.Func) bool { return IsBound(f) || needsBinding(f) }

// IsBound reports whether a field of f has its layout.
func IsBound(f *ir.Func) bool {
	return slices.ContainsFunc(f.Buffers, func(b *ir.Buffer) bool { return b.Layout != nil })
}

func needsBinding(f *ir.Func) bool { return f.Body.Contains(isUnbound) }

// A Use is a field that a function reaches.
type Use struct {
	Cells    *ir.Buffer // the slice at the start of its handle
	Written  bool
	HasLists bool // it needs a dynamic level
}

// Name returns the field as the source spells it.
func (u Use) Name() string { return nameOf(u.Cells) }

// Uses lists the fields of f, in the order of their buffers.
func Uses(f *ir.Func) (uses []Use) {
	all, aliases := make([]Use, len(f.Buffers)), alias.Analyze(f)
	for i, written := range alias.Written(f) {
		if f.Buffers[i].Layout != nil {
			all[i] = Use{Cells: f.Buffers[i], Written: written}
		}
	}
	for _, op := range f.Body.Find(isUnbound) {
		for _, b := range candidates(f, aliases, op.Args[0]) {
			u := &all[b.Index]
			*u = Use{b, u.Written || changes(op), u.HasLists || op.Name == layout.Length}
		}
	}
	return slices.DeleteFunc(all, func(u Use) bool { return u.Cells == nil })
}

// changes reports whether an unbound operation may change its field.
func changes(op *ir.Op) bool { return len(op.Results) == 0 }

// candidates lists the buffers that ptr may point into. Unlike package alias it
// follows a load from one of several structs.
func candidates(f *ir.Func, aliases *alias.Analysis, ptr *ir.Value) (buffers []*ir.Buffer) {
	for _, origin := range aliases.Origins(ptr) {
		if origin.Def.Buffer != nil {
			buffers = append(buffers, origin.Def.Buffer)
			continue
		}
		for _, parent := range candidates(f, aliases, origin.Arg(0)) {
			if child := childOf(f, parent, origin.Arg(1)); child != nil {
				buffers = append(buffers, child)
			}
		}
	}
	return buffers
}

func childOf(f *ir.Func, parent *ir.Buffer, offset *ir.Value) *ir.Buffer {
	for _, b := range f.Buffers {
		if b.Parent == parent && offset.IsInt(b.Offset) {
			return b
		}
	}
	return nil
}

// keepInOrder takes the promise off a loop, and says why.
func keepInOrder(f *ir.Func, loop *ir.Op, format string, args ...any) {
	remark := ir.Remark{Pos: loop.Pos, Text: "loop runs in source order: " + fmt.Sprintf(format, args...)}
	if loop.Has(ir.Parallel) && !loop.Has(ir.Derived) && !slices.Contains(f.Remarks, remark) {
		f.Remarks = append(f.Remarks, remark)
	}
	loop.Flags &^= ir.Parallel | ir.Derived
}

// nameOf returns a field's name as the source spells it.
func nameOf(field *ir.Buffer) string { return strings.TrimSuffix(field.Name, ".grid.handle.cells") }

// parallelFor builds a loop that carries nothing, and whose iterations are independent.
func parallelFor(b *ir.Builder, n *ir.Value, body func(i *ir.Value)) *ir.Op {
	loop := b.Each(b.Int(0), n, body)
	loop.Flags = ir.Parallel
	return loop
}

func number(b *ir.Builder, n int) *ir.Value { return b.Int(int64(n)) }
