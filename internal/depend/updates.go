package depend

// This file finds read-modify-writes, and turns them into Updates, which may
// run in any order:
//
//	v = load p; w = add v, x; store p, w  =>  update p, x

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// maxSteps is the most operations between the load and the store of an update.
const maxSteps = 8

// An update stores a cell's old value, combined with others by one operator.
type update struct {
	load, store *ir.Op
	steps       []*ir.Op // from the load to the store
}

// operator returns the commutative operation that code applies, if any, and
// which of its arguments may be the accumulator.
func operator(code ir.Code) (ir.Code, []int) {
	switch code {
	case ir.Sub:
		return ir.Add, []int{0}
	case ir.FMA:
		return ir.Add, []int{2}
	case ir.Neg: // what is left of x *= -1
		return ir.Mul, []int{0}
	case ir.Not:
		return ir.Xor, []int{0}
	case ir.Add, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor:
		return code, []int{0, 1}
	}
	return code, nil
}

// commute reports whether x and y are Updates that may change places.
func commute(x, y *ir.Op) bool {
	return x.Code == ir.Update && y.Code == ir.Update && sameOperator(ir.Code(x.Imm), ir.Code(y.Imm)) && x.AccessType() == y.AccessType()
}

func sameOperator(x, y ir.Code) bool {
	x, _ = operator(x)
	y, _ = operator(y)
	return x == y
}

// asUpdate returns the update that ends in a, or nil.
func (s *Scope) asUpdate(a *Access) *update {
	if a.Op.Code != ir.Store || a.Op.Stored().Def == nil {
		return nil
	}
	last := a.Op.Stored().Def
	var trace func(op *ir.Op, depth int) *update
	trace = func(op *ir.Op, depth int) *update {
		if op == nil || depth > maxSteps {
			return nil
		}
		if op.Code == ir.Load && depth > 0 && s.SameCell(s.access(op), a) {
			return &update{load: op, store: a.Op}
		}
		_, accumulators := operator(op.Code)
		for i := 0; i < len(accumulators) && sameOperator(op.Code, last.Code); i++ {
			if u := trace(op.Args[accumulators[i]].Def, depth+1); u != nil {
				u.steps = append(u.steps, op)
				return u
			}
		}
		return nil
	}
	return trace(last, 0)
}

// modifies reports whether a may be an update in the source. Exact rewrites can
// have changed its shape: x *= 2 is now a shift.
func (s *Scope) modifies(a *Access) bool {
	if a.Op.Code != ir.Store {
		return false
	}
	steps := 4 * maxSteps
	var fromCell func(v *ir.Value) bool
	fromCell = func(v *ir.Value) bool {
		if steps--; steps < 0 || v.Def == nil {
			return false
		}
		if v.Is(ir.Load) {
			return s.SameCell(s.access(v.Def), a)
		}
		rewritten := v.Is(ir.Neg) || v.Def.Code.IsArithmetic() && !v.Type.IsFloat()
		return rewritten && slices.ContainsFunc(v.Def.Args, fromCell)
	}
	if u := s.asUpdate(a); u != nil {
		return !s.feedsAnother(a, u.load.Result())
	}
	return fromCell(a.Op.Stored())
}

// feedsAnother reports whether the old value of a's cell also goes into another
// element, as in the butterfly x[i], x[j] = u+v, u-v. That makes it no mere update.
func (s *Scope) feedsAnother(a *Access, old *ir.Value) bool {
	return a.Base.Def != nil && a.Base.Def.Buffer != nil && slices.ContainsFunc(a.Op.Block.Ops, func(op *ir.Op) bool {
		if op.Code != ir.Store || op.Args[0] != a.Base || op.Stored().Def == nil || !slices.Contains(op.Stored().Def.Args, old) {
			return false
		}
		bytes, constant := s.Poly(op.Args[1]).Sub(a.Offset).Int()
		return !constant || max(bytes, -bytes) >= max(a.Base.Def.Buffer.ElemSize, a.Size)
	})
}

// isFoldedUpdate reports whether a may be what is left of an update of one
// cell, such as x *= 0 or x += 0.
func (s *Scope) isFoldedUpdate(a *Access) bool {
	if a.Op.Code != ir.Store || s.Varies(a.Op.Args[1]) {
		return false
	}
	v := a.Op.Stored()
	return v.IsConst() || v.Is(ir.Load) && s.SameCell(s.access(v.Def), a)
}

// withoutFoldedUpdates drops the folded updates, and the loads that only they use.
func (s *Scope) withoutFoldedUpdates(accesses []*Access, uses []int) []*Access {
	folded := map[*ir.Op]bool{}
	for _, a := range accesses {
		if !s.isFoldedUpdate(a) {
			continue
		}
		folded[a.Op] = true
		if old := a.Op.Stored(); old.Is(ir.Load) && uses[old.ID] == 1 {
			folded[old.Def] = true
		}
	}
	return slices.DeleteFunc(accesses, func(a *Access) bool { return folded[a.Op] })
}

// SameCell reports whether a and b have one address and type, as their text shows.
func (s *Scope) SameCell(a, b *Access) bool {
	x, y := a.Base, b.Base
	return a.Op.AccessType() == b.Op.AccessType() && a.Offset.Equal(b.Offset) &&
		(x == y || isRow(x) && isRow(y) && s.SameCell(s.access(x.Def), s.access(y.Def)))
}

// sealed reports whether nothing else sees the values that u handles.
func (u *update) sealed(uses []int) bool {
	return all(append([]*ir.Op{u.load}, u.steps...), func(op *ir.Op) bool {
		return op.Block == u.store.Block && uses[op.Result().ID] == 1
	})
}

// undisturbed reports whether no store comes between u's load and its own, but
// those to other fields, as in g.pos = g.pos.Add(step).
func (s *Scope) undisturbed(u *update, array []*Access) bool {
	own := s.access(u.store)
	at := func(op *ir.Op) int { return slices.IndexFunc(array, func(a *Access) bool { return a.Op == op }) }
	return all(array[at(u.load)+1:at(u.store)], func(a *Access) bool {
		gap, ok := a.Offset.Sub(own.Offset).Int()
		return !a.Writes() || ok && a.Base == own.Base &&
			(gap >= int64(u.store.AccessType().Size()) || gap <= -int64(a.Op.AccessType().Size()))
	})
}

func (u *update) code() ir.Code { return u.steps[0].Code }

// dataDependent reports whether the address of op depends on something that
// the scope reads, so that the source gives the cells in no useful order.
func (s *Scope) dataDependent(op *ir.Op) bool {
	return s.derives(op, func(v *ir.Value) bool { return v.Is(ir.Load) && v.Type != ir.Ptr })
}

// derives reports whether the address of op comes from a varying value that matches.
func (s *Scope) derives(op *ir.Op, matches func(*ir.Value) bool) bool {
	seen := map[*ir.Value]bool{}
	var visit func(v *ir.Value) bool
	visit = func(v *ir.Value) bool {
		if seen[v] || !s.Varies(v) {
			return false
		}
		seen[v] = true
		source := v.Def
		if source == nil {
			source = v.Block().Parent
		}
		if CountedBy(v) != nil {
			return matches(v) || slices.ContainsFunc(source.Args[:2], visit)
		}
		if matches(v) || slices.ContainsFunc(source.Args, visit) {
			return true
		}
		for inner := range source.Nested() {
			if (inner.Code == ir.Yield || inner.Code == ir.Break) && slices.ContainsFunc(inner.Args, visit) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(op.Args[:2], visit)
}

// convert replaces the loads, steps and stores of updates by Updates.
func convert(f *ir.Func, updates []*update) {
	owner, blocks := map[*ir.Op]*update{}, map[*ir.Block]bool{}
	for _, u := range updates {
		for _, op := range append([]*ir.Op{u.load, u.store}, u.steps...) {
			owner[op] = u
		}
		blocks[u.store.Block] = true
	}
	for _, u := range updates {
		block := u.store.Block
		if !blocks[block] {
			continue
		}
		ops := block.Ops
		block.Ops, blocks[block] = nil, false
		for _, op := range ops {
			if owner[op] == nil {
				block.Append(op)
			} else if op.Code == ir.Store {
				owner[op].emit(&ir.Builder{Func: f, Block: block, Pos: op.Pos})
			}
		}
	}
}

func (u *update) emit(b *ir.Builder) {
	old := u.load.Result()
	for _, step := range u.steps {
		code := step.Code
		operands := slices.DeleteFunc(slices.Clone(step.Args), func(v *ir.Value) bool { return v == old })
		switch t := old.Type; code {
		case ir.Sub:
			code, operands[0] = ir.Add, b.Apply(ir.Neg, operands[0])
		case ir.Neg:
			code, operands = ir.Mul, []*ir.Value{b.Apply(ir.Neg, b.Convert(t, b.Int(1)))}
		case ir.Not:
			code, operands = ir.Xor, []*ir.Value{b.Apply(ir.Not, b.Func.Zero(t))}
		}
		op := b.Emit(ir.Update, nil, slices.Concat(u.store.Args[:2], operands)...)
		op.Imm, op.Name, old = int64(code), u.store.Name, step.Result()
	}
}
