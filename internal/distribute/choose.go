package distribute

// This file picks the loops and the memory that are distributed, and refuses
// those that cannot be.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// choose returns the loops that become nests: the named ones, and beside them
// the outermost that touch distributed memory. What they fill is distributed too.
func (s *splitter) choose() (map[*ir.Op]bool, error) {
	s.spread = map[*ir.Buffer]bool{}
	for _, b := range s.f.Buffers {
		isSlice := b.Kind == ir.SliceBuffer || b.Kind == ir.CapacityBuffer
		s.spread[b] = isSlice && b.Parent == nil && !strings.Contains(b.Name, ".") && !s.holdsPointers(b)
	}
	loops := map[*ir.Op]bool{}
	for before := -1; before != len(loops); {
		before = len(loops)
		s.collect(s.f.Body, loops)
	}
	dependences := depend.Analyze(s.f, false)
	for op := range s.f.Body.All() {
		var err error
		if loops[op] {
			err = s.checkLoop(op, dependences)
		} else if op.Code == ir.Alloc {
			err = s.markAlloc(op)
		}
		if err != nil && loops[op] && isSpare(op) {
			delete(loops, op)
		} else if err != nil {
			return nil, err
		}
	}
	return loops, nil
}

func (s *splitter) holdsPointers(b *ir.Buffer) bool {
	return b != nil && slices.ContainsFunc(s.f.Buffers, func(other *ir.Buffer) bool { return other.Parent == b })
}

func (s *splitter) isSpread(ptr *ir.Value) bool {
	return slices.ContainsFunc(s.aliases.Buffers(ptr), func(b *ir.Buffer) bool { return s.spread[b] })
}

func (s *splitter) isNamed(op *ir.Op) bool { return s.named[op] }

func (s *splitter) collect(b *ir.Block, loops map[*ir.Op]bool) {
	touches := func(op *ir.Op) bool { return op.IsAccess() && s.isSpread(op.Args[0]) }
	for _, op := range b.Ops {
		if s.named[op] || op.Code.IsCounted() && !op.Contains(s.isNamed) && op.Contains(touches) {
			loops[op] = true
			s.spreadFilled(op)
			continue
		}
		for _, region := range op.Regions {
			s.collect(region, loops)
		}
	}
}

// spreadFilled distributes the arrays that the kernel makes before loop and writes in it.
func (s *splitter) spreadFilled(loop *ir.Op) {
	for _, op := range loop.Find((*ir.Op).IsWrite) {
		for _, origin := range s.aliases.Origins(op.Args[0]) {
			if origin.Is(ir.Alloc) && !loop.Defines(origin) {
				s.spread[origin.Def.Buffer] = true
			}
		}
	}
}

func (s *splitter) markAlloc(op *ir.Op) error {
	carried := false
	for loop := op.EnclosingLoop(); loop != nil; loop = loop.EnclosingLoop() {
		carried = carried || slices.ContainsFunc(loop.Body().Params, func(v *ir.Value) bool {
			return v.Type == ir.Ptr && slices.Contains(s.aliases.Origins(v), op.Result())
		})
	}
	switch {
	case !s.spread[op.Buffer]:
		if carried {
			op.Flags |= ir.Escapes
		}
	case carried:
		return ir.Errorf(op.Pos, "cannot distribute %s: it outlives the iteration that makes it; make it before the loop", op.Buffer.Name)
	case op.Has(ir.Escapes):
		return ir.Errorf(op.Pos, "cannot distribute %s: the kernel returns it; pass it in instead", op.Buffer.Name)
	default:
		op.Flags |= ir.Shared
	}
	return nil
}

// refuse blames the operation at for a loop that cannot be distributed.
func refuse(loop, at *ir.Op, format string, args ...any) error {
	subject := "loop " + loop.Name
	if loop.Name == "loop" { // it has no variable
		subject = fmt.Sprint("the loop of line ", loop.Pos.Line)
	}
	return ir.Errorf(at.Pos, "cannot distribute %s: %s", subject, fmt.Sprintf(format, args...))
}

func (s *splitter) checkLoop(loop *ir.Op, dependences *depend.Analysis) error {
	exits := loop.Find(func(op *ir.Op) bool { return op.Code == ir.Break && !loop.Encloses(op.Target.Block) })
	switch inner := loop.Find(s.isNamed); {
	case inner != nil:
		return refuse(inner[0], inner[0], "it lies within loop %s, which is distributed already", loop.Name)
	case loop.Code == ir.Scan:
		return refuse(loop, loop, "it reads a running total, which needs all earlier iterations")
	case exits != nil:
		return refuse(loop, exits[0], "it may be left early")
	case slices.Contains(ir.Types(loop.Results), ir.Ptr):
		return refuse(loop, loop, "it carries a slice or a pointer from one iteration to the next")
	}
	if p := dependences.SureDependence(loop); p != nil {
		return refuse(loop, p.B.Op, "%s", p.Explain(loop))
	}
	return nil
}

// checkAccess refuses writes that no split could keep on one rank. Any read
// will do, as what it may reach can be replicated.
func (s *splitter) checkAccess(t *tracer, op *ir.Op) error {
	loop, base := t.loop, op.Args[0]
	origins := s.aliases.Origins(base)
	private := len(origins) > 0 && !slices.ContainsFunc(origins, func(v *ir.Value) bool { return !v.Is(ir.Alloc) || !loop.Defines(v) })
	local := slices.ContainsFunc(s.aliases.Buffers(base), func(b *ir.Buffer) bool { return !s.spread[b] })
	switch {
	case private:
	case s.isSpread(base) && loop.Defines(base):
		return refuse(loop, op, "the slice of %s is picked within the loop; pick it before", op.Name)
	case op.Code == ir.Load:
	case local:
		return refuse(loop, op, "%s is written, but only a slice that is a parameter or that the kernel makes can be distributed", op.Name)
	case t.isWild(op.Args[1]):
		return refuse(loop, op, "%s is written at an index that depends on data, so any rank may hold it", op.Name)
	case !t.moves(op.Args[1]):
		return refuse(loop, op, "%s is written at the same place in every iteration", op.Name)
	case !t.isRowwise(op.Args[1]):
		return refuse(loop, op, "%s is written across the rows of all ranks; distribute the loop over its outer dimension", op.Name)
	}
	return nil
}
