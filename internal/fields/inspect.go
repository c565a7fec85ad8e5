package fields

// This file makes a loop's inspector. That is a backward slice from the loop's
// activations, which asks for nodes in their place:
//
//	for p { x := pos[p]; activate x; ... }
//	=>  do { for p { x := pos[p]; want x } } while supply(); for p { x := pos[p]; ... }
//
// Each round supplies one more pointer level.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// inspect emits the inspector of a loop for the given fields, or else returns the load that prevents it.
func (l *lowering) inspect(b *ir.Builder, loop *ir.Op, fields []*ir.Buffer) (obstacle *ir.Op) {
	mark := len(b.Block.Ops)
	for _, field := range fields {
		l.request(b, field, layout.Collect, ir.I64)
	}
	accesses := l.accessesIn(loop)
	// Where a node is a unit, having one can be made to mean being active.
	isExact := func(field *ir.Buffer) bool {
		return field.Layout.Activity == layout.Pointer && !anyOn(field, accesses, observes)
	}
	covered := l.areCovered(b, accesses)
	b.Loop(nil, nil, func(rounds *ir.Op, _ state) state {
		b.When(covered, func() { b.Break(rounds) })
		var wishes []access
		wishes, obstacle = l.inspector(b, loop, needsNodes)
		for _, a := range wishes {
			l.f.Before(a.Op, func(b *ir.Builder) { a.Args[1] = symbol(b, wantAt, a.symbol.Args...) })
		}
		l.enlist(newStretch(b.Block), b.Block.Terminator())
		again := b.Int(0)
		for _, field := range fields {
			again = b.Or(again, l.request(b, field, layout.Supply, ir.I64, b.Convert(ir.I64, l.f.Bool(isExact(field)))))
		}
		b.When(b.Eq(again, b.Int(0)), func() { b.Break(rounds) })
		return nil
	})
	if obstacle != nil {
		b.Block.Ops = b.Block.Ops[:mark]
		return obstacle
	}
	for _, a := range accesses {
		if needsNodes(a) && isExact(a.field) {
			a.Remove()
		}
	}
	return nil
}

// visitedBy returns the field in one of whose listed tiles an activation lies, if Bind has noted one.
func (l *lowering) visitedBy(a access) *ir.Buffer {
	if a.symbol.Imm == 0 {
		return nil
	}
	return l.f.Buffers[a.symbol.Imm-1]
}

// areCovered emits whether the storage knows that no activation lacks a node. A
// stencil that writes where it did before then needs no inspector, and a GPU no wait for it.
func (l *lowering) areCovered(b *ir.Builder, accesses []access) *ir.Value {
	var pairs [][2]*ir.Buffer
	for _, a := range accesses {
		if pair := [2]*ir.Buffer{a.field, l.visitedBy(a)}; needsNodes(a) && !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	all := l.f.Bool(!slices.ContainsFunc(pairs, func(pair [2]*ir.Buffer) bool { return pair[1] == nil }))
	for i := 0; i < len(pairs) && !all.IsInt(0); i++ {
		covers := l.request(b, pairs[i][0], layout.Covers, ir.I64, l.entry.beside(pairs[i][1], ir.I64, layout.ServerOffset))
		all = b.And(all, b.Eq(covers, b.Int(1)))
	}
	return all
}

// skipIfSupplied puts a loop of an inspector under the condition that one of the
// nodes that it may want is absent, if those are known before it. So a field
// whose blocks are all there costs a look at each tile, not at each cell.
func (l *lowering) skipIfSupplied(b *ir.Builder, loop *ir.Op) ([]*ir.Value, bool) {
	var nodes []*ir.Value
	for op := range loop.Nested() {
		nodes = append(nodes, l.tested[op]...)
	}
	outer := loop.EnclosingLoop()
	if nodes == nil || slices.ContainsFunc(nodes, loop.Defines) || l.inspecting[outer] && !slices.ContainsFunc(nodes, outer.Defines) || loop.MayPanic() {
		return nil, false
	}
	absent := l.f.Bool(false)
	for _, node := range nodes {
		absent = b.Or(absent, b.Eq(node, b.Int(0)))
	}
	b.When(absent, func() { b.Block.Append(loop) })
	for _, op := range within(loop) {
		if l.gpu && l.inspecting[op] && l.inspecting[outer] { // a thread for each tile
			op.Flags = 0
		}
	}
	return l.f.Zeros(loop.Results), true
}
