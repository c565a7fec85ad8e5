// Package distribute splits a kernel for processes that share no memory.
//
// Each loop that touches distributed slices becomes a [Nest]: a kernel of its own
// that runs any range of the loop's iterations, and a [Reach] that bounds the bytes
// which such a range reads and writes. What is left is a host program, which every
// rank runs with the same values:
//
//	for t { for i { b[i] = a[i-1] + a[i+1] }; swap }  =>  for t { launch 0; swap }
//
// Nothing here depends on the number of ranks or on where slices are cut. Shares,
// halos and messages follow from the reach once those are known. So the checks of
// this package only refuse what could never scale; results do not rest on them.
package distribute

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// A Plan is a kernel that has been split.
type Plan struct {
	// Host is for the interpreter. Three of its operations have a meaning of their own:
	//   - Launch runs Nests[Imm] on [Arguments], and gives the loop's results.
	//   - A Shared Alloc is distributed. Unless an Alloc Escapes, its last array is dead when it runs again.
	//   - A Streaming Load is speculative, and gives 0 outside every array.
	Host  *ir.Func
	Nests []*Nest
}

// A Kind says how the results of a nest's ranges make up those of its loop.
type Kind int

// The kinds of nest.
const (
	Plain Kind = iota // there are no results
	Relay             // a range starts from the results of the one before
	Exact             // results combine in any order
	Tree              // results combine in the fixed shape of ir.Reduce
)

// A Nest is a loop whose iterations ranks share. Its kernels take a [Record].
type Nest struct {
	Pos      ir.Pos
	Kind     Kind
	Promised bool // the source says that iterations are independent
	Long     bool // an iteration has loops of its own
	Arrays   []Array
	Reach    *Reach

	Task    *ir.Func // runs a range of iterations
	Combine *ir.Func // for Exact and Tree: ⊕
	Lanes   *ir.Func // for Tree: runs a range within one block, on accumulators in memory
	Width   int64    // for Tree: the lanes in a block

	layout
}

// An Array is a slice that a nest uses. At run time it may be distributed or not.
type Array struct {
	Name     string
	ElemSize int64
	Written  bool
}

// Split consumes f, whose meaning is fixed. The given loops are those that its
// schedule names. What cannot be distributed is an *ir.Error.
func Split(f *ir.Func, named []*ir.Op) (*Plan, error) {
	s := &splitter{f: f, named: map[*ir.Op]bool{}}
	for _, loop := range named {
		s.named[loop] = true
	}
	s.separateTerms()
	s.aliases = alias.Analyze(f)
	loops, err := s.choose()
	if err != nil {
		return nil, err
	}
	plan := &Plan{Host: f}
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Flags &^= ir.Streaming; !loops[op] || err != nil {
			return nil, false
		}
		switch nest, args, refusal := s.newNest(b, op); {
		case refusal == nil:
			op.Code, op.Args, op.Regions, op.Imm = ir.Launch, args, nil, int64(len(plan.Nests))
			plan.Nests = append(plan.Nests, nest)
		case !isSpare(op):
			err = refusal
		}
		return nil, false
	})
	return plan, err
}

// isSpare reports whether a loop is a copy that the compiler keeps for rare calls, as
// with overlapping arguments. If that cannot be distributed, the host program runs it.
func isSpare(loop *ir.Op) bool {
	return loop.Block.IsUnlikely() || loop.Parent() != nil && isSpare(loop.Parent())
}

type splitter struct {
	f       *ir.Func
	aliases *alias.Analysis
	named   map[*ir.Op]bool
	spread  map[*ir.Buffer]bool // those that may be distributed
}

// newNest returns what replaces loop, and the arguments of its launch, which b computes.
func (s *splitter) newNest(b *ir.Builder, loop *ir.Op) (*Nest, []*ir.Value, error) {
	o, err := s.newOutliner(loop)
	if err != nil {
		return nil, nil, err
	}
	t := s.newTracer(b, loop)
	for _, op := range loop.Find((*ir.Op).IsAccess) {
		if err := s.checkAccess(t, op); err != nil {
			return nil, nil, err
		}
		if s.isSpread(op.Args[0]) {
			t.trace(op, o.use(op))
		}
	}
	if !isSpare(loop) {
		s.remark(t, o.nest)
	}
	return o.finish(t.reach), o.arguments(t.inputs), nil
}

// remark says, for weft explain, what will limit a nest on many ranks.
func (s *splitter) remark(t *tracer, n *Nest) {
	text := "loop is distributed"
	switch {
	case n.Kind == Relay:
		text += ", but ranks take turns, as it carries a value in order"
	case n.Kind == Tree && n.Long:
		text += ", but ranks wait for each other's accumulators; add //weft:parallel to its inner loops"
	}
	s.f.Remarkf(n.Pos, "%s", text)
	for op := range t.loop.Nested() {
		if op.Code == ir.Load && s.isSpread(op.Args[0]) && t.varies(op.Args[1]) && !t.isRowwise(op.Args[1]) {
			s.f.Remarkf(n.Pos, "what %s may reach is replicated on every rank", op.Name)
		}
	}
}
