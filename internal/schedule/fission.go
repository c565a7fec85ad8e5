package schedule

// This file cuts a loop in two:
//
//	for i { A; B }  =>  for i { A }; for i { B }
//
// It is forbidden if A depends on what B did in an earlier iteration. What B
// uses of A's values is computed again, or read back from where A stored it, or
// else kept in an array.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
)

// fission gives the part of loop's body that holds op, a store or an inner loop,
// a loop of its own, which is loop. The rest goes to new loops before and after it.
func (s *scheduler) fission(loop, op *ir.Op) error {
	if err := s.renumberable(loop); err != nil {
		return err
	}
	if !loop.Encloses(op.Block) {
		return fmt.Errorf("loop %s does not hold what is to be set apart", loop.Name)
	}
	for op.Block != loop.Body() {
		op = op.Parent()
	}
	// Loops that only compute stay with the store that they serve.
	acts := func(other *ir.Op) bool {
		return other.Effects()&ir.Writes != 0 || op.Code.IsLoop() && other.Code.IsLoop()
	}
	if len(loop.Results) > 0 {
		return s.cut(loop, op.Position()+1, false, "") // loop keeps what it carries
	}
	start := op.Position()
	for start > 0 && !acts(loop.Body().Ops[start-1]) {
		start--
	}
	if start > 0 && op.Code.IsLoop() {
		start = op.Position() // what leads up to it may then run in vectors
	}
	if start > 0 {
		if err := s.cut(loop, start, false, ""); err != nil {
			return err
		}
	}
	if end := op.Position() + 1; slices.ContainsFunc(loop.Body().Ops[end:], acts) {
		return s.cut(loop, end, true, "")
	}
	return nil
}

// cut splits loop's body before the operation at index at. Loop keeps the first
// part or the second; the other goes to a new loop. Arrays between them form the given
// stage, or else one that is named after the store that they serve.
func (s *scheduler) cut(loop *ir.Op, at int, keepFirst bool, stage string) error {
	scope, ops := s.deps.Within(loop), loop.Body().Ops
	first, second := ops[:at:at], ops[at:len(ops)-1]
	handed := crossing(loop, first, ops[at:])
	if err := cuttable(scope, loop, first, second, handed); err != nil {
		return err
	}
	scope.Commit()

	var saves, restores ir.Block
	values := s.handOver(scope, loop, first, handed, stage, &saves, &restores)
	substitute(ops[at:], handed, values)
	first, second = slices.Concat(first, saves.Ops), slices.Concat(restores.Ops, second)
	place, kept, moved := s.f.Before, second, first
	if keepFirst {
		place, kept, moved = s.f.After, first, second
	}
	var other *ir.Op
	place(loop, func(b *ir.Builder) {
		other = likeLoop(b.Each(loop.Args[0], loop.Args[1], func(*ir.Value) {}), loop)
	})
	substitute(moved, loop.Body().Params[:1], other.Body().Params)
	refill(loop, kept)
	refill(other, moved)
	if !loop.Has(ir.Independent) {
		s.reconsider(loop)
		s.reconsider(other)
	}
	return nil
}

func cuttable(scope *depend.Scope, loop *ir.Op, first, second []*ir.Op, handed []*ir.Value) error {
	if err := runsThrough(loop); err != nil {
		return err
	}
	// What must run in the first half cannot see what the loop carries.
	needed := &ir.Op{Code: ir.Yield}
	for _, v := range handed {
		if recomputable(scope, loop, v) {
			continue
		}
		if needed.Args = append(needed.Args, v); v.Type == ir.Ptr {
			return fmt.Errorf("both halves of loop %s would use the slice from line %d", loop.Name, v.Def.Pos.Line)
		}
	}
	live := &ir.Block{Ops: append(first, needed)}
	prune(live)
	for op := range live.All() {
		if slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return slices.Contains(loop.Body().Params[1:], v) }) {
			return reorderable(loop)
		}
	}
	if !loop.Has(ir.Independent) {
		if p := scope.Find(scope.In(second...), scope.In(first...), func(p *depend.Pair) bool { return p.Carried(loop) }); p != nil {
			return reversed(p)
		}
	}
	return nil
}

func recomputable(scope *depend.Scope, loop *ir.Op, v *ir.Value) bool {
	return madeOf(loop, v, func(v *ir.Value) bool { return slices.Contains(loop.Body().Params, v) }, rereadable(scope))
}

// isDear reports whether it is better to keep v, which needs nothing that loop carries, than to compute it again.
func isDear(loop *ir.Op, v *ir.Value) bool {
	steps := 0
	count := func(op *ir.Op) bool {
		if op.Regions == nil && op.Code != ir.Load && op.Results[0].Type.IsFloat() {
			steps++
		}
		return op.Regions == nil
	}
	return v.Type.IsFloat() && madeOf(loop, v, func(v *ir.Value) bool { return v == loop.Index() }, count) && steps > storageCost
}

// keepers returns the stores, among first, that leave a value in a cell for good.
func keepers(scope *depend.Scope, loop *ir.Op, first []*ir.Op) (stores []*ir.Op) {
	for _, a := range scope.In(first...) {
		op := a.Op
		if op.Code != ir.Store || op.Block != loop.Body() || recomputable(scope, loop, op.Stored()) ||
			!recomputable(scope, loop, op.Args[0]) || !recomputable(scope, loop, op.Args[1]) {
			continue
		}
		self, others := []*depend.Access{a}, scope.Where(func(b *depend.Access) bool { return b != a && b.Writes() })
		if scope.Find(self, others, ever) == nil &&
			scope.Find(self, self, func(p *depend.Pair) bool { return p.Carried(loop) }) == nil {
			stores = append(stores, op)
		}
	}
	scope.Commit()
	return stores
}

// crossing lists the results of first that second uses.
func crossing(loop *ir.Op, first, second []*ir.Op) []*ir.Value {
	used := map[*ir.Value]bool{}
	for op := range (&ir.Block{Ops: second}).All() {
		for _, arg := range op.Args {
			used[arg] = arg.Block() == loop.Body()
		}
	}
	var values []*ir.Value
	for _, op := range first {
		for _, v := range op.Results {
			if used[v] {
				values = append(values, v)
			}
		}
	}
	return values
}

// handOver fills restores with operations that give the handed values again,
// and saves with those that must first put them aside.
func (s *scheduler) handOver(scope *depend.Scope, loop *ir.Op, first []*ir.Op, handed []*ir.Value, stage string, saves, restores *ir.Block) []*ir.Value {
	save := &ir.Builder{Func: s.f, Block: saves, Pos: loop.Pos}
	restore := &ir.Builder{Func: s.f, Block: restores, Pos: loop.Pos}
	copies, values := ir.NewCloner(restore), make([]*ir.Value, len(handed))
	given := slices.Clone(loop.Body().Params)
	if slices.ContainsFunc(handed, func(v *ir.Value) bool { return !recomputable(scope, loop, v) }) {
		for _, store := range keepers(scope, loop, first) {
			again := restore.Load(store.AccessType(), recompute(copies, loop, store.Args[0]), recompute(copies, loop, store.Args[1]))
			again.Def.Name, given = store.Name, append(given, store.Stored())
			copies.Bind(store.Args[2:3], again)
		}
	}
	for k, v := range handed {
		if madeOf(loop, v, func(v *ir.Value) bool { return slices.Contains(given, v) }, rereadable(scope)) && !isDear(loop, v) {
			values[k] = recompute(copies, loop, v)
			continue
		}
		served, _ := destination(loop, v.Def)
		t := s.newColumn(loop, cmp.Or(stage, served+"_part"), v.Type)
		s.newStatement(t.store(save, v), v.Def.Pos)
		values[k] = t.load(restore)
	}
	return values
}
