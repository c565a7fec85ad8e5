package opt

// This file turns memory cells into values, threading them through the regions
// that write them. It serves small local arrays here, and loops in hoist.go.

import (
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

const maxPromotedCells = 64 // of one array

// A variable is a memory cell on its way to becoming values.
type variable struct {
	number  int
	alloc   *ir.Op // nil if the cell outlives what is being rewritten
	access  *ir.Op // any of them
	current *ir.Value
}

type promoter struct {
	b         ir.Builder
	variables map[*ir.Op]*variable   // by access
	arrays    map[*ir.Op][]*variable // by Alloc
	threaded  map[*ir.Op][]*variable // by operation with regions
	loaded    map[*ir.Value]*ir.Value
}

func newPromoter(f *ir.Func) *promoter {
	return &promoter{
		b: ir.Builder{Func: f}, variables: map[*ir.Op]*variable{}, arrays: map[*ir.Op][]*variable{},
		threaded: map[*ir.Op][]*variable{}, loaded: map[*ir.Value]*ir.Value{},
	}
}

// promoteArrays replaces the local arrays that have only constant offsets, and
// reports whether there were any.
func promoteArrays(f *ir.Func) bool {
	p, refused := newPromoter(f), map[*ir.Op]bool{}
	for op := range f.Body.All() {
		for _, arg := range op.Args {
			if arg.Is(ir.Alloc) && !refused[arg.Def] && !p.admit(op, arg.Def) {
				refused[arg.Def] = true
			}
		}
	}
	maps.DeleteFunc(p.arrays, func(alloc *ir.Op, _ []*variable) bool { return refused[alloc] })
	maps.DeleteFunc(p.variables, func(_ *ir.Op, v *variable) bool { return refused[v.alloc] })
	if len(p.variables) == 0 {
		return false
	}
	p.block(f.Body)
	return true
}

// admit finds the variable that op, which uses alloc's result, accesses.
func (p *promoter) admit(op, alloc *ir.Op) bool {
	if !isAccess(op) || !op.Args[1].IsConst() || alloc.Has(ir.Escapes|ir.Shared) || writesMemory(op) && inParallel(op, alloc) {
		return false
	}
	start, cells := int64(op.Args[1].Bits), p.arrays[alloc]
	for _, v := range cells {
		other := int64(v.access.Args[1].Bits)
		if other < start+int64(op.AccessType().Size()) && start < other+int64(v.access.AccessType().Size()) {
			p.variables[op] = v
			return other == start && v.access.AccessType() == op.AccessType()
		}
	}
	p.variables[op] = &variable{number: len(p.variables), alloc: alloc, access: op}
	p.arrays[alloc] = append(cells, p.variables[op])
	return len(cells) < maxPromotedCells
}

// isParallel reports whether op is a loop that must not be given more to carry.
func isParallel(op *ir.Op) bool {
	return op.Code == ir.Reduce || op.Code == ir.Scan || op.Has(ir.Parallel|ir.Independent|ir.Threaded) || op.Lanes > 1
}

// inParallel reports whether a parallel loop holds op but not alloc.
func inParallel(op, alloc *ir.Op) bool {
	for b := op.Block; b != alloc.Block; b = b.Parent.Block {
		if isParallel(b.Parent) {
			return true
		}
	}
	return false
}

func (p *promoter) block(b *ir.Block) {
	ops := b.Ops
	b.Ops = nil
	for _, op := range ops {
		substitute(op, p.loaded)
		p.b.Block, p.b.Pos = b, op.Pos
		switch v := p.variables[op]; {
		case v != nil:
			p.access(op, v)
			continue
		case op.Code == ir.Alloc:
			for _, v := range p.arrays[op] {
				v.current = p.b.Func.Zero(v.access.AccessType())
			}
		case op.Code == ir.Yield:
			op.Args = append(op.Args, currents(p.threaded[b.Parent])...)
		case op.Code == ir.Break:
			op.Args = append(op.Args, currents(p.threaded[op.Target])...)
		case op.Regions != nil:
			p.thread(op)
		}
		b.Append(op)
	}
}

func currents(variables []*variable) []*ir.Value {
	values := make([]*ir.Value, len(variables))
	for i, v := range variables {
		values[i] = v.current
	}
	return values
}

func (p *promoter) access(op *ir.Op, v *variable) {
	switch {
	case op.Code == ir.Load:
		p.loaded[op.Result()] = v.current
	case op.Code == ir.Store:
		v.current = op.Stored()
	case ir.Code(op.Imm) == ir.FMA:
		v.current = p.b.Apply(ir.FMA, op.Args[2], op.Args[3], v.current)
	default:
		v.current = p.b.Apply(ir.Code(op.Imm), v.current, op.Stored())
	}
}

// thread passes the variables that op writes through its regions.
func (p *promoter) thread(op *ir.Op) {
	var written []*variable
	for inner := range op.Nested() {
		if v := p.variables[inner]; v != nil && writesMemory(inner) && (v.alloc == nil || !op.Encloses(v.alloc.Block)) {
			written = append(written, v)
		}
	}
	slices.SortFunc(written, func(x, y *variable) int { return x.number - y.number })
	written = slices.Compact(written)
	p.threaded[op] = written
	before := currents(written)
	if op.Code.IsLoop() {
		op.Args = append(op.Args, before...)
	}
	for _, region := range op.Regions {
		for i, v := range written {
			if v.current = before[i]; op.Code.IsLoop() {
				v.current = p.b.Func.AddParam(region, before[i].Type)
			}
		}
		p.block(region)
	}
	for i, v := range written {
		v.current = p.b.Func.AddResult(op, before[i].Type)
	}
}
