package depend

// This file decides which loops are Independent. A plain loop needs a proof.
// A loop marked //weft:parallel is believed, but for three things that its
// author has not promised: that arguments do not overlap, that updates do not
// collide, and that a filter does not overwrite its input.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// shortLoop is the most trips for which a loop's independence is not worth a guard.
const shortLoop = 4

// MarkIndependent sets the Independent flag on each counted loop whose
// iterations do not depend on each other through memory, and remarks on the
// others. With guards, it may add Guards.
func MarkIndependent(f *ir.Func, guards bool) {
	a, uses := Analyze(f, guards), f.UseCounts()
	for _, loop := range slices.Collect(f.Body.All()) {
		if loop.Code.IsCounted() {
			j := judge{Scope: a.Within(loop), loop: loop, uses: uses}
			j.decide()
		}
	}
}

// CheckParallel fails if a loop marked //weft:parallel surely has a dependence.
// It is for code that is not yet optimised, so that what is refused does not
// depend on what happens to be folded.
func CheckParallel(f *ir.Func) error {
	a, uses := Analyze(f, false), f.UseCounts()
	for loop := range f.Body.All() {
		if !loop.Code.IsCounted() || !loop.Has(ir.Parallel) || loop.Has(ir.Derived) {
			continue
		}
		j := judge{Scope: a.Within(loop), loop: loop, uses: uses}
		for _, array := range slices.DeleteFunc(j.arrays(), j.isUnordered) {
			if p := j.sureDependence(j.withoutFoldedUpdates(array, uses)); p != nil {
				return ir.Errorf(loop.Pos, "loop is marked //weft:parallel, but %s", p.Explain(loop))
			}
		}
	}
	return nil
}

// SureDependence returns a dependence that loop has whatever its arguments are,
// or nil. Updates do not count. It changes nothing.
func (a *Analysis) SureDependence(loop *ir.Op) *Pair {
	j := judge{Scope: a.Within(loop), loop: loop, uses: a.f.UseCounts()}
	for _, array := range j.arrays() {
		if p := j.sureDependence(slices.DeleteFunc(array, j.isFoldedUpdate)); p != nil {
			return p
		}
	}
	return nil
}

// Reconsider returns a dependence that loop carries, or else marks it
// Independent. It is for loops that a rewrite has made.
func (a *Analysis) Reconsider(loop *ir.Op) *Pair {
	loop.Flags &^= ir.Independent
	j := judge{Scope: a.Within(loop), loop: loop}
	for _, array := range j.arrays() {
		if p := j.Find(array, array, j.carried); p != nil {
			return p
		}
	}
	j.Commit()
	loop.Flags |= ir.Independent
	return nil
}

// A judge decides on one loop.
type judge struct {
	*Scope
	loop       *ir.Op
	uses       []int
	converting []*update
}

func (j *judge) decide() {
	loop := j.loop
	loop.Flags &^= ir.Independent
	trips, constant := j.Trips(loop).Int()
	expectsCollisions := loop.Has(ir.Derived) && !loop.Has(ir.Parallel) // so a guard would fail
	j.assumes = j.assumes && !expectsCollisions && !j.ordered() && (!constant || trips > shortLoop)
	for _, array := range slices.DeleteFunc(j.arrays(), j.isUnordered) {
		if p := j.obstacle(array); p != nil {
			j.remark(p)
			return
		}
	}
	j.Commit()
	convert(j.f, j.converting)
	loop.Flags |= ir.Independent
}

// ordered reports whether the loop must run in order whatever it does to memory.
func (j *judge) ordered() bool {
	return j.loop.Code == ir.For && len(j.loop.Results) > 0 || j.loop.Effects()&ir.Jumps != 0
}

// arrays lists, for each pointer that the loop writes through, the accesses
// that may reach the same memory. It leaves out what an iteration allocates.
func (j *judge) arrays() [][]*Access {
	var arrays [][]*Access
	for _, base := range j.written {
		if j.private(base) {
			continue
		}
		array := j.Where(func(a *Access) bool { return j.MayAlias(a.Base, base) })
		if !slices.ContainsFunc(arrays, func(other []*Access) bool { return slices.Equal(other, array) }) {
			arrays = append(arrays, array)
		}
	}
	return arrays
}

// isUnordered reports whether an earlier stage has vouched for all of array's accesses.
func (j *judge) isUnordered(array []*Access) bool {
	return j.loop.Has(ir.Parallel) && !j.overlaps(array) && all(array, func(a *Access) bool { return a.Op.Has(ir.Unordered) })
}

func (j *judge) private(base *ir.Value) bool {
	return !slices.Contains(ir.Types(j.loop.Results), ir.Ptr) &&
		all(j.alias.Origins(base), func(v *ir.Value) bool { return v.Is(ir.Alloc) && j.loop.Defines(v) })
}

// overlaps reports whether array may be reached through arguments that overlap.
func (j *judge) overlaps(array []*Access) bool {
	return slices.ContainsFunc(array, func(a *Access) bool {
		return slices.ContainsFunc(j.alias.Buffers(a.Base), func(b *ir.Buffer) bool { return b != nil && b.Class != 0 })
	})
}

func (j *judge) carried(p *Pair) bool { return p.Carried(j.loop) }

// sureDependence returns one that the loop has whatever its arguments, updates apart, or nil.
func (j *judge) sureDependence(array []*Access) *Pair {
	if j.loop.Effects()&ir.Jumps != 0 {
		return nil
	}
	updating := map[*ir.Op]bool{}
	for _, a := range array {
		if u := j.asUpdate(a); u != nil && u.sealed(j.uses) {
			updating[u.load], updating[u.store] = true, true
		}
	}
	others := slices.DeleteFunc(slices.Clone(array), func(a *Access) bool { return updating[a.Op] || a.Op.Code == ir.Update })
	certain := func(p *Pair) bool { return j.fuel < 0 || !p.inStep(j.loop) && p.certain(j.loop) }
	p := j.Find(array, others, certain)
	if p == nil {
		p = j.Find(others, array, certain)
	}
	if j.fuel < 0 {
		return nil
	}
	return p
}

// obstacle returns a dependence through array that keeps the loop in order, or nil.
func (j *judge) obstacle(array []*Access) *Pair {
	var updates []*update
	var updaters []*Access
	for _, a := range array {
		if u := j.asUpdate(a); u != nil {
			updates = append(updates, u)
		}
		if j.modifies(a) {
			updaters = append(updaters, a)
		}
	}
	doubted := array
	if j.isPromised(array) && !j.overlaps(array) && !j.filtersInPlace(array) {
		if p := j.sureDependence(array); p != nil {
			return p
		}
		doubted = updaters
	}
	assumed := j.assumed
	p := j.Find(doubted, doubted, j.carried)
	if p == nil || !j.mayReorder(array, updates) {
		return p
	}
	j.assumed, j.converting = assumed, append(j.converting, updates...)
	return nil
}

// isPromised reports whether the source vouches for array. The derivative of an
// update is no update, so there it does only if nothing is read and written back.
func (j *judge) isPromised(array []*Access) bool {
	readsOrClears := func(a *Access) bool { return !a.Writes() || a.Op.Code == ir.Store && a.Op.Stored().IsConst() }
	return j.loop.Has(ir.Parallel) && (!j.loop.Has(ir.Derived) || all(array, (*Access).Writes) || all(array, readsOrClears))
}

// filtersInPlace reports whether array is both read, and written where a running total says.
func (j *judge) filtersInPlace(array []*Access) bool {
	isTotal := func(v *ir.Value) bool { return v.Def == nil && v.Block() == j.loop.Body() && v != j.loop.Index() }
	return len(j.loop.Results) > 0 && !all(array, (*Access).Writes) &&
		slices.ContainsFunc(array, func(a *Access) bool { return a.Writes() && j.derives(a.Op, isTotal) })
}

// mayReorder reports whether array holds only updates that may, and should, run in any order.
func (j *judge) mayReorder(array []*Access, updates []*update) bool {
	if len(array) != 2*len(updates) || j.overlaps(array) || j.ordered() {
		return false
	}
	// An array that a kernel reads both at its own index and at others has one adjoint for both.
	isMixed := j.loop.Has(ir.Derived) && slices.ContainsFunc(updates, j.worthReordering)
	for _, u := range updates {
		if !u.sealed(j.uses) || !j.undisturbed(u, array) || !isMixed && !j.worthReordering(u) {
			return false
		}
	}
	// Different operators may share an array, as fields of a struct, but not a cell.
	var alike, unlike []*Access
	for _, u := range updates {
		if sameOperator(u.code(), updates[0].code()) && u.store.AccessType() == updates[0].store.AccessType() {
			alike = append(alike, j.access(u.store))
		} else {
			unlike = append(unlike, j.access(u.store))
		}
	}
	meet := func(p *Pair) bool { return p.A != p.B }
	return j.Find(alike, unlike, meet) == nil && j.findAmong(unlike, unlike, meet) == nil
}

func (j *judge) worthReordering(u *update) bool {
	exact, scattered := !u.store.AccessType().IsFloat(), j.dataDependent(u.store)
	if j.loop.Has(ir.Parallel) {
		return exact || scattered
	}
	// Unasked, Updates pay only where nothing else can run in parallel. At an
	// affine index, as in a matrix product, some other loop can.
	for outer := j.loop.Parent(); outer != nil; outer = outer.Parent() {
		if outer.Has(ir.Independent) {
			return false
		}
	}
	return exact && scattered
}
