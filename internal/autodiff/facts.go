package autodiff

// This file gathers what reverse mode must know of a function's memory.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// maxAccesses is the most in a nest whose accesses are compared one by one with the rest.
const maxAccesses = 512

type facts struct {
	dependences *depend.Analysis
	scopes      map[*ir.Op]*depend.Scope
	uses        []int
	user        map[*ir.Value]*ir.Op // the last
	place       map[*ir.Op]int       // in the order of the text
	firstStore  map[*ir.Buffer]int
	lastStore   map[*ir.Buffer]int
	allocs      map[*ir.Buffer]*ir.Op
	kept        map[*ir.Op]bool // remembers isKept

	// accumulating holds the load and the store of each x[i] += y.
	accumulating map[*ir.Op]bool
	// escaping holds the arrays whose pointers are carried out of the block that has them.
	escaping map[*ir.Value]bool
}

func (r *reverser) survey() {
	r.findActivity()
	r.facts = &facts{
		dependences: depend.Analyze(r.f, false), scopes: map[*ir.Op]*depend.Scope{}, uses: r.f.UseCounts(),
		place: map[*ir.Op]int{}, firstStore: map[*ir.Buffer]int{}, lastStore: map[*ir.Buffer]int{}, allocs: map[*ir.Buffer]*ir.Op{},
		kept: map[*ir.Op]bool{}, user: map[*ir.Value]*ir.Op{}, accumulating: map[*ir.Op]bool{}, escaping: map[*ir.Value]bool{},
	}
	for op := range r.f.Body.All() {
		r.place[op] = len(r.place) + 1
		for _, arg := range op.Args {
			r.user[arg] = op
		}
		switch op.Code {
		case ir.Alloc:
			r.allocs[op.Buffer] = op
		case ir.Store:
			r.noteStore(op)
		}
	}
	for op := range r.f.Body.All() {
		if op.Regions != nil {
			r.noteEscapes(op)
		}
	}
}

func (r *reverser) noteStore(store *ir.Op) {
	load := r.summand(store.Stored(), store)
	for _, b := range r.buffersOf(store.Args[0]) {
		if load != nil && r.lastStore[b] > r.place[load] && r.isDisturbed(load, store) {
			load = nil
		}
		r.firstStore[b], r.lastStore[b] = cmp.Or(r.firstStore[b], r.place[store]), r.place[store]
	}
	if load != nil {
		r.accumulating[load], r.accumulating[store] = true, true
	}
}

// isDisturbed reports whether anything between a load and a store of one cell may
// write it. A neighbouring member does not, nor does the flag that activates a field's cell.
func (r *reverser) isDisturbed(load, store *ir.Op) bool {
	ops, polys := store.Block.Ops, poly.Cache{}
	return slices.ContainsFunc(ops[load.Position()+1:store.Position()], func(op *ir.Op) bool {
		if op.Code != ir.Store || op.Args[0] != store.Args[0] {
			return op.Effects()&ir.Writes != 0
		}
		gap, known := polys.Of(op.Args[1]).Sub(polys.Of(store.Args[1])).Int()
		return op.AccessType() != ir.Bool && (!known || -int64(op.AccessType().Size()) < gap && gap < int64(store.AccessType().Size()))
	})
}

// summand returns the load of store's cell, if v is just that plus other things.
func (r *reverser) summand(v *ir.Value, store *ir.Op) *ir.Op {
	if v.Def == nil || v.Def.Block != store.Block || r.uses[v.ID] != 1 {
		return nil
	}
	if v.Is(ir.Load) && slices.Equal(v.Def.Args, store.Args[:2]) {
		return v.Def
	}
	for k, arg := range v.Def.Args {
		if isAddend(v.Def, k) {
			if load := r.summand(arg, store); load != nil {
				return load
			}
		}
	}
	return nil
}

func isAddend(op *ir.Op, k int) bool {
	return op.Code == ir.Add || op.Code == ir.Sub && k == 0 || op.Code == ir.FMA && k == 2
}

func (r *reverser) noteEscapes(op *ir.Op) {
	for _, v := range slices.Concat(op.Results, op.Body().Params) {
		if v.Type != ir.Ptr {
			continue
		}
		for _, origin := range r.aliases.Origins(v) {
			if origin.Def == nil || r.place[origin.Def] > r.place[op] || op.AncestorIn(origin.Block()) == nil {
				r.escaping[origin] = true
			}
		}
	}
}

func (r *reverser) isEscapingAlloc(op *ir.Op) bool {
	return op.Code == ir.Alloc && r.escaping[op.Result()]
}

func (r *reverser) scope(loop *ir.Op) *depend.Scope {
	if r.scopes[loop] == nil {
		r.scopes[loop] = r.dependences.Within(loop)
	}
	return r.scopes[loop]
}

// isLocal reports whether ptr points only to what one iteration of loop allocates and keeps to itself.
func (r *reverser) isLocal(ptr *ir.Value, loop *ir.Op) bool {
	return !slices.ContainsFunc(r.aliases.Origins(ptr), func(v *ir.Value) bool {
		return !v.Is(ir.Alloc) || !loop.Defines(v) || r.escaping[v]
	})
}

// isIndependent reports whether a loop's iterations use shadowed memory only to
// read what none of them writes, to add to it, or each on its own.
func (r *reverser) isIndependent(loop *ir.Op) bool {
	if loop.Code != ir.For {
		return false
	}
	s := r.scope(loop)
	shared := s.Where(func(a *depend.Access) bool { return r.isShadowed(a.Op) && !r.isLocal(a.Base, loop) })
	plain := slices.DeleteFunc(slices.Clone(shared), func(a *depend.Access) bool { return r.accumulating[a.Op] })
	modifies := func(store *depend.Access) bool {
		return store.Writes() && slices.ContainsFunc(shared, func(a *depend.Access) bool {
			return !a.Writes() && (a.Base == store.Base || a.Base.Is(ir.Load) && s.MayAlias(a.Base, store.Base))
		})
	}
	// The promise of //weft:parallel allows products and extremes in memory, whose order matters here.
	if loop.Has(ir.Parallel) && !slices.ContainsFunc(plain, modifies) {
		return true
	}
	carried := func(p *depend.Pair) bool { return p.Carried(loop) }
	return s.Find(plain, shared, carried) == nil && s.Find(shared, plain, carried) == nil
}

// isDense reports whether an offset moves by a constant in each iteration of loop.
func isDense(offset poly.Poly, loop *ir.Op) bool {
	stride, _, _ := offset.Linear(loop.Index())
	n, ok := stride.Int()
	return ok && n != 0
}

// followsCounter guesses whether an integer changes as loop goes on. It only guides choices.
func followsCounter(v *ir.Value, loop *ir.Op) bool {
	seen := map[*ir.Value]bool{}
	var visit func(v *ir.Value) bool
	visit = func(v *ir.Value) bool {
		if seen[v] || v.Type == ir.Ptr || !loop.Defines(v) {
			return false
		}
		seen[v] = true
		if v.Def != nil {
			return slices.ContainsFunc(v.Def.Args, visit)
		}
		sources := v.Block().Parent.Args
		if depend.IsCounter(v) {
			sources = sources[:2]
		}
		return v.Block() == loop.Body() && v.Type.IsInt() || slices.ContainsFunc(sources, visit)
	}
	return visit(v)
}

// recurrences guesses how many active floats a loop carries that are more than a sum or an extreme.
func (r *reverser) recurrences(loop *ir.Op) int {
	found := map[*ir.Value]bool{}
	for op := range loop.Nested() {
		for k, arg := range op.Args {
			if arg.Block() == loop.Body() && arg.Def == nil && arg.Type.IsFloat() && r.isActive(arg) && op.IsPure() && !isAddend(op, k) && !isExtreme(op) && r.contests[arg] == nil {
				found[arg] = true
			}
		}
	}
	return len(found)
}
