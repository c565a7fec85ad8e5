// Package threads splits a kernel's outermost independent loops off as tasks.
//
// Where such a loop stood, the kernel estimates its work. It calls the task
// itself if that is small, and otherwise launches it on the engine's workers:
//
//	for i in lo..hi { S }  =>  if work > threshold { launch T(lo, hi) } else { call T(lo, hi) }
//
// A task's first arguments are lo, hi, the multiple at which the range is best
// cut, and the work in cycles. Reductions, scans and updates are first
// rewritten as loops that carry nothing.
package threads

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// threshold is the work above which threads pay for waking them. A call that
// is below it is also short enough to hold up the collector.
const threshold = 6000 * unitsPerCycle

type splitter struct {
	*ir.Builder
	machine   machine.Machine
	aliases   *alias.Analysis
	threshold int64
}

// Split makes the tasks of f. With eager, it launches them however small they are.
func Split(f *ir.Func, m machine.Machine, eager bool) {
	s := &splitter{machine: m, aliases: alias.Analyze(f), threshold: threshold}
	if eager {
		s.threshold = -1
	}
	hoistParams(f)
	s.keepBrief(f)
	if m.Threads < 2 {
		return
	}
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if s.Builder = b; !s.wants(op) {
			return nil, false
		}
		if n, ok := s.guess(&ir.Builder{Func: f, Block: &ir.Block{}}, op).Int(); ok && n <= s.threshold {
			return nil, false
		}
		return s.split(op), true
	})
}

// guess emits the likely work of a loop.
func (s *splitter) guess(b *ir.Builder, loop *ir.Op) *ir.Value {
	return estimatorFor(b, s.machine, loop).work([]*ir.Op{loop}, 1)
}

// hoistParams keeps reads of the call record out of the tasks, which have records of their own.
func hoistParams(f *ir.Func) {
	var params []*ir.Op
	ir.Rewrite(f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Param || op.Parent() == nil {
			return nil, false
		}
		params, op.Block = append(params, op), f.Body
		return op.Results, true
	})
	f.Body.Ops = append(params, f.Body.Ops...)
}

// wants reports whether op is the loop to run on threads, rather than one within it.
func (s *splitter) wants(op *ir.Op) bool {
	if !op.IsParallel() {
		return false
	}
	for outer := op.Parent(); outer != nil; outer = outer.Parent() {
		if outer.Lanes > 1 {
			return false
		}
	}
	trips, isConstant := op.ConstantTrips()
	tooFew := isConstant && trips < int64(s.machine.Threads)
	for inner := range op.Nested() {
		if !op.Has(ir.Threaded) && op.Lanes <= 1 && inner.IsParallel() && (tooFew || inner.Has(ir.Threaded)) {
			return false
		}
	}
	if _, why := s.updatedArrays(op); why != "" {
		s.Func.RemarkOn(op, "loop stays on one thread: "+why)
		return false
	}
	return op.Code != ir.Scan || op.Has(ir.Exact) || s.machine.Threads >= shapedScanThreads
}

// maxCopied is the size of a loop up to which the host part keeps a copy of its
// own for short runs, as calling the task would take a good part of their time.
const maxCopied = 40

// isLong emits the test of whether threads pay for a loop, and the call is not brief.
func (s *splitter) isLong(op *ir.Op) *ir.Value {
	pays := func() []*ir.Value { return []*ir.Value{s.Lt(s.Int(s.threshold), s.guess(s.Builder, op))} }
	if !op.Contains(isSpend) { // it has been paid for, so a brief call need not work it out
		return s.Rarely(s.Not(s.Value(ir.Brief, ir.Bool)), pays, func() []*ir.Value { return []*ir.Value{s.Func.Bool(false)} })[0]
	}
	long := pays()[0]
	s.Rarely(long, func() []*ir.Value { spend(s.Builder, s.Int(s.threshold+1), s.threshold); return nil }, nil)
	return long
}

func (s *splitter) split(op *ir.Op) []*ir.Value {
	shared, work := s.isLong(op), s.guess(s.Builder, op)
	if op.Code == ir.Scan && s.threshold > 0 { // it does its work twice, so it must be long
		shared = s.And(shared, s.Le(s.Int(s.scanRound(op)/2), s.Sub(op.Args[1], op.Args[0])))
	}
	if op.Code != ir.Scan && !isShapedNest(op) && (op.HasLoop() || op.Size() > maxCopied) {
		return s.share(op, work, shared)
	}
	return s.Rarely(shared,
		func() []*ir.Value { return s.share(op, work, s.Func.Bool(true)) },
		func() []*ir.Value {
			short := s.piece(op, op.Args[0], op.Args[1])
			for inner := range short.Nested() {
				if inner.Has(ir.Streaming) {
					inner.Flags, inner.Args = inner.Flags&^ir.Streaming, inner.Args[:3]
				}
			}
			return short.Results
		})
}

func (s *splitter) share(op *ir.Op, work, shared *ir.Value) []*ir.Value {
	arrays, _ := s.updatedArrays(op)
	remark := func(how string) { s.Func.RemarkOn(op, "loop runs on threads when it is long enough"+how) }
	switch {
	case op.Code == ir.Scan:
		remark(", in two passes")
		return s.scan(op, work)
	case arrays != nil:
		remark(s.shareUpdates(op, arrays, shared))
		return nil
	}
	switch remark(""); {
	case isShapedNest(op):
		return s.reductionByLanes(op, work)
	case op.Code == ir.Reduce:
		return s.reduction(op, work, shared)
	}
	s.fork(op, int64(max(op.Lanes, 1)), work, shared)
	return nil
}

// forkEach builds a loop from 0 to n that is a task from the start.
func (s *splitter) forkEach(n, work, shared *ir.Value, body func(k *ir.Value)) {
	s.Each(s.Int(0), n, body)
	s.forkLast(1, work, shared)
}

// forkLast makes a task of the loop that was just emitted.
func (s *splitter) forkLast(grain int64, work, shared *ir.Value) {
	last := len(s.Block.Ops) - 1
	loop := s.Block.Ops[last]
	s.Block.Ops = s.Block.Ops[:last]
	s.fork(loop, grain, work, shared)
}

// fork emits a loop that is in no block as a task, which is launched if shared holds.
func (s *splitter) fork(loop *ir.Op, grain int64, work, shared *ir.Value) {
	task, index := s.Func.NewTask(fmt.Sprintf("%s.%d", s.Func.Name, len(s.Func.Tasks)))
	b := ir.NewBuilder(task)
	b.Pos = loop.Pos
	args := []*ir.Value{loop.Args[0], loop.Args[1], s.Int(grain), s.WithInt(ir.Shr, work, unitBits)}
	cloner := ir.NewCloner(b)
	var capture func(*ir.Value)
	capture = func(v *ir.Value) {
		if v.IsConst() || cloner.Value(v) != v {
			return
		}
		// Offsets are computed again, so that the task can see how they relate.
		if v.Type == ir.I64 && (v.Is(ir.Add) || v.Is(ir.Sub) || v.Is(ir.Mul) || v.Is(ir.Shl)) {
			capture(v.Arg(0))
			capture(v.Arg(1))
			cloner.Op(v.Def)
			return
		}
		param := b.Param(v.Type, 8*int64(len(args)))
		param.Name, args = v.Name, append(args, v)
		if buffers := s.aliases.Buffers(v); v.Type == ir.Ptr && len(buffers) == 1 {
			param.Def.Buffer = buffers[0]
		}
		cloner.Bind([]*ir.Value{v}, param)
	}
	for _, v := range loop.Captures() {
		capture(v)
	}
	bounds := []*ir.Value{b.Param(ir.I64, 0), b.Param(ir.I64, 8)}
	cloner.Op(loop).Args = bounds
	b.Yield()
	task.RecordSize = 8 * int64(len(args))

	run := func(code ir.Code, args []*ir.Value) func() []*ir.Value {
		return func() []*ir.Value { s.Emit(code, nil, args...).Imm = index; return nil }
	}
	if shared.IsInt(1) {
		run(ir.Launch, args)()
		return
	}
	s.If(shared, run(ir.Launch, args), run(ir.Call, slices.Concat(args[:2], []*ir.Value{s.Int(0), s.Int(0)}, args[4:])))
}

// piece emits a copy of a counted loop that runs from lo to hi.
func (s *splitter) piece(loop *ir.Op, lo, hi *ir.Value) *ir.Op {
	copied := ir.NewCloner(s.Builder).Op(loop)
	copied.Args[0], copied.Args[1] = lo, hi
	return copied
}
