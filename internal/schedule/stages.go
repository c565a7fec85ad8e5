package schedule

// This file gives things the names that directives use. A stage is the stores
// to one slice: out, or out[2] for just the second statement that stores to it.
// Its loops are those around the stores and those whose results they store.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// sliceName returns the name of the slice that an access reaches, or "".
func sliceName(access *ir.Op) string {
	base := access.Args[0]
	if base.Def == nil || base.Def.Buffer == nil {
		return base.Name
	}
	return strings.ReplaceAll(base.Def.Buffer.Name, "[]", "")
}

// nameStagesAndLoops numbers the statements of each stage, and renames loops
// that have no variable or that hide another's.
func (s *scheduler) nameStagesAndLoops() {
	s.origins = map[string][]ir.Pos{}
	for op := range s.f.Body.All() {
		if op.IsWrite() {
			s.newStatement(op, op.Pos)
		}
		if op.Code.IsCounted() {
			if op.Name == "" || op.Name == "_" {
				op.Name = "loop"
			}
			rename(op, op.Name, loopsAround(op))
		}
	}
}

// newStatement makes store part of the statement at pos, and numbers that if it is new.
func (s *scheduler) newStatement(store *ir.Op, pos ir.Pos) {
	store.Pos = pos
	if name := sliceName(store); !slices.Contains(s.origins[name], pos) {
		s.origins[name] = append(s.origins[name], pos)
	}
}

// rename calls loop name, with a suffix if one of others is called that.
func rename(loop *ir.Op, name string, others []*ir.Op) {
	loop.Name = name
	taken := func(other *ir.Op) bool { return other != loop && other.Name == loop.Name }
	for n := 2; slices.ContainsFunc(others, taken); n++ {
		loop.Name = fmt.Sprintf("%s_%d", name, n)
	}
	loop.Index().Name = loop.Name
}

// stageOf names the stage of just the statement that store comes from.
func (s *scheduler) stageOf(store *ir.Op) string {
	name := sliceName(store)
	if origins := s.origins[name]; len(origins) > 1 {
		return fmt.Sprintf("%s[%d]", name, slices.Index(origins, store.Pos)+1)
	}
	return name
}

// stores returns the stores of the stage that w names.
func (s *scheduler) stores(w word) ([]*ir.Op, error) {
	var stores []*ir.Op
	var names []string
	for op := range s.f.Body.All() {
		if !op.IsWrite() {
			continue
		}
		if sliceName(op) == w.text || s.stageOf(op) == w.text {
			stores = append(stores, op)
		}
		names = append(names, sliceName(op), s.stageOf(op))
	}
	if stores == nil {
		stores = s.f.Body.Find(func(op *ir.Op) bool { return op.IsWrite() && isSpelled(op, w.text) })
	}
	if stores == nil {
		return nil, ir.Errorf(w.pos, "no stage writes %s; %s", w.text, listing("stage", names))
	}
	return stores, nil
}

// isSpelled reports whether the source reaches an element through a variable of that
// name. It may stand for one slice in one step of a time loop, and for another in the next.
func isSpelled(access *ir.Op, name string) bool { return strings.HasPrefix(access.Name, name+"[") }

// sliceRead returns the slice that name stands for in the loads within loop.
func sliceRead(loop *ir.Op, name string) string {
	loads := loop.Find(func(op *ir.Op) bool { return op.Code == ir.Load && op.AccessType() != ir.Ptr && !op.Has(ir.Length) })
	k := slices.IndexFunc(loads, func(op *ir.Op) bool { return isSpelled(op, name) })
	if k < 0 || slices.ContainsFunc(loads, func(op *ir.Op) bool { return sliceName(op) == name }) {
		return name
	}
	return sliceName(loads[k])
}

// listing says which names exist.
func listing(kind string, names []string) string {
	var distinct []string
	for _, name := range names {
		if name != "" && !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	switch len(distinct) {
	case 0:
		return "there is no " + kind
	case 1:
		return fmt.Sprintf("the only %s is %s", kind, distinct[0])
	}
	return fmt.Sprintf("the %ss are %s", kind, strings.Join(distinct, ", "))
}

// loopsOf returns the loops around store, then those that compute what it stores.
func loopsOf(store *ir.Op) []*ir.Op {
	loops, seen := loopsAround(store), map[*ir.Op]bool{}
	var visit func(op *ir.Op)
	visit = func(op *ir.Op) {
		if op == nil || seen[op] {
			return
		}
		seen[op] = true
		if op.Code.IsCounted() {
			loops = append(loops, op)
		}
		loops = append(loops, loopsIn(op)...)
		for _, arg := range op.Args {
			visit(arg.Def)
		}
	}
	visit(store)
	return loops
}

// loopNamed returns the loop of store that is called name, or nil.
func loopNamed(store *ir.Op, name string) *ir.Op {
	for _, loop := range loopsOf(store) {
		if loop.Name == name {
			return loop
		}
	}
	return nil
}

// noSuchLoop is the error for a name that no loop of the stores has.
func noSuchLoop(w word, stage string, stores []*ir.Op) error {
	var names []string
	for _, store := range stores {
		for _, loop := range loopsOf(store) {
			names = append(names, loop.Name)
		}
	}
	return ir.Errorf(w.pos, "stage %s has no loop %s; %s", stage, w.text, listing("loop", names))
}

// number reads a whole number from least up to maxNumber.
func number(w word, least int64) (int64, error) {
	n, err := strconv.ParseInt(w.text, 0, 64)
	if err != nil || n < least || n > maxNumber {
		return 0, ir.Errorf(w.pos, "want a whole number from %d to %d, not %s", least, maxNumber, w.text)
	}
	return n, nil
}

// maxNumber keeps the bounds that commands make far from overflow.
const maxNumber = 1 << 20
