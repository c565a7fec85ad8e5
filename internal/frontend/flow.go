package frontend

// This file builds SSA for structured control flow. Every assignment is logged
// on a trail. An edge into a join takes a snapshot of the cells that changed
// since the join was opened; closing the join undoes the trail and gives the
// operation a result for each cell on which its edges do not agree.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A change pairs a cell with an atom: on the trail its old one, in an edge its new one.
type change struct {
	cell *cell
	atom atom
}

func (l *lowering) set(c *cell, a atom) {
	l.trail = append(l.trail, change{c, c.atom})
	c.hold(a)
}

// A moment is a point in the lowering that it can go back to.
type moment struct{ trail, clock, values int }

func (l *lowering) now() moment { return moment{len(l.trail), l.tick(), l.Func.NumValues()} }

func (l *lowering) undo(m moment) {
	for _, old := range slices.Backward(l.trail[m.trail:]) {
		old.cell.atom = old.atom
	}
	l.trail = l.trail[:m.trail]
}

// assignedSince lists the cells that are older than m and have been assigned
// since, each with the atom that it had then.
func (l *lowering) assignedSince(m moment) []change {
	var changes []change
	seen := map[*cell]bool{}
	for _, old := range l.trail[m.trail:] {
		if old.cell.born < m.clock && !seen[old.cell] {
			changes, seen[old.cell] = append(changes, old), true
		}
	}
	return changes
}

// predates reports whether a is still valid after a region that began at m.
func (l *lowering) predates(a atom, m moment) bool {
	switch a := a.(type) {
	case *ir.Value:
		return a.IsConst() || a.ID < m.values || a.Block() == l.prologue.Block
	case *place:
		return a.owner.born < m.clock
	case *boxed:
		return a.born < m.clock
	case *pick:
		return l.predates(a.number, m) && l.outlives(a, m)
	}
	return l.outlives(a, m)
}

// A join is the end of an If, Scope or Loop.
type join struct {
	moment
	op       *ir.Op
	edges    []edge
	deadEnds []*ir.Op // Yields that are never reached, but need the right types
}

type edge struct {
	end     *ir.Op
	changes []change
}

func (l *lowering) openJoin(code ir.Code) *join {
	if len(l.open) >= maxOpen {
		l.refuse("branches, loops and calls nest more than %d deep here; use early returns, or a table", maxOpen)
	}
	j := &join{moment: l.now(), op: &ir.Op{Code: code, Pos: l.Pos}}
	l.open = append(l.open, j)
	return j
}

// stopped reports whether control cannot reach the end of the current block.
func (l *lowering) stopped() bool {
	if len(l.Block.Ops) == 0 {
		return false
	}
	last := l.Block.Terminator()
	return l.Ended() || alwaysFails(last) || l.diverging[last]
}

func alwaysFails(op *ir.Op) bool { return op.Code == ir.Check && op.Args[0].IsInt(0) }

// leave ends the block with a jump to j.
func (l *lowering) leave(j *join) {
	if !l.stopped() {
		l.Break(j.op)
		l.addEdge(j)
	}
}

// fallInto ends a region of j's operation.
func (l *lowering) fallInto(j *join) {
	if l.Ended() {
		return
	}
	stopped := l.stopped()
	if l.Yield(); stopped {
		j.deadEnds = append(j.deadEnds, l.Block.Terminator())
	} else {
		l.addEdge(j)
	}
}

func (l *lowering) addEdge(j *join) {
	changes := l.assignedSince(j.moment)
	for i, c := range changes {
		changes[i].atom = c.cell.atom
	}
	l.spend(len(changes)/8 + (len(l.trail)-j.trail)/128)
	j.edges = append(j.edges, edge{l.Block.Terminator(), changes})
}

// drop closes a join that needs no operation.
func (l *lowering) drop(j *join) { l.open = l.open[:slices.Index(l.open, j)] }

// close emits j's operation, whose regions are complete.
func (l *lowering) close(j *join) {
	l.drop(j)
	l.undo(j.moment)
	l.Block.Append(j.op)
	l.diverging[j.op] = len(j.edges) == 0
	var cells []*cell
	incoming := map[*cell][]atom{}
	for i, e := range j.edges {
		for _, c := range e.changes {
			if incoming[c.cell] == nil {
				cells, incoming[c.cell] = append(cells, c.cell), slices.Repeat([]atom{c.cell.atom}, len(j.edges))
			}
			incoming[c.cell][i] = c.atom
		}
	}
	for _, c := range cells {
		l.set(c, l.merge(j, incoming[c]))
	}
}

// merge returns what a cell holds after j, given what it holds on each edge.
func (l *lowering) merge(j *join, incoming []atom) atom {
	if len(slices.Compact(slices.Clone(incoming))) == 1 && l.predates(incoming[0], j.moment) {
		return incoming[0]
	}
	if slices.ContainsFunc(incoming, func(a atom) bool { return !l.outlives(a, j.moment) }) {
		return unknown{}
	}
	return l.oneOf(incoming, func(values []*ir.Value) *ir.Value { return l.addJoinResult(j, values) })
}

// oneOf returns an atom that is one of the given ones, given how to choose among their run-time forms.
func (l *lowering) oneOf(atoms []atom, choose func([]*ir.Value) *ir.Value) atom {
	values := make([]*ir.Value, len(atoms))
	for i, a := range atoms {
		if values[i] = l.materialize(a); values[i] == nil {
			return l.pickAmong(atoms, choose)
		}
	}
	return choose(values)
}

// addJoinResult gives j's operation a result, which is one of values on each edge.
func (l *lowering) addJoinResult(j *join, values []*ir.Value) *ir.Value {
	for i, e := range j.edges {
		e.end.Args = append(e.end.Args, values[i])
	}
	for _, end := range j.deadEnds {
		end.Args = append(end.Args, l.Func.Zero(values[0].Type))
	}
	return l.Func.AddResult(j.op, values[0].Type)
}

// inBlock runs fill at the end of another block.
func (l *lowering) inBlock(block *ir.Block, fill func()) {
	outer := l.Block
	l.Block = block
	fill()
	l.Block = outer
}

// branch lowers an if statement. If the first arm never ends normally, the
// second follows the If, so that early exits do not nest the code after them.
func (l *lowering) branch(cond *ir.Value, then, otherwise func()) {
	l.branchWith(0, cond, then, otherwise)
}

func (l *lowering) branchWith(flags ir.Flags, cond *ir.Value, then, otherwise func()) {
	switch {
	case cond.IsInt(1):
		then()
		return
	case cond.IsInt(0):
		otherwise()
		return
	}
	j := l.openJoin(ir.If)
	j.op.Args, j.op.Flags = []*ir.Value{cond}, flags
	l.arm(j, then)
	if len(j.edges) > 0 {
		l.arm(j, otherwise)
		l.close(j)
		return
	}
	if l.emitAsCheck(cond, j.op.Body()) {
		l.drop(j)
	} else {
		l.arm(j, nothing)
		l.close(j)
	}
	otherwise()
}

func nothing() {}

// maxChain is the most alternatives that nest, each in the else of the one before.
const maxChain = 32

// chain has lower emit n alternatives, and call end after the body of each. In a
// long chain that is a jump, so that they follow one another: the time of many
// passes grows with the square of the depth.
func (l *lowering) chain(n int, lower func(end func())) {
	if n <= maxChain {
		lower(nothing)
		return
	}
	l.scope(func(exit *join) { lower(l.leaving(exit)) })
}

func (l *lowering) arm(j *join, fill func()) {
	block := l.Func.NewBlock()
	j.op.AddRegion(block)
	l.inBlock(block, func() {
		fill()
		l.fallInto(j)
	})
	l.undo(j.moment)
}

// emitAsCheck turns an arm that does nothing but panic into a Check.
func (l *lowering) emitAsCheck(cond *ir.Value, arm *ir.Block) bool {
	ops := arm.Work()
	last := slices.IndexFunc(ops, func(op *ir.Op) bool { return !op.IsPure() })
	if last < 0 || !alwaysFails(ops[last]) {
		return false
	}
	ops[last].Args[0] = l.Not(cond)
	l.Block.Append(ops[:last+1]...)
	return true
}

// scope runs fill, and wraps what it emits in a Scope if anything leaves it.
func (l *lowering) scope(fill func(*join)) {
	j := l.openJoin(ir.Scope)
	start := len(l.Block.Ops)
	fill(j)
	l.closeScope(j, start)
}

// closeScope makes j a Scope around the current block's operations from start on.
func (l *lowering) closeScope(j *join, start int) {
	if n := len(j.edges); n > 0 && l.Ended() && j.edges[n-1].end == l.Block.Terminator() {
		j.edges, l.Block.Ops = j.edges[:n-1], l.Block.Ops[:len(l.Block.Ops)-1] // a jump to the very next place
	}
	if len(j.edges) == 0 {
		l.drop(j)
		return
	}
	body := l.Func.NewBlock()
	body.Append(l.Block.Ops[start:]...)
	l.Block.Ops = l.Block.Ops[:start]
	j.op.Code = ir.Scope
	j.op.AddRegion(body)
	l.inBlock(body, func() { l.fallInto(j) })
	l.close(j)
}
