// Package patterns turns the values that a For loop carries into reductions
// and scans, whose iterations can run at once:
//
//	s = for lo, hi, init (i, s) { s + x }
//	=>
//	s = init + reduce lo, hi, -0 (i, s) { s + x } (a, b) { a + b }
//
// The body is kept as it is, and only starts from the identity. So there is no
// list of loop shapes to match: it is enough that every path through the body
// takes a variable from its old value to its new one by steps of one kind (a
// chain), and that there is a way to merge two partial results (a monoid). A
// variable that anything else reads is a scan.
//
// The pass fixes the bits of float results, so it runs in every compilation.
package patterns

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// unrolledTrips is the longest unmarked loop that is better left for unrolling.
const unrolledTrips = 16

// Recognize converts the loops of f. A dependence that a //weft:parallel loop
// may not have is an *ir.Error.
func Recognize(f *ir.Func) error {
	r := recognizer{settled: map[*ir.Op]bool{}, remarked: map[ir.Remark]bool{}, again: true}
	// An outer loop goes first, as it looks through the plain loops within it.
	// They, and the loops that a conversion emits, wait for the next round.
	for r.again && r.err == nil {
		r.again, r.aliases = false, alias.Analyze(f)
		ir.RewriteOuterFirst(f, r.rewrite)
	}
	for op := range f.Body.All() {
		op.Flags &^= ir.Associative
	}
	return r.err
}

type recognizer struct {
	settled  map[*ir.Op]bool // loops that stay as they are
	remarked map[ir.Remark]bool
	aliases  *alias.Analysis // as the round began; a newer pointer may point anywhere
	again    bool
	err      error
}

func (r *recognizer) rewrite(b *ir.Builder, op *ir.Op) (results state, replaced bool) {
	if op.Code != ir.For || r.settled[op] || r.err != nil {
		return nil, false
	}
	r.settled[op] = true
	parallel := op.Has(ir.Parallel)
	switch {
	case !parallel && (len(op.Results) == 0 || isShort(op)):
	case op.Effects()&ir.Jumps == 0:
		results, replaced = r.step(b, analyze(b.Func, op))
	case parallel:
		r.err = checkSearch(op)
	}
	if replaced {
		r.again, op.Results = true, op.Results[:len(results)] // nothing uses those that were added
	}
	return results, replaced
}

// A normalisation replaces one spelling of a loop by another that has chains.
type normalisation func(b *ir.Builder, l *loop) (results state, ok bool)

func (r *recognizer) step(b *ir.Builder, l *loop) (results state, replaced bool) {
	for _, normalise := range []normalisation{r.assumeRoom, r.accumulateCells, r.carryKey, startSelection} {
		if results, replaced = normalise(b, l); replaced {
			return results, true
		}
	}
	switch {
	case len(l.Results) == 0:
	case l.Has(ir.Parallel):
		results = r.parallel(b, l)
	default:
		results = r.unmarked(b, l)
	}
	return results, results != nil
}

// parallel returns what replaces a //weft:parallel loop, or nil to keep it.
func (r *recognizer) parallel(b *ir.Builder, l *loop) state {
	chains := l.chains()
	// Whatever is done to a boolean that nothing reads is a reduction, if not one that has a monoid here.
	isFlag := func(c *chain) bool { return c.broken && !c.read && c.keyType() == ir.Bool }
	if flags := filter(chains, isFlag); flags != nil && l.checkChains(slices.DeleteFunc(slices.Clone(chains), isFlag)) == nil {
		r.demote(l, l.names(flags)+" is both set and cleared")
		return nil
	}
	if err := l.checkChains(chains); err != nil && l.Has(ir.Derived) {
		r.demote(l, "its derivative is no reduction")
		return nil
	} else if err != nil {
		r.err = err
		return nil
	}
	results, obstacle := r.convert(b, l, chains)
	if results == nil {
		r.demote(l, obstacle)
	}
	return results
}

// demote makes a plain loop of one that is valid, but that cannot be converted.
func (r *recognizer) demote(l *loop, obstacle string) {
	if l.Has(ir.Parallel) {
		l.Flags &^= ir.Parallel
		r.remark(l, "loop runs in source order: "+obstacle)
	}
}

// unmarked returns what replaces a plain loop, or nil to keep it.
func (r *recognizer) unmarked(b *ir.Builder, l *loop) state {
	chains := l.chains()
	if l.checkChains(chains) != nil || slices.ContainsFunc(chains, needsPromise) {
		return nil
	}
	packs := slices.ContainsFunc(chains, func(c *chain) bool { return c.variables.meets(l.addresses) })
	if packs && !l.packs(r.aliases) {
		return nil
	}
	if rounding := filter(chains, (*chain).rounds); rounding != nil {
		r.remark(l, "the order in which "+l.names(rounding)+
			" accumulates keeps this loop serial: add //weft:parallel to allow another order")
		return nil
	}
	if packs {
		l.Flags |= ir.Parallel // which what replaces it inherits
		defer func() { l.Flags &^= ir.Parallel }()
	}
	results, _ := r.convert(b, l, chains)
	return results
}

// needsPromise reports whether c is safe or worthwhile to convert only if the
// iterations are known to be independent.
func needsPromise(c *chain) bool {
	return c.inputs != nil || c.read && c.step.kind != arithmetic
}

func isShort(op *ir.Op) bool {
	return op.IsShort(unrolledTrips-1) || op.IsShort(unrolledTrips) && !readsOnlyBytes(op)
}

// readsOnlyBytes reports whether loop is an innermost one on bytes, of which even a few fill a vector.
func readsOnlyBytes(loop *ir.Op) (reads bool) {
	for op := range loop.Nested() {
		if op.IsLoop() || op.Code == ir.Store || op.Code == ir.Load && op.AccessType().Size() > 1 && op.AccessType() != ir.Ptr && !op.Has(ir.Length) {
			return false
		}
		reads = reads || op.Code == ir.Load
	}
	return reads
}

// convert takes one step: it replaces the loop, or moves some of its variables
// to a loop of their own. If it cannot, it emits nothing and says why.
func (r *recognizer) convert(b *ir.Builder, l *loop, chains []*chain) (results state, obstacle string) {
	if constant := filter(chains, func(c *chain) bool { return c.step == step{} }); constant != nil {
		return l.withoutConstants(b, slotsOf(constant)), ""
	}
	scans := filter(chains, func(c *chain) bool { return c.read })
	for _, c := range chains {
		if obstacle = l.obstacle(c, scans != nil); obstacle != "" {
			return nil, obstacle
		}
	}
	if scans != nil {
		return r.split(b, l, chains)
	}
	checks := l.guarded(chains, func(*ir.Op) bool { return true })
	if obstacle = l.unpredictable(checks); obstacle != "" {
		return nil, obstacle
	}
	return r.serialIf(b, l.mayFail(b, checks), l, func() state { return r.reduce(b, l, chains) }), ""
}

// serialIf emits a choice between l as it stands and what otherwise emits.
func (r *recognizer) serialIf(b *ir.Builder, cond *ir.Value, l *loop, otherwise func() state) state {
	return b.Rarely(cond, func() state { return r.serialCopy(b, l.Op) }, otherwise)
}

// serialCopy emits a copy of a loop that will run in source order.
func (r *recognizer) serialCopy(b *ir.Builder, op *ir.Op) state {
	copied := ir.NewCloner(b).Op(op)
	copied.Flags &^= ir.Parallel
	r.settled[copied] = true
	return copied.Results
}

// remark says a thing once, however often the loop has been copied.
func (r *recognizer) remark(l *loop, text string) {
	if remark := (ir.Remark{Pos: l.Pos, Text: text}); !r.remarked[remark] {
		r.remarked[remark] = true
		l.f.Remarks = append(l.f.Remarks, remark)
	}
}

// filter returns the elements that match, or nil.
func filter[T any](list []T, matches func(T) bool) []T {
	var kept []T
	for _, x := range list {
		if matches(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !holds(x) })
}
