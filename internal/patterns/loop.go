package patterns

// This file finds what, within one iteration, depends on which of the loop's
// variables: through arguments, or because a branch on one decides what runs.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A loop is a For with what is known of its variables, the values that it
// carries. A variable is named by its slot, its place among them.
type loop struct {
	*ir.Op
	f *ir.Func

	// A join is a parameter or result within the loop that control flow fills in.
	edges map[*ir.Value][]edge
	exits map[*ir.Op][]*ir.Op // the Breaks out of each Scope and Loop

	uses     map[*ir.Value]set // the variables that a value depends on
	steering map[*ir.Op]set    // those that decide the path through an operation's regions
	guarding map[*ir.Op]set    // those that decide whether an operation runs, if it can fault or spin

	observed  set // by writes, checks and panics
	guards    set // all that are in guarding
	addresses set // that decide where memory is accessed

	order   map[*ir.Op]int // in the text
	epoch   map[*ir.Op]int // two Loads have the same if no write can come between them
	writes  []*ir.Op
	polys   poly.Cache
	changed bool
}

// An edge brings a value to a join.
type edge struct {
	op   *ir.Op // a Yield or Break, or the operation that is entered
	from *ir.Value
}

func analyze(f *ir.Func, op *ir.Op) *loop {
	l := &loop{
		Op: op, f: f, edges: map[*ir.Value][]edge{}, exits: map[*ir.Op][]*ir.Op{},
		uses: map[*ir.Value]set{}, steering: map[*ir.Op]set{}, guarding: map[*ir.Op]set{},
		order: map[*ir.Op]int{}, epoch: map[*ir.Op]int{}, polys: poly.Cache{},
	}
	l.index()
	for slot, param := range l.params() {
		l.uses[param] = setOf(slot)
	}
	for l.changed = true; l.changed; {
		l.changed = false
		l.propagate(op.Body())
	}
	return l
}

func (l *loop) initial() []*ir.Value { return l.Args[2:] }
func (l *loop) params() []*ir.Value  { return l.Body().Params[1:] }
func (l *loop) yields() []*ir.Value  { return l.Body().Terminator().Args }

func (l *loop) index() {
	epoch := 0
	for op := range l.Nested() {
		l.order[op] = len(l.order)
		if op != l.Body().Terminator() {
			op.Flows(func(to, from *ir.Value) { l.edges[to] = append(l.edges[to], edge{op, from}) })
		}
		switch {
		case op.Code == ir.Break:
			l.exits[op.Target] = append(l.exits[op.Target], op)
		case op.Code == ir.Load:
			l.epoch[op] = epoch
		case op.Code.OwnEffects()&ir.Writes != 0:
			l.writes = append(l.writes, op)
			epoch++
		case op.IsLoop() && op.Effects()&ir.Writes != 0:
			epoch++
		}
	}
}

func (l *loop) usedBy(values ...*ir.Value) (s set) {
	for _, v := range values {
		s = s.union(l.uses[v])
	}
	return s
}

// widen adds to a table. Only what flows round an inner loop needs another pass.
func widen[K comparable](table map[K]set, key K, s set) (changed bool) {
	if changed = !table[key].covers(s); changed {
		table[key] = table[key].union(s)
	}
	return changed
}

func (l *loop) propagate(b *ir.Block) {
	for _, op := range b.Ops {
		switch {
		case op.Regions != nil:
			l.propagateRegions(op)
		case op.Code == ir.Break:
			l.propagateExit(op)
		default:
			for _, v := range op.Results {
				widen(l.uses, v, l.usedBy(op.Args...))
			}
		}
		if op.Code.OwnEffects()&^ir.Jumps != 0 {
			l.noteEffect(op)
		}
	}
}

func (l *loop) propagateRegions(op *ir.Op) {
	switch {
	case op.Code == ir.Scope:
		delete(l.steering, op) // its Breaks steer only what comes after them
	case op.Code == ir.If:
		widen(l.steering, op, l.uses[op.Args[0]])
	case op.Code == ir.For:
		widen(l.steering, op, l.usedBy(op.Args[:2]...))
	case op.Code != ir.Loop: // a Reduce or Scan mixes all that it reads
		all := l.usedBy(op.Args...).union(l.usedBy(op.Captures()...))
		widen(l.steering, op, all)
		for _, v := range slices.Concat(op.Results, op.Body().Params) {
			widen(l.uses, v, all)
		}
	}
	for _, region := range op.Regions {
		l.merge(region.Params)
		l.propagate(region)
		l.changed = l.merge(region.Params) || l.changed
	}
	l.merge(op.Results)
	for _, v := range op.Results {
		widen(l.uses, v, l.steerers(v))
	}
}

func (l *loop) merge(joins []*ir.Value) (changed bool) {
	for _, v := range joins {
		for _, e := range l.edges[v] {
			changed = widen(l.uses, v, l.uses[e.from]) || changed
		}
	}
	return changed
}

// propagateExit lets whatever leads to a Break steer what the Break cuts short.
func (l *loop) propagateExit(exit *ir.Op) {
	var s set
	for outer := exit.Parent(); outer != l.Op; outer = outer.Parent() {
		s = s.union(l.steering[outer])
		if outer.IsLoop() {
			l.changed = widen(l.steering, outer, s) || l.changed
		}
		if outer == exit.Target {
			widen(l.steering, outer, s)
			return
		}
	}
}

// steerers returns the variables that decide which edge reaches v.
func (l *loop) steerers(v *ir.Value) set {
	if v.Def == nil || l.soleSource(v) != nil {
		return nil
	}
	return l.steering[v.Def]
}

// soleSource returns the value that every edge brings to the result of an If or Scope.
func (l *loop) soleSource(v *ir.Value) *ir.Value {
	edges := l.edges[v]
	if edges == nil || !v.Is(ir.If) && !v.Is(ir.Scope) {
		return nil
	}
	from := edges[0].from
	if slices.ContainsFunc(edges, func(e edge) bool { return e.from != from }) ||
		v.Def.Defines(from) && from.Block().Parent != v.Def {
		return nil
	}
	return from
}

func (l *loop) noteEffect(op *ir.Op) {
	var control set
	for outer := op.Parent(); outer != l.Op; outer = outer.Parent() {
		control = control.union(l.steering[outer])
	}
	if op.Code != ir.Loop {
		l.observed = l.observed.union(l.usedBy(op.Args...))
	}
	if op.IsAccess() {
		l.addresses = l.addresses.union(l.usedBy(op.Args[:2]...))
	}
	switch effects := op.Code.OwnEffects(); {
	case control == nil:
	case effects&ir.Writes != 0, op.IsPanic():
		l.observed = l.observed.union(control)
	case effects&(ir.Faults|ir.Spins) != 0 && !l.alwaysPasses(op):
		l.guarding[op], l.guards = control, l.guards.union(control)
	}
}

// alwaysPasses knows the check in "for i := range x { x[i] }", and one that
// repeats a check before the enclosing branch, as in "if x[i] > m { m = x[i] }".
func (l *loop) alwaysPasses(check *ir.Op) bool {
	if check.Code != ir.Bounds {
		return false
	}
	if i := check.Args[0]; i.IsIndex() {
		bounds := i.Block().Parent.Args
		if lo, ok := bounds[0].Int(); ok && lo >= 0 && l.sameValue(bounds[1], check.Args[1]) {
			return true
		}
	}
	const reach = 32 // keeps the search linear
	branch := check.Parent()
	if branch == l.Op {
		return false
	}
	at, _ := slices.BinarySearchFunc(branch.Block.Ops, branch, func(x, y *ir.Op) int { return l.order[x] - l.order[y] })
	return slices.ContainsFunc(branch.Block.Ops[max(0, at-reach):at], func(op *ir.Op) bool {
		return op.Code == ir.Bounds && slices.EqualFunc(op.Args, check.Args, l.sameValue)
	})
}

// isUnreachable reports whether op follows a Loop that is left only by a return or the like.
func (l *loop) isUnreachable(op *ir.Op) bool {
	ops := op.Block.Ops
	return op.Code == ir.Yield && len(ops) > 1 && ops[len(ops)-2].Code == ir.Loop && l.exits[ops[len(ops)-2]] == nil
}

// dominators lists in order the operations that an iteration has finished when it reaches op.
func (l *loop) dominators(op *ir.Op) (earlier []*ir.Op) {
	for ; op != l.Op; op = op.Parent() {
		earlier = slices.Concat(op.Block.Ops[:op.Position()], earlier)
	}
	return earlier
}
