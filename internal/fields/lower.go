package fields

// This file divides a function into stretches between Requests. Within one, a
// sparse field's arrays stay where they are, and its tables as they are.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/promote"
)

type lowering struct {
	f           *ir.Func
	gpu         bool
	overlapping bool // any two arguments may share memory
	onlyDense   bool

	entry     *entry
	aliases   *alias.Analysis
	stretches map[*ir.Op]*stretch // by access
	buffers   map[view]*ir.Buffer
	variables []*promote.Cell
	windows   windows

	inspecting map[*ir.Op]bool        // the loops of inspectors
	tested     map[*ir.Op][]*ir.Value // by the branch that asks for nodes: those that it may find absent
}

// An array is one of a field's.
type array struct {
	field *ir.Buffer
	id    layout.Array
}

// A view is a pointer to an array. If it has a type, it serves for only the scalars of that type.
type view struct {
	array
	scalar ir.Type
}

// A stretch is neighbouring operations of one block.
type stretch struct {
	block    *ir.Block
	pointers map[view]*ir.Value
	written  map[array]bool
	moving   map[array]*promote.Cell // for the pointers that a loop renews when it reserves a node
	timings  map[*ir.Buffer]timing
	accesses []access
}

// Lower replaces the symbols that Bind has left.
func Lower(f *ir.Func, gpu, overlapping bool) {
	(&lowering{f: f, gpu: gpu, overlapping: overlapping}).run()
}

// LowerDense is Lower for the dense fields alone, which derivatives then treat as slices.
func LowerDense(f *ir.Func) { (&lowering{f: f, onlyDense: true}).run() }

func (l *lowering) run() {
	f := l.f
	l.entry = newEntry(f)
	l.stretches, l.buffers = map[*ir.Op]*stretch{}, map[view]*ir.Buffer{}
	l.inspecting, l.tested = map[*ir.Op]bool{}, map[*ir.Op][]*ir.Value{}
	ir.Rewrite(f, confine)
	if !l.gpu && !l.onlyDense {
		l.writeBackOwnCells()
	}
	l.aliases = alias.Analyze(f)
	l.divide(f.Body)
	l.windows = findWindows(f)
	c := newCalculator(f)
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if l.inspecting[op] {
			return l.skipIfSupplied(b, op)
		}
		if l.stretches[op] == nil {
			return nil, false
		}
		a, _ := accessOf(op)
		c.pos = op.Pos
		return (&emitter{lowering: l, Builder: b, c: c, stretch: l.stretches[op], a: a, plan: a.field.Layout}).emit(), true
	})
	l.entry.finish()
	var cells []promote.Cell
	for _, v := range l.variables {
		cells = append(cells, *v)
	}
	promote.Locals(f, cells)
}

// ActivateShadows makes the stores of a derivative to its shadows, which are the
// buffers from first on, activate their cells. A zero needs no place.
func ActivateShadows(f *ir.Func, first int) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		a, ok := accessOf(op)
		if ok && a.field.Index >= first && a.is(ir.Store, cellAt) && op.Stored() != f.Zero(op.AccessType()) {
			b.Store(op.Args[0], symbol(b, flagAt, a.symbol.Args...), f.Bool(true)).Name = op.Name
		}
		return nil, false
	})
}

func (l *lowering) accessesIn(op *ir.Op) []access {
	return slices.DeleteFunc(accessesIn(op), func(a access) bool { return l.onlyDense && a.field.IsSparse() })
}

func (l *lowering) request(b *ir.Builder, field *ir.Buffer, what int64, t ir.Type, args ...*ir.Value) *ir.Value {
	all := slices.Repeat([]*ir.Value{b.Int(0)}, 1+len(ir.RequestArgs{}))
	all[0] = l.entry.beside(field, ir.I64, layout.ServerOffset)
	copy(all[1:], args)
	op := b.Emit(ir.Request, []ir.Type{t}, all...)
	op.Imm = what
	return op.Result()
}

// open asks for the address of an array.
func (l *lowering) open(b *ir.Builder, a view, written bool) *ir.Value {
	if l.buffers[a] == nil {
		l.buffers[a] = l.f.NewBuffer(ir.Buffer{Name: nameOf(a.field) + a.id.Suffix(), Kind: ir.AllocBuffer, ElemSize: 1})
		if a.id == layout.Cells {
			l.buffers[a].Layout, l.buffers[a].ElemSize = a.field.Layout, int64(a.field.Layout.Size)
		}
	}
	id := b.Int(int64(a.id))
	ptr := l.request(b, a.field, layout.Open, ir.Ptr, l.request(b, a.field, layout.Size, ir.I64, id), id, b.Convert(ir.I64, l.f.Bool(written)))
	ptr.Name, ptr.Def.Buffer = l.buffers[a].Name, l.buffers[a]
	return ptr
}

func newStretch(block *ir.Block) *stretch {
	return &stretch{block, map[view]*ir.Value{}, map[array]bool{}, map[array]*promote.Cell{}, map[*ir.Buffer]timing{}, nil}
}

// enlist adds op, which is in the stretch's block, to the stretch.
func (l *lowering) enlist(s *stretch, op *ir.Op) {
	for _, a := range l.accessesIn(op) {
		switch l.stretches[a.Op], s.accesses = s, append(s.accesses, a); {
		case a.Code == ir.Load:
		case a.symbol.Name == cellAt || a.symbol.Name == allCells:
			s.written[array{a.field, layout.Cells}] = true
		case enqueues(a) || a.symbol.Name == turnAt:
			s.written[array{a.field, layout.Queue}] = true
		case a.symbol.Name == wantAt:
			for level := range a.field.Layout.Tables {
				s.written[array{a.field, layout.Wants(level)}] = true
			}
			s.written[array{a.field, layout.News}] = true
		default:
			s.written[array{a.field, layout.Flags}], s.written[array{a.field, layout.News}] = true, true
		}
	}
}

// divide deals with a block in which Requests may stand.
func (l *lowering) divide(block *ir.Block) {
	ops, s := block.Ops, newStretch(block)
	block.Ops = nil
	b := &ir.Builder{Func: l.f, Block: block}
	for _, op := range ops {
		if b.Pos = op.Pos; op.Code.IsLoop() && l.hoistLists(b, op) {
			s = newStretch(block)
		}
		if isFree(op) && !anyOn(nil, l.accessesIn(op), lists, clears) {
			for _, field := range fieldsOf(l.accessesIn(op), appends) {
				l.admit(b, op, field)
				s = newStretch(block)
			}
		}
		switch accesses := l.accessesIn(op); {
		case !anyOn(nil, accesses, needsNodes, lists, clears, doubts, awaitsPlace):
			thinActivations(op, accesses)
			block.Append(op)
			l.enlist(s, op)
			continue
		case op.Regions == nil:
			if needsNodes(accesses[0]) {
				l.request(b, accesses[0].field, layout.Reserve, ir.I64, accesses[0].symbol.Args...)
			}
			block.Append(op)
			l.enlist(newStretch(block), op)
		case !op.Code.IsLoop() || !l.nest(b, op, accesses):
			keepInOrder(l.f, op, "it clears a field, or visits one that it changes")
			block.Append(op)
			for _, region := range op.Regions {
				l.divide(region)
			}
		}
		s = newStretch(block)
	}
}

// hoistLists moves before a loop the listing of tiles that do not change in it.
func (l *lowering) hoistLists(b *ir.Builder, loop *ir.Op) (moved bool) {
	accesses := l.accessesIn(loop)
	for _, a := range accesses {
		if lists(a) && !anyOn(a.field, accesses, reshapes) {
			a.Remove()
			a.Args, moved = []*ir.Value{l.entry.pointer(a.field), symbol(b, tileCount)}, true
			b.Block.Append(a.Op)
			l.enlist(newStretch(b.Block), a.Op)
		}
	}
	return moved
}

// nest makes a stretch of a loop that changes which cells are active, or reports that its body must be divided.
func (l *lowering) nest(b *ir.Builder, loop *ir.Op, accesses []access) bool {
	if anyOn(nil, accesses, lists, clears, awaitsPlace) {
		return false
	}
	s, doubting, growing := newStretch(b.Block), fieldsOf(accesses, doubts), fieldsOf(accesses, needsNodes)
	// A serial loop must not cost the parallel ones within it their threads.
	isFrame := func() bool { return !loop.Has(ir.Parallel) && loop.Contains(isPromised) }
	for _, field := range doubting {
		if s.timings[field] = l.timingOf(loop, field, accesses); s.timings[field] != atOnce {
			continue
		}
		if keepInOrder(l.f, loop, "it both activates and deactivates blocks of %s, in loops of uneven length", field.Name); isFrame() {
			return false
		}
	}
	var obstacle *ir.Op
	if growing != nil {
		if obstacle = l.inspect(b, loop, growing); obstacle != nil && isFrame() {
			return false
		}
	}
	for _, field := range doubting {
		switch {
		case s.timings[field] != byTurns:
		case obstacle != nil && slices.Contains(growing, field): // it is about to be kept in order
			s.timings[field] = atOnce
		default:
			l.takeTurns(b, loop, field)
		}
	}
	thinActivations(loop, l.accessesIn(loop))
	if obstacle != nil {
		l.reserveInPlace(b, loop, s, obstacle)
	}
	b.Block.Append(loop)
	l.enlist(s, loop)
	for _, field := range doubting {
		if s.timings[field] != atOnce {
			l.enlist(s, b.Store(l.entry.pointer(field), symbol(b, doubted), l.f.Bool(false)))
		}
	}
	return true
}

// reserveInPlace is for a loop that cannot have an inspector. It runs in order,
// and asks for each node when it misses it.
func (l *lowering) reserveInPlace(b *ir.Builder, loop *ir.Op, s *stretch, obstacle *ir.Op) {
	l.enlist(s, loop)
	accesses := l.accessesIn(loop)
	reopen := func(b *ir.Builder, field *ir.Buffer) {
		for _, id := range field.Layout.Pooled() {
			a := array{field, id}
			ptr := l.open(b, view{array: a}, s.written[a])
			if s.moving[a] == nil {
				s.moving[a] = &promote.Cell{Alloc: b.Alloc("pointer", 8, b.Int(8), 0).Def}
				l.variables = append(l.variables, s.moving[a])
			}
			s.moving[a].Accesses = append(s.moving[a].Accesses, b.Store(s.moving[a].Alloc.Result(), b.Int(0), ptr))
		}
	}
	for _, field := range fieldsOf(accesses, needsNodes) {
		reopen(b, field)
	}
	for _, a := range accesses {
		if !needsNodes(a) {
			continue
		}
		for _, around := range a.Block.Loops(loop.Block) {
			keepInOrder(l.f, around, "which cells of %s it writes depends on %s, which it may have changed", nameOf(a.field), obstacle.Name)
		}
		l.f.Before(a.Op, func(b *ir.Builder) {
			b.When(b.Load(ir.Bool, a.Args[0], symbol(b, gapAt, a.symbol.Args...)), func() {
				l.request(b, a.field, layout.Reserve, ir.I64, a.symbol.Args...)
				reopen(b, a.field)
			})
			b.Block.Terminator().Flags |= ir.Unlikely
		})
	}
}
