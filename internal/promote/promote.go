// Package promote turns memory cells into values, threading them through the
// regions that write them. The caller finds the cells and vouches that nothing
// else reaches them, and that no Reduce or Scan would have to carry one.
package promote

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A Cell is one scalar in memory.
type Cell struct {
	Accesses []*ir.Op // every Load, Store and Update of it
	Alloc    *ir.Op   // for Locals: what makes it, as zero
}

// Locals replaces cells of arrays that f allocates.
func Locals(f *ir.Func, cells []Cell) {
	p, _ := newPromoter(f, cells)
	p.block(f.Body)
}

// Carry makes a For or Loop carry cells, after the values that it carries
// already. It takes what they hold before the loop and returns what they should
// hold after it. No Break may leave for a target outside the loop.
func Carry(f *ir.Func, loop *ir.Op, cells []Cell, initial []*ir.Value) (final []*ir.Value) {
	p, variables := newPromoter(f, cells)
	for k, v := range variables {
		v.current = initial[k]
	}
	p.thread(loop)
	return currents(variables)
}

type variable struct {
	Cell
	number  int
	current *ir.Value
}

type promoter struct {
	b         ir.Builder
	variables map[*ir.Op]*variable   // by access
	arrays    map[*ir.Op][]*variable // by Alloc
	threaded  map[*ir.Op][]*variable // by operation with regions
	loaded    map[*ir.Value]*ir.Value
}

func newPromoter(f *ir.Func, cells []Cell) (p *promoter, variables []*variable) {
	p = &promoter{
		b: ir.Builder{Func: f}, variables: map[*ir.Op]*variable{}, arrays: map[*ir.Op][]*variable{},
		threaded: map[*ir.Op][]*variable{}, loaded: map[*ir.Value]*ir.Value{},
	}
	for k, cell := range cells {
		v := &variable{Cell: cell, number: k}
		for _, op := range cell.Accesses {
			p.variables[op] = v
		}
		variables, p.arrays[cell.Alloc] = append(variables, v), append(p.arrays[cell.Alloc], v)
	}
	return p, variables
}

func (p *promoter) block(b *ir.Block) {
	ops := b.Ops
	b.Ops = nil
	for _, op := range ops {
		for i, arg := range op.Args {
			if v, ok := p.loaded[arg]; ok {
				op.Args[i] = v
			}
		}
		p.b.Block, p.b.Pos = b, op.Pos
		switch v := p.variables[op]; {
		case v != nil:
			p.access(op, v)
			continue
		case op.Code == ir.Alloc:
			for _, v := range p.arrays[op] {
				v.current = p.b.Func.Zero(v.Accesses[0].AccessType())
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
		if v := p.variables[inner]; v != nil && inner.Code != ir.Load && (v.Alloc == nil || !op.Encloses(v.Alloc.Block)) {
			written = append(written, v)
		}
	}
	slices.SortFunc(written, func(x, y *variable) int { return x.number - y.number })
	written = slices.Compact(written)
	p.threaded[op] = written
	before := currents(written)
	if op.IsLoop() {
		op.Args = append(op.Args, before...)
	}
	for _, region := range op.Regions {
		for i, v := range written {
			if v.current = before[i]; op.IsLoop() {
				v.current = p.b.Func.AddParam(region, before[i].Type)
			}
		}
		p.block(region)
	}
	for i, v := range written {
		v.current = p.b.Func.AddResult(op, before[i].Type)
	}
}
