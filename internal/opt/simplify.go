package opt

// This file is the walk that most passes share. In one sweep it folds
// constants, applies the rule tables, merges equal operations and places each
// pure one outside every loop in which it does not change. control.go handles
// branches, induction.go and counted.go loops, and forward.go memory.

import (
	"sync"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt/rules"
	"github.com/weft-go/weft/internal/ranges"
)

// A mode says how much a simplifier may do.
type mode int

const (
	cleaning   mode = iota // keeps branches and checks, and knows no aliasing
	pinning                // cleaning that also keeps float operations in their blocks
	optimizing             // everything
	tidying                // for back ends: no ranges, and loops and offsets keep their form
)

// A change in control flow often enables another; real code settles in three rounds.
const maxRounds = 8

type simplifier struct {
	f      *ir.Func
	mode   mode
	rules  rules.Rewriter
	facts  ranges.Facts // stays empty when tidying
	memory *addresses   // knows nothing unless optimizing

	contents contents // of memory, at the end of the current block

	values  []placement // by Value.ID
	open    []level     // the blocks being rebuilt, outermost first
	loops   []int       // the levels that hold a loop being rebuilt
	serial  int32
	seen    opTable
	pos     ir.Pos
	reshape bool // control flow changed, so another round may find more
}

// A placement says what became of a value, or in which visit of which block it was defined.
type placement struct {
	replacement   *ir.Value
	level, serial int32
}

// A level is one visit of a block. A block may be visited again after it moves.
type level struct {
	block  *ir.Block
	serial int32
}

// Most of what a simplifier allocates is its tables, which a sweep leaves empty.
var simplifiers = sync.Pool{New: func() any { return new(simplifier) }}

// simplify sweeps f and removes dead code until its shape stays the same.
func simplify(f *ir.Func, m mode, set rules.Set) {
	s := simplifiers.Get().(*simplifier)
	for round, reshaped := 0, true; reshaped && round < maxRounds; round++ {
		s.f, s.mode, s.rules = f, m, rules.Rewriter{Rules: set, Func: f, Facts: &s.facts, Emit: s.value}
		if m == optimizing {
			s.memory = newAddresses(f)
		}
		s.seen.reserve(f.Body.Size())
		s.region(f.Body)
		reshaped = removeDead(f) || s.reshape
		s.reset()
	}
	simplifiers.Put(s)
}

func (s *simplifier) reset() {
	clear(s.values)
	clear(s.seen.slots)
	s.facts.Restore(ranges.Mark{})
	*s = simplifier{values: s.values[:0], seen: opTable{slots: s.seen.slots[:0]}, facts: s.facts}
}

func (s *simplifier) placement(v *ir.Value) *placement {
	if v.ID >= len(s.values) {
		s.values = append(s.values, make([]placement, s.f.NumValues()+64-len(s.values))...)
	}
	return &s.values[v.ID]
}

// replace makes later operations use each of values in place of the matching one of old.
func (s *simplifier) replace(old []*ir.Value, values ...*ir.Value) {
	for i, v := range old {
		if values[i] != v {
			s.placement(v).replacement = values[i]
		}
	}
}

func (s *simplifier) resolve(v *ir.Value) *ir.Value {
	for next := v; next != nil; next = s.placement(v).replacement {
		v = next
	}
	if v.Type == ir.Bool && s.mode == optimizing {
		if r := s.facts.Of(v); r.Lo == r.Hi {
			return s.f.Bool(r.Lo == 1)
		}
	}
	return v
}

func (s *simplifier) depth() int { return len(s.open) - 1 }

func (s *simplifier) block() *ir.Block { return s.open[s.depth()].block }

func (s *simplifier) ended() bool { return (&ir.Builder{Block: s.block()}).Ended() }

func (s *simplifier) define(values []*ir.Value, level int) {
	for _, v := range values {
		p := s.placement(v)
		p.level, p.serial = int32(level), s.open[level].serial
	}
}

// keep appends op to the current block.
func (s *simplifier) keep(op *ir.Op) {
	s.block().Append(op)
	s.define(op.Results, s.depth())
	if s.mode != tidying {
		s.facts.Pass(op)
	}
}

// region rebuilds b.
func (s *simplifier) region(b *ir.Block) {
	if s.mode != tidying {
		defer s.facts.Restore(s.facts.Enter(b))
	}
	s.serial++
	s.open = append(s.open, level{b, s.serial})
	s.define(b.Params, s.depth())
	ops := b.Ops
	b.Ops = make([]*ir.Op, 0, len(ops))
	s.sweep(ops)
	s.open = s.open[:s.depth()]
}

// regions rebuilds the regions of op, which is about to join the current block.
func (s *simplifier) regions(op *ir.Op) {
	op.Block = s.block()
	outer := s.loops
	if op.IsLoop() {
		s.loops = append(s.loops, s.depth())
	}
	s.withMemory(op, s.region)
	s.loops = outer
}

// sweep adds ops to the current block, until that ends.
func (s *simplifier) sweep(ops []*ir.Op) {
	for _, op := range ops {
		if s.ended() {
			return
		}
		s.visit(op)
	}
}

// splice adds the operations of b to the current block, and replaces results
// by what b yields.
func (s *simplifier) splice(b *ir.Block, results []*ir.Value) {
	end := b.Terminator()
	if b.Breaks() {
		s.sweep(b.Ops)
		return
	}
	s.sweep(b.Work())
	s.replace(results, end.Args...)
}

// expand adds what build emits to the current block.
func (s *simplifier) expand(pos ir.Pos, build func(b *ir.Builder)) {
	scratch := &ir.Block{Parent: s.block().Parent}
	build(&ir.Builder{Func: s.f, Block: scratch, Pos: pos})
	s.sweep(scratch.Ops)
}

func (s *simplifier) visit(op *ir.Op) {
	for i, arg := range op.Args {
		op.Args[i] = s.resolve(arg)
	}
	s.pos = op.Pos
	switch {
	case op.IsPure() && len(op.Results) == 1:
		s.replace(op.Results, s.pure(op))
	case op.Code == ir.If:
		s.branch(op)
	case op.Code == ir.Scope:
		s.scope(op)
	case op.Code == ir.Loop:
		s.loop(op)
	case op.Code == ir.For:
		s.counted(op)
	case op.Regions != nil:
		s.regions(op)
		s.keep(op)
	case !s.holds(op) && !s.forward(op):
		s.keep(op)
	}
}

// holds reports whether op is a check that cannot fail.
func (s *simplifier) holds(op *ir.Op) bool {
	switch op.Code {
	case ir.Check, ir.Guard:
		return op.Args[0].IsInt(1)
	case ir.Bounds:
		i, n := op.Args[0], op.Args[1]
		return i.IsConst() && n.IsConst() && i.Bits < n.Bits ||
			s.mode == optimizing && s.facts.NonNegative(i) && s.facts.AtMost(i, n, 1)
	}
	return false
}

// value returns the simplest form of a new pure operation.
func (s *simplifier) value(code ir.Code, t ir.Type, args ...*ir.Value) *ir.Value {
	op := &ir.Op{Code: code, Args: args, Pos: s.pos, Block: s.block()}
	s.f.AddResult(op, t)
	return s.pure(op)
}

// pure returns the value that stands for op's result, adding op only if it must.
func (s *simplifier) pure(op *ir.Op) *ir.Value {
	if op.Code.IsCommutative() && op.Args[0].IsConst() {
		op.Args[0], op.Args[1] = op.Args[1], op.Args[0]
	}
	if v := s.f.Fold(op.Code, op.Result().Type, op.Args); v != nil {
		return v
	}
	if v := s.known(op); v != nil {
		return v
	}
	if v := s.rules.Rewrite(op); v != nil {
		return v
	}
	if op.Code == ir.Select && s.mode == optimizing {
		if v := s.plainTrips(op); v != nil {
			return v
		}
	}
	slot := s.seen.find(op)
	if twin := *slot; twin != nil && s.isInScope(twin.Result()) {
		return twin.Result()
	}
	home := s.home(op)
	*slot = op
	s.open[home].block.Append(op)
	s.define(op.Results, home)
	return op.Result()
}

func (s *simplifier) isInScope(v *ir.Value) bool {
	p := s.placement(v)
	return int(p.level) <= s.depth() && s.open[p.level].serial == p.serial
}

// known returns the constant that op gives at this point, or nil.
func (s *simplifier) known(op *ir.Op) *ir.Value {
	switch v := op.Result(); {
	case op.Code == ir.Splat && op.Args[0].IsConst():
		return s.f.Const(v.Type, op.Args[0].Bits)
	case s.mode != optimizing:
	case op.Code == ir.Distance && !s.memory.mayAlias(op.Args[0], op.Args[1]):
		return s.f.Int(ir.I64, 1<<62)
	case v.Type == ir.Bool:
		if truth, ok := s.facts.Truth(v); ok {
			return s.f.Bool(truth)
		}
	case v.Type.IsInt() && op.Code.IsArithmetic():
		if r := s.facts.Of(v); r.Lo == r.Hi {
			return s.f.Int(v.Type, r.Lo)
		}
	}
	return nil
}

// home returns the level just outside the outermost loop in which op is invariant.
func (s *simplifier) home(op *ir.Op) int {
	if s.mode == pinning && op.Result().Type.IsFloat() {
		return s.depth()
	}
	var inner int32
	for _, arg := range op.Args {
		inner = max(inner, s.placement(arg).level)
	}
	for _, level := range s.loops {
		if level >= int(inner) {
			return level
		}
	}
	return s.depth()
}
