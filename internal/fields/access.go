package fields

// This file is the form that a function has between Bind and Lower.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// The symbols. Unless noted, their arguments are coordinates, less the layout's offset.
const (
	cellAt    = "field.cell"    // a cell; a scalar's offset in it is added. A store does not activate it
	flagAt    = "field.flag"    // a Bool: whether it is active. A store activates it. See also visitedBy
	releaseAt = "field.release" // a store makes its unit inactive, if that is all zero
	lengthAt  = "field.length"  // an I32: the length of its list. A store shortens that
	tailAt    = "field.tail"    // as lengthAt, for an append in a parallel loop that does nothing else with the field
	queueAt   = "field.queue"   // an index: an I32 of layout.Queue
	wantAt    = "field.want"    // a store asks for its nodes
	gapAt     = "field.gap"     // a Bool: whether it lacks a node
	turnAt    = "field.turn"    // a store of an I64 notes it for its unit, if it is the greatest so far
	doubted   = "field.doubted" // no arguments: a store finishes the releases that were put off
	allCells  = "field.all"     // no arguments: a store clears the field
	tileCount = "field.tiles"   // no arguments: an I64, which also renews the next two
	tileWord  = "field.word"    // an index: an I32 of layout.Tiles
	tileSeen  = "field.seen"    // an index: a Bool of layout.Seen
)

func symbol(b *ir.Builder, name string, args ...*ir.Value) *ir.Value {
	return b.Math(name, ir.I64, slices.Clone(args)...)
}

// An access is a Load or Store of a field that is still to be lowered.
type access struct {
	*ir.Op
	field  *ir.Buffer
	symbol *ir.Op
	member int64 // the offset within a cell
}

func accessOf(op *ir.Op) (a access, ok bool) {
	if op.Code != ir.Load && op.Code != ir.Store || !op.Args[0].HasBuffer() {
		return a, false
	}
	a = access{Op: op, field: op.Args[0].Def.Buffer, symbol: op.Args[1].Def}
	if offset := op.Args[1]; offset.Is(ir.Add) {
		a.symbol, a.member = offset.Arg(0).Def, int64(offset.Arg(1).Bits)
	}
	return a, a.field.Layout != nil && a.symbol != nil && a.symbol.Code == ir.Math
}

func (a access) is(code ir.Code, name string) bool { return a.Code == code && a.symbol.Name == name }

// within lists op and the operations in its regions.
func within(op *ir.Op) []*ir.Op { return slices.AppendSeq([]*ir.Op{op}, op.Nested()) }

func accessesIn(op *ir.Op) (list []access) {
	for _, inner := range within(op) {
		if a, ok := accessOf(inner); ok {
			list = append(list, a)
		}
	}
	return list
}

// Kinds of access.
func activates(a access) bool  { return a.is(ir.Store, flagAt) }
func needsNodes(a access) bool { return activates(a) && len(a.field.Layout.Tables) > 0 }
func lists(a access) bool      { return a.is(ir.Load, tileCount) }
func clears(a access) bool     { return a.is(ir.Store, allCells) && a.field.IsSparse() }
func doubts(a access) bool     { return a.is(ir.Store, releaseAt) && a.field.Layout.Unit > 1 }
func queries(a access) bool    { return a.is(ir.Load, flagAt) || a.is(ir.Load, lengthAt) || appends(a) }
func reshapes(a access) bool   { return a.Code == ir.Store && a.symbol.Name != cellAt && !enqueues(a) }

// observes reports whether it matters to a whether an activation comes before it or after.
func observes(a access) bool { return queries(a) || reshapes(a) && !activates(a) }

// anyOn reports whether one of a field's accesses is of one of the kinds. A nil field stands for all.
func anyOn(field *ir.Buffer, accesses []access, kinds ...func(access) bool) bool {
	return slices.ContainsFunc(accesses, func(a access) bool {
		return (field == nil || a.field == field) && slices.ContainsFunc(kinds, func(is func(access) bool) bool { return is(a) })
	})
}

// those returns a field's accesses of one kind.
func those(field *ir.Buffer, accesses []access, kind func(access) bool) []access {
	return slices.DeleteFunc(slices.Clone(accesses), func(a access) bool { return a.field != field || !kind(a) })
}

// fieldsOf lists the fields that have an access of some kind.
func fieldsOf(accesses []access, kind func(access) bool) (fields []*ir.Buffer) {
	for _, a := range accesses {
		if kind(a) && !slices.Contains(fields, a.field) {
			fields = append(fields, a.field)
		}
	}
	return fields
}
