// Package offload divides a kernel between the host and a device.
//
// Split wraps what the device is to run in Offload operations:
//
//	for t { a[0] = t; parallel for i { S } }
//	=>  for t { offload { a[0] = t }; offload +independent { for i { S } } }
//
// The host keeps the control flow around launches, the allocations, and the
// arithmetic and checks on sizes. Package gpu then turns each Offload into
// grids of threads, and Outline turns each grid into a task.
package offload

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// Split marks the parts of f that run on the device.
func Split(f *ir.Func) {
	s := &splitter{placer: newPlacer(f), f: f, uses: f.UseCounts(), written: alias.Written(f)}
	for op := range f.Body.All() {
		if op.Code == ir.Guard {
			op.Code = ir.Insist
		}
	}
	s.block(f.Body)
}

type splitter struct {
	*placer
	f       *ir.Func
	uses    []int
	written []bool
}

// block divides the operations of a host block.
func (s *splitter) block(block *ir.Block) {
	ops := block.Ops
	block.Ops = nil
	b := &ir.Builder{Func: s.f, Block: block}
	var serial stretch
	for i, op := range ops {
		b.Pos = op.Pos
		switch {
		case s.launches(op):
			serial.forDevice = s.onlyFeeds(serial.ops, op)
			s.flush(b, &serial)
			s.launch(b, op)
		case s.needsHost(op) && !hasConstantSize(op) || op.Code == ir.Result || i == len(ops)-1:
			s.flush(b, &serial)
			s.keep(b, op)
			for _, region := range op.Regions {
				s.block(region)
			}
		case (op.IsPure() || op.Code == ir.Alloc) && !serial.feeds(op), len(serial.ops) == 0 && s.isCheap(op):
			block.Append(op)
		case contains(op, func(op *ir.Op) bool { return op.Code == ir.Alloc && !hasConstantSize(op) }):
			s.flush(b, &serial) // the host makes room for its arrays, and the stretch may compute their sizes
			fallthrough
		default:
			serial.add(op)
		}
	}
}

func hasConstantSize(op *ir.Op) bool { return op.Code == ir.Alloc && op.Args[0].IsConst() }

// isCheap reports whether the host can run op without waiting for the device.
// It has its own copy of what the kernel only reads.
func (s *splitter) isCheap(op *ir.Op) bool {
	return !contains(op, func(op *ir.Op) bool {
		return needsDevice(op) || op.Code == ir.Load &&
			slices.ContainsFunc(s.aliases.Buffers(op.Args[0]), func(b *ir.Buffer) bool { return b == nil || s.written[b.Index] })
	})
}

// needsDevice holds for writes, which the host never makes, and for loops,
// which it would have to interpret.
func needsDevice(op *ir.Op) bool { return op.IsLoop() || op.Code.OwnEffects()&ir.Writes != 0 }

// contains reports whether op, or an operation within it, matches.
func contains(op *ir.Op, matches func(*ir.Op) bool) bool { return matches(op) || op.Contains(matches) }

func (s *splitter) launch(b *ir.Builder, loop *ir.Op) {
	hoist(b, loop)
	s.flatten(b, loop)
	s.wrap(b, []*ir.Op{loop}).Flags = ir.Independent
}

// onlyFeeds reports whether ops only read numbers, for nothing but the body of loop.
func (s *splitter) onlyFeeds(ops []*ir.Op, loop *ir.Op) bool {
	if len(ops) == 0 {
		return false
	}
	uses := usesIn(&ir.Block{Ops: slices.Concat(ops, loop.Body().Ops)})
	return !slices.ContainsFunc(ops, func(op *ir.Op) bool {
		return op.Effects()&^ir.Reads != 0 ||
			slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return v.Type == ir.Ptr || uses[v] < s.uses[v.ID] })
	})
}

// flush ends a stretch of serial code. One that only reads stays on the host,
// which would otherwise have to read its results, unless those are for the device.
func (s *splitter) flush(b *ir.Builder, serial *stretch) {
	ops, forDevice := serial.ops, serial.forDevice
	*serial = stretch{}
	if !forDevice && !slices.ContainsFunc(ops, func(op *ir.Op) bool { return contains(op, needsDevice) }) {
		b.Block.Append(ops...)
		return
	}
	s.wrap(b, ops)
}

// hoist moves to b the pure operations within op that use nothing defined
// there. The host computes them once, in place of every thread.
func hoist(b *ir.Builder, op *ir.Op) {
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		block.Ops = slices.DeleteFunc(block.Ops, func(inner *ir.Op) bool {
			for _, region := range inner.Regions {
				visit(region)
			}
			if !inner.IsPure() || slices.ContainsFunc(inner.Args, op.Defines) {
				return false
			}
			b.Block.Append(inner)
			return true
		})
	}
	for _, region := range op.Regions {
		visit(region)
	}
}
