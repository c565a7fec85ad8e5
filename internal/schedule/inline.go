package schedule

// This file does away with a temporary. Each read computes its cell again:
//
//	for i { t[i] = f(i) }; for j { t[j-1] + t[j] }  =>  for j { f(j-1) + f(j) }
//
// What f reads must not change in between. A cell that the producer may not
// have reached is zero, as make left it.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// A recipe is how to compute what one read gets.
type recipe struct {
	read   cell
	value  *ir.Value
	steps  []*ir.Op    // of the producer, in order
	doubts []poly.Poly // unless all are at least zero, the value is zero
}

func (s *scheduler) inline(o operands) error {
	t, err := s.temporaryOf(o.store)
	if err != nil {
		return err
	}
	recipes, err := t.recipes()
	if err != nil {
		return err
	}
	total := 0
	for _, r := range recipes {
		total += (&ir.Block{Ops: r.steps}).Size()
	}
	if total > maxUnrolled {
		return fmt.Errorf("%d copies of %s would be over %d operations", len(recipes), t.name(), maxUnrolled)
	}
	t.Commit()
	for _, r := range recipes {
		s.replace(r.read.op, func(b *ir.Builder) []*ir.Value { return t.cook(b, r) })
	}
	for _, c := range t.own {
		c.op.Remove()
	}
	t.alloc.Remove()
	dropUnused(t.nest)
	return nil
}

func (t *temporary) recipes() ([]recipe, error) {
	if !t.ownsCells() {
		return nil, fmt.Errorf("the iterations that write %s do not each have one cell; try compute_at", t.name())
	}
	if slices.ContainsFunc(t.own, func(c cell) bool { return c.op.Code == ir.Load }) {
		return nil, fmt.Errorf("the loop that writes %s also reads it; try compute_at", t.name())
	}
	var recipes []recipe
	stepsTo := map[*ir.Op][]*ir.Op{}
	for _, read := range t.reads {
		store, err := t.storeFor(read)
		if err != nil {
			return nil, err
		}
		r := recipe{read: read, value: store.Stored(), steps: stepsTo[store]}
		if r.steps == nil {
			if r.steps, err = t.stepsTo(r.value); err != nil {
				return nil, err
			}
		}
		if r.doubts, err = t.doubts(read); err != nil {
			return nil, err
		}
		recipes, stepsTo[store] = append(recipes, r), r.steps
	}
	return recipes, t.checkFresh()
}

// storeFor returns the one store that gives read its bytes, in every iteration.
func (t *temporary) storeFor(read cell) (*ir.Op, error) {
	var found []cell
	bytes := len(t.loops())
	for _, c := range t.own {
		apart, constant := c.at[bytes].Sub(read.at[bytes]).Int()
		if c.op.IsWrite() && (!constant || -int64(c.op.AccessType().Size()) < apart && apart < int64(read.op.AccessType().Size())) {
			found = append(found, c)
		}
	}
	if len(found) != 1 || !found[0].at[bytes].Equal(read.at[bytes]) || found[0].op.AccessType() != read.op.AccessType() {
		return nil, fmt.Errorf("%s at line %d does not come from one store; try compute_at", read.op.Name, read.op.Pos.Line)
	}
	store := found[0].op
	for op := store; op != t.nest; op = op.Parent() {
		if !t.isDimension(op.Parent()) {
			return nil, fmt.Errorf("%s at line %d is stored under a condition, or many times; try compute_at", store.Name, store.Pos.Line)
		}
	}
	return store, nil
}

func (t *temporary) isDimension(loop *ir.Op) bool {
	return slices.ContainsFunc(t.loops(), func(d dimension) bool { return d.loop == loop })
}

// stepsTo returns the operations of the nest that compute v from the counters.
func (t *temporary) stepsTo(v *ir.Value) ([]*ir.Op, error) {
	needed := map[*ir.Op]bool{}
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		switch v := work[0]; {
		case !t.nest.Defines(v) || needed[v.Def]:
		case v.Def != nil:
			needed[v.Def], work = true, append(work, v.Def.Inputs()...)
		case !t.isDimension(v.Block().Parent) || v != v.Block().Parent.Index():
			return nil, fmt.Errorf("each iteration of %s hands a value to the next", v.Block().Parent.Name)
		}
	}
	steps := t.nest.Find(func(op *ir.Op) bool { return needed[op] })
	for op := range (&ir.Block{Ops: steps}).All() {
		if op.Code.OwnEffects()&(ir.Writes|ir.Allocates) != 0 {
			return nil, fmt.Errorf("computing %s also changes memory, at line %d; try compute_at", t.name(), op.Pos.Line)
		}
		if op.Code == ir.Load {
			if err := t.checkInput(op); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// cook emits a recipe.
func (t *temporary) cook(b *ir.Builder, r recipe) []*ir.Value {
	compute := func() []*ir.Value {
		copies, first := ir.NewCloner(b), len(b.Block.Ops)
		for k, d := range t.loops() {
			copies.Bind([]*ir.Value{d.loop.Index()}, t.counter(k, r.read.at[k]).Emit(b))
		}
		for _, op := range r.steps {
			copies.Op(op)
		}
		for op := range (&ir.Block{Ops: b.Block.Ops[first:]}).All() {
			if op.Code.IsCounted() {
				rename(op, op.Name, loopsAround(op))
			}
		}
		return []*ir.Value{copies.Value(r.value)}
	}
	if r.doubts == nil {
		return compute()
	}
	return b.If(allHold(b, r.doubts), compute, func() []*ir.Value { return []*ir.Value{b.Func.Zero(r.value.Type)} })
}

// dropUnused drops what nest computes in vain, and nest itself if that is all it does.
func dropUnused(nest *ir.Op) {
	if len(nest.Results) == 0 && nest.Effects()&^(ir.Reads|ir.Spins) == 0 {
		nest.Remove()
		return
	}
	for _, loop := range slices.Backward(append([]*ir.Op{nest}, loopsIn(nest)...)) {
		prune(loop.Body())
	}
}
