package opt

// This file says whether two memory accesses may touch the same bytes.

import (
	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// writesMemory is about op itself, its regions apart.
func writesMemory(op *ir.Op) bool { return op.Code.OwnEffects()&ir.Writes != 0 && op.Code != ir.Result }

func readsMemory(op *ir.Op) bool { return op.Code.OwnEffects()&ir.Reads != 0 }

// isHeader reports whether op loads a pointer or a slice's length, which no kernel can store.
func isHeader(op *ir.Op) bool {
	return op.Code == ir.Load && (op.Has(ir.Length) || op.Result().Type == ir.Ptr)
}

// Against more writes than this, a read is taken to overlap one.
const maxCompared = 256

// An addresses compares accesses. A nil one knows nothing of aliasing, and
// compares offsets only by identity.
type addresses struct {
	aliases *alias.Analysis
	polys   poly.Cache
	offsets []*offset // by Value.ID
	bases   [2]*ir.Value
	related bool // whether bases, the pair last asked about, may alias
}

// An offset is a constant plus the rest of a polynomial.
type offset struct {
	constant int64
	rest     poly.Poly
}

func newAddresses(f *ir.Func) *addresses {
	return &addresses{aliases: alias.Analyze(f), polys: poly.Cache{}}
}

func (a *addresses) offset(access *ir.Op) *offset {
	v := access.Args[1]
	if v.ID >= len(a.offsets) {
		a.offsets = append(a.offsets, make([]*offset, v.ID+1-len(a.offsets))...)
	}
	if a.offsets[v.ID] == nil {
		constant, rest := a.polys.Of(v).Constant()
		a.offsets[v.ID] = &offset{constant, rest}
	}
	return a.offsets[v.ID]
}

func (a *addresses) mayAlias(p, q *ir.Value) bool {
	if pair := [2]*ir.Value{p, q}; pair != a.bases {
		a.bases, a.related = pair, a.aliases.MayAlias(p, q)
	}
	return a.related
}

// distance returns how many bytes after y the access x starts, if that is constant.
func (a *addresses) distance(x, y *ir.Op) (bytes int64, ok bool) {
	if x.Args[0] != y.Args[0] || x.Args[1] == y.Args[1] || a == nil {
		return 0, x.Args[0] == y.Args[0] && x.Args[1] == y.Args[1]
	}
	first, second := a.offset(x), a.offset(y)
	return first.constant - second.constant, first.rest.Equal(second.rest)
}

// same reports whether x and y access one value of one type.
func (a *addresses) same(x, y *ir.Op) bool {
	bytes, ok := a.distance(x, y)
	return ok && bytes == 0 && x.AccessType() == y.AccessType()
}

// overlap reports whether two operations on memory may touch the same byte. A
// value that both offsets depend on must be the same for both: so either they
// run in one iteration of the loops around it, or one offset is invariant.
func (a *addresses) overlap(x, y *ir.Op) bool {
	switch {
	case isHeader(x) || isHeader(y):
		return false
	case a == nil || !x.IsAccess() || !y.IsAccess():
		return true
	case x.Args[0] != y.Args[0]:
		return a.mayAlias(x.Args[0], y.Args[0])
	}
	sizeX, sizeY := int64(x.AccessType().Size()), int64(y.AccessType().Size())
	if bytes, ok := a.distance(x, y); ok {
		return -sizeX < bytes && bytes < sizeY
	}
	fieldX, okX := a.field(x)
	fieldY, okY := a.field(y)
	return !okX || !okY || fieldX < fieldY+sizeY && fieldY < fieldX+sizeX
}

// field returns where in an element of its buffer the access op lies, if that is fixed.
func (a *addresses) field(op *ir.Op) (start int64, ok bool) {
	def := op.Args[0].Def
	if def == nil || def.Buffer == nil || def.Buffer.ElemSize == 0 {
		return 0, false
	}
	size := def.Buffer.ElemSize
	o := a.offset(op)
	for _, t := range o.rest {
		if t.Coef%size != 0 {
			return 0, false
		}
	}
	start = (o.constant%size + size) % size
	return start, start+int64(op.AccessType().Size()) <= size
}

// overlapsAny reports whether op may touch what one of others does.
func (a *addresses) overlapsAny(op *ir.Op, others []*ir.Op) bool {
	if len(others) > maxCompared {
		return !isHeader(op)
	}
	for _, other := range others {
		if a.overlap(op, other) {
			return true
		}
	}
	return false
}

// loadAgain emits a load of what access names.
func loadAgain(b *ir.Builder, access *ir.Op) *ir.Value {
	v := b.Load(access.AccessType(), access.Args[0], access.Args[1])
	v.Def.Name, v.Def.Flags = access.Name, access.Flags&ir.Length
	return v
}

// loadIfInside is loadAgain, but gives zero for an address outside the array, which must have an extent.
func loadIfInside(b *ir.Builder, access *ir.Op) *ir.Value {
	t, start := access.AccessType(), access.Args[1]
	inside := b.And(b.Le(b.Int(0), start), b.Le(start, b.WithInt(ir.Sub, b.Extent(access.Args[0]), int64(t.Size()))))
	return b.If(inside,
		func() []*ir.Value { return []*ir.Value{loadAgain(b, access)} },
		func() []*ir.Value { return []*ir.Value{b.Func.Zero(t)} })[0]
}
