// Package gpu lowers offloaded code to grids of threads, with shared memory,
// barriers and exchanges between threads. There is one lowering for all GPU
// interfaces; the packages below this one only spell its result.
//
// [Lower] works within the host program, where a grid is a region that may use
// the host's values. So sizes, divisors and the choice among grids are plain
// host code beside the threads that depend on them.
//
// The rest of the package works on one task at its first launch, when more is
// known about the arguments: see [Facts].
package gpu

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/poly"
	"github.com/weft-go/weft/internal/reduce"
)

const (
	groupSize  = 256
	warpSize   = ir.ReduceLanes
	wideZeros  = 4
	wideBytes  = 1 << wideZeros // in the widest access
	maxThreads = 1 << 30        // in a launch, so that numbering them takes 32 bits
)

type tuple = reduce.Tuple

type lowering struct {
	machine.Machine
	f       *ir.Func
	b       *ir.Builder
	aliases *alias.Analysis
	polys   poly.Cache

	following map[[2]*ir.Value]bool // remembers follows
	reading   map[*ir.Op]bool       // see noteResults
}

func newLowering(f *ir.Func, m machine.Machine) *lowering {
	return &lowering{Machine: m, f: f, aliases: alias.Analyze(f), polys: poly.Cache{}, following: map[[2]*ir.Value]bool{}, reading: map[*ir.Op]bool{}}
}

// Lower replaces each Offload in f by grids for the machine m.
func Lower(f *ir.Func, m machine.Machine) {
	l := newLowering(f, m)
	ir.RewriteOuterFirst(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.Offload {
			return nil, false
		}
		l.b = b
		results := l.offload(op)
		l.noteResults(results)
		return results, true
	})
	l.deferResults()
}

func (l *lowering) offload(op *ir.Op) tuple {
	if !op.Has(ir.Independent) {
		return l.single(op.Body())
	}
	loop, used := op.Body().Ops[0], ir.NewCloner(l.b)
	used.Bind(loop.Results, l.parallel(loop)...)
	return used.Values(op.Body().Terminator().Args)
}

func (l *lowering) parallel(loop *ir.Op) tuple {
	switch loop.Code {
	case ir.Reduce:
		return l.reduction(loop)
	case ir.Scan:
		return l.scan(loop)
	}
	l.nest(loop)
	return nil
}

// single runs serial code, on one thread or by relay. Its results come back through memory.
func (l *lowering) single(code *ir.Block) tuple {
	b, yields := l.b, code.Terminator().Args
	offset := func(k int) *ir.Value { return b.Int(8 * int64(k)) }
	var results *ir.Value
	if len(yields) > 0 {
		results = b.Alloc("results", 8, offset(len(yields)), ir.Uninitialized)
	}
	run := func(tuple) {
		for k, v := range b.Inline(code) {
			b.Store(results, offset(k), storable(b, v))
		}
	}
	once := l.newNest(l.detached(func() *ir.Op { return l.parallelNest([]tuple{{b.Int(0), b.Int(1)}}, nil, run) }))
	alone := func() { l.alone(code.Parent, func() { run(nil) }) }
	b.Scope(nil, func(*ir.Op) tuple {
		if len(once.loops) == 1 && once.findRelay() != nil {
			once.relayOr(once.extent(), alone)
		} else {
			l.remarkOnSerialLoops(code.Parent)
			alone()
		}
		return nil
	})
	values := make(tuple, len(yields))
	for k, v := range yields {
		values[k] = b.Load(v.Type, results, offset(k))
	}
	return values
}

// alone emits a grid of one thread, whose body is a copy of code in source.
func (l *lowering) alone(source *ir.Op, body func()) {
	l.grid(l.b.Int(1), 1, func(thread) {
		l.attempt(source, func() *ir.Value { return l.b.Int(0) }, nil, func() tuple { body(); return nil })
	})
}

// remarkOnSerialLoops names the outermost long ones, but for the compiler's own, which have the kernel's place.
func (l *lowering) remarkOnSerialLoops(op *ir.Op) {
	if isLongLoop(op) && op.Pos != l.f.Pos {
		l.f.Remarkf(op.Pos, "runs on just one thread of the GPU")
		return
	}
	for _, region := range op.Regions {
		for _, inner := range region.Ops {
			l.remarkOnSerialLoops(inner)
		}
	}
}
