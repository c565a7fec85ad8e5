package patterns

// This file follows a variable back from what the body yields to what it
// received. The values on the way are the variable's versions. Each is a join
// of versions, or one step from a version by an operand that does not depend on
// the variable. If all the steps are of one kind, the variable is a reduction.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A kind is a way to update a variable.
type kind int

const (
	arithmetic  kind = iota + 1 // s = s ⊕ x
	selection                   // if x > m { m, payload = x, y }
	assignment                  // last = x
	associative                 // s = f(s, x), where the user vouches for f
)

// A step is a kind with its particulars. The zero step changes nothing.
type step struct {
	kind kind
	code ir.Code // arithmetic: the operation; selection: Min or Max
	name string  // arithmetic: the function, if code is Math

	lastWins bool // selection: a tie is taken
	takesNaN bool // selection: so is x if it or m is NaN
	side     int  // associative: 0 if the variable is the left operand, 1 if the right
}

// A state is one version of each variable in a chain.
type state = []*ir.Value

// A chain is some variables that change together, with their versions.
type chain struct {
	*loop
	slots     []int // a selection's key comes first
	variables set

	step   step
	broken bool // the variables fit no pattern
	read   bool // something else sees the running value, so it is a scan
	inputs set  // the other variables that these depend on

	versions map[*ir.Value]state // by their first member
	joins    []*ir.Value         // the first members of those that are joins
	calls    []*ir.Op            // the associative Scopes
	offers   []offer
	assigns  []*ir.Value // the keys of the offers that no comparison leads to
	selects  bool        // the variables decide a branch of their own update
	blends   bool        // a Select is among the steps, which a shadow cannot follow
	blind    bool        // ask only which values arrive, not what decides that
}

// An offer is an edge whose values replace the current state.
type offer struct {
	edge            *ir.Op
	values, current state
}

// chains groups the loop's variables.
func (l *loop) chains() []*chain {
	owners := make([]*chain, len(l.Results))
	for slot := range owners {
		owners[slot] = l.trace([]int{slot}, step{})
	}
	for slot, c := range owners {
		if c.selects && !c.broken && len(c.slots) == 1 {
			l.adoptPayloads(owners, slot)
		}
	}
	for op := range l.Nested() {
		if op.Has(ir.Associative) {
			l.adoptOperand(owners, op)
		}
	}
	var chains []*chain
	var inputs set
	for slot, c := range owners {
		if c.slots[0] == slot {
			chains, inputs = append(chains, c), inputs.union(c.inputs)
		}
	}
	for _, c := range chains {
		c.read = c.variables.meets(l.observed.union(inputs)) || !c.selects && c.variables.meets(l.guards)
	}
	return chains
}

// adoptPayloads adds to a key the variables that are assigned exactly when it is.
func (l *loop) adoptPayloads(owners []*chain, key int) {
	slots := []int{key}
	for slot, c := range owners {
		if c.step.kind == assignment && c.inputs.has(key) && !l.trace([]int{key, slot}, step{}).broken {
			slots = append(slots, slot)
		}
	}
	if len(slots) > 1 {
		adopt(owners, l.trace(slots, step{}))
	}
}

// adoptOperand groups the variables that are an operand of call. If they are
// reductions each, they stay apart: then their steps commute, which is faster.
func (l *loop) adoptOperand(owners []*chain, call *ir.Op) {
	for side := range 2 {
		slots := l.roots(operand(call, side))
		variables := setOf(slots...)
		if slices.ContainsFunc(slots, func(slot int) bool {
			c := owners[slot]
			return c.broken || c.step.takesNaN || c.inputs.meets(variables)
		}) {
			adopt(owners, l.trace(slots, step{kind: associative, side: side}))
		}
	}
}

// adopt gives c its variables, unless that would split another chain.
func adopt(owners []*chain, c *chain) {
	if c.broken || !all(c.slots, func(slot int) bool { return c.variables.covers(owners[slot].variables) }) {
		return
	}
	for _, slot := range c.slots {
		owners[slot] = c
	}
}

func operand(call *ir.Op, side int) state {
	if n := len(call.Results); len(call.Args) == 2*n {
		return call.Args[side*n : (side+1)*n]
	}
	return nil
}

// roots returns the distinct variables that reach s unchanged, or nil.
func (l *loop) roots(s state) (slots []int) {
	for _, v := range s {
		for l.edges[v] != nil {
			v = l.edges[v][0].from
		}
		slot := slices.Index(l.params(), v)
		if slot < 0 || slices.Contains(slots, slot) {
			return nil
		}
		slots = append(slots, slot)
	}
	return slots
}

func (l *loop) newChain(slots []int) *chain {
	params, variables := ir.Pick(l.params(), slots), setOf(slots...)
	return &chain{
		loop: l, slots: slots, variables: variables,
		inputs:   l.usedBy(ir.Pick(l.yields(), slots)...).minus(variables),
		versions: map[*ir.Value]state{params[0]: params},
	}
}

// trace finds the chain of some variables, whose step is given unless zero.
func (l *loop) trace(slots []int, s step) *chain {
	c := l.newChain(slots)
	c.step = s
	if len(slots) == 1 && c.keyType() == ir.Bool && s.kind == 0 && c.traceLogic() {
		return c
	}
	c.broken = !c.traceYields()
	return c
}

// traceYields reports whether the chain fits a pattern.
func (c *chain) traceYields() bool {
	if !c.arrive(c.Body().Terminator(), ir.Pick(c.yields(), c.slots)) || c.blends && c.step.kind != arithmetic {
		return false
	}
	// Folding makes "p = 0" of "p *= 0", so that is still a step of a product.
	return c.assigns == nil || c.step.kind == arithmetic && all(c.assigns, c.step.isAbsorbedBy) || c.claim(step{kind: assignment})
}

// isAbsorbedBy reports whether v is an integer constant that the step never changes.
func (s step) isAbsorbedBy(v *ir.Value) bool {
	least, greatest := v.Type.Limits()
	return v.IsConst() && v.Type.IsInt() &&
		all([]uint64{least, greatest}, func(x uint64) bool { return ir.Eval(s.code, v.Type, v.Type, v.Bits, x, 0) == v.Bits })
}

// touches reports whether any of the values depends on the chain's variables.
func (c *chain) touches(values ...*ir.Value) bool { return c.usedBy(values...).meets(c.variables) }

// claim reports whether s agrees with the steps so far.
func (c *chain) claim(s step) bool {
	if c.step == (step{}) {
		c.step = s
	}
	return c.step == s
}

// arrive accepts what an edge brings, if the chain has no say in taking it.
func (c *chain) arrive(op *ir.Op, s state) bool {
	if c.touches(s...) {
		return c.follow(s)
	}
	if c.isUnreachable(op) {
		return true
	}
	c.offers, c.assigns = append(c.offers, offer{edge: op, values: s}), append(c.assigns, s[0])
	return true
}

// follow reports whether s is a version.
func (c *chain) follow(s state) bool {
	lead := s[0]
	if known, ok := c.versions[lead]; ok {
		return slices.Equal(known, s)
	}
	c.versions[lead] = s
	switch {
	case c.step.kind == associative && lead.Is(ir.Scope) && lead.Def.Has(ir.Associative):
		return c.followCall(lead.Def, s)
	case c.edges[lead] != nil:
		return c.followJoin(s)
	}
	return len(s) == 1 && lead.Def != nil && c.followArithmetic(lead.Def)
}

func (c *chain) followCall(call *ir.Op, s state) bool {
	c.calls, c.selects = append(c.calls, call), true
	own := operand(call, c.step.side)
	return own != nil && slices.Equal(s, call.Results) && !c.touches(operand(call, 1-c.step.side)...) &&
		c.sameFunction(c.calls[0], call) && c.follow(own)
}

func (c *chain) followJoin(s state) bool {
	arrivals, steered := c.enterJoin(s)
	if steered && !c.blind {
		return c.followSelection(s[0].Def, arrivals)
	}
	return arrivals != nil && all(c.edges[s[0]], func(e edge) bool { return c.arrive(e.op, arrivals[e.op]) })
}

// enterJoin returns the state that each edge brings to s, or nil unless all of
// s is filled in at once. Steered is whether the chain has a say in the edge.
func (c *chain) enterJoin(s state) (arrivals map[*ir.Op]state, steered bool) {
	lead := s[0]
	c.joins, arrivals = append(c.joins, lead), map[*ir.Op]state{}
	for _, v := range s {
		if c.edges[v] == nil || v.Def != lead.Def || v.Block() != lead.Block() {
			return nil, false
		}
		for _, e := range c.edges[v] {
			arrivals[e.op] = append(arrivals[e.op], e.from)
		}
		steered = steered || c.steerers(v).meets(c.variables)
	}
	return arrivals, steered
}

func (c *chain) followArithmetic(op *ir.Op) bool {
	if op.Code == ir.Select {
		c.blends = true
		return !c.touches(op.Args[0]) && c.follow(op.Args[1:2]) && c.follow(op.Args[2:])
	}
	at := slices.IndexFunc(op.Args, func(v *ir.Value) bool { return c.touches(v) })
	if at < 0 || c.touches(op.Args[at+1:]...) {
		return false
	}
	s, ok := arithmeticStep(op, at)
	return ok && c.claim(s) && c.follow(op.Args[at:at+1])
}

// arithmeticStep returns the step that op makes from its argument at.
func arithmeticStep(op *ir.Op, at int) (s step, ok bool) {
	s = step{kind: arithmetic, code: op.Code}
	switch op.Code {
	case ir.Add, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor:
		ok = true
	case ir.Sub:
		s.code, ok = ir.Add, at == 0
	case ir.FMA:
		s.code, ok = ir.Add, at == 2
	case ir.Neg:
		s.code, ok = ir.Mul, true
	case ir.Shl:
		s.code, ok = ir.Mul, at == 0
	case ir.Not:
		s.code, ok = ir.Xor, true
	case ir.Eq, ir.Ne:
		s.code, ok = ir.Xor, op.Args[at].Type == ir.Bool
	case ir.Math:
		s.name, ok = op.Name, op.Name == "Max" || op.Name == "Min"
	}
	return s, ok
}

// keyType is the type of the chain's first variable.
func (c *chain) keyType() ir.Type { return c.Results[c.slots[0]].Type }

// rounds reports whether the grouping of the steps may change the result.
func (c *chain) rounds() bool {
	return c.step.kind == associative ||
		c.step.kind == arithmetic && c.keyType().IsFloat() && (c.step.code == ir.Add || c.step.code == ir.Mul)
}

func slotsOf(chains []*chain) (slots []int) {
	for _, c := range chains {
		slots = append(slots, c.slots...)
	}
	slices.Sort(slots)
	return slots
}
