package fields

// This file decides which field each operation means. If that is chosen at run
// time, as after "a, b = b, a", the code gets a copy for each choice:
//
//	for ... { h.Set(...) }  =>  if h == a { for ... { a.Set(...) } } else { for ... { b.Set(...) } }

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

// maxValues bounds a function that is still being copied for choices.
const maxValues = 200_000

// An entry reads pointers to fields at the start of a function. The caller knows that none on the way is nil.
type entry struct {
	*ir.Builder
	pointers map[*ir.Buffer]*ir.Value
}

func newEntry(f *ir.Func) *entry {
	return &entry{&ir.Builder{Func: f, Block: f.NewBlock(), Pos: f.Pos}, map[*ir.Buffer]*ir.Value{}}
}

// beside reads what lies so many bytes after the pointer to a buffer.
func (e *entry) beside(buffer *ir.Buffer, t ir.Type, bytes int64) *ir.Value {
	if buffer.Parent == nil {
		return e.Param(t, buffer.Offset+bytes)
	}
	return e.Load(t, e.pointer(buffer.Parent), e.Int(buffer.Offset+bytes))
}

func (e *entry) pointer(buffer *ir.Buffer) *ir.Value {
	if e.pointers[buffer] == nil {
		ptr := e.beside(buffer, ir.Ptr, 0)
		ptr.Def.Buffer, e.pointers[buffer] = buffer, ptr
	}
	return e.pointers[buffer]
}

func (e *entry) finish() { e.Func.Body.Prepend(e.Block.Ops...) }

// resolve makes the first argument of each operation a pointer that is read at
// entry, or nil if the field is absent.
func (b *binder) resolve() {
	for again := true; again; {
		again = false
		aliases := alias.Analyze(b.f)
		ir.RewriteOuterFirst(b.f, func(at *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
			root := invariantChoice(op)
			if root == nil {
				return nil, false
			}
			if again = true; b.f.NumValues() > maxValues {
				panic(ir.Errorf(op.Pos, "too many fields are chosen at run time here; choose them in the caller"))
			}
			choices := slices.DeleteFunc(candidates(b.f, aliases, root), func(c *ir.Buffer) bool { return !b.present[c] })
			return b.choose(at, op, root, choices), true
		})
	}
	ir.Rewrite(b.f, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if isUnbound(op) {
			b.attach(op, b.bufferOf(op.Args[0], nil))
		}
		return nil, b.checksPresent(op)
	})
}

// rootOf returns the pointer from which loads lead to base. It has no Buffer if it is chosen at run time.
func rootOf(base *ir.Value) *ir.Value {
	for base.Is(ir.Load) && base.Def.Buffer == nil {
		base = base.Arg(0)
	}
	return base
}

// invariantChoice returns a root, chosen before op, of a field that op uses.
func invariantChoice(op *ir.Op) *ir.Value {
	for _, inner := range within(op) {
		if !isUnbound(inner) {
			continue
		}
		if root := rootOf(inner.Args[0]); !root.IsConst() && !root.HasBuffer() && !op.Defines(root) {
			return root
		}
	}
	return nil
}

func (b *binder) choose(at *ir.Builder, op *ir.Op, root *ir.Value, choices []*ir.Buffer) []*ir.Value {
	var choice *ir.Buffer
	first := func() []*ir.Value {
		copied := ir.NewCloner(at).Op(op)
		for _, inner := range within(copied) {
			if isUnbound(inner) && rootOf(inner.Args[0]) == root {
				b.attach(inner, b.bufferOf(inner.Args[0], choice))
				inner.Lanes = 1 + root.ID // see sameName
			}
		}
		return copied.Results
	}
	if len(choices) > 0 {
		choice = choices[0]
	}
	if len(choices) <= 1 {
		return first()
	}
	others := slices.DeleteFunc(slices.Clone(choices), func(c *ir.Buffer) bool { return c == choice })
	return at.If(at.Eq(root, b.entry.pointer(choice)), first, func() []*ir.Value { return b.choose(at, op, root, others) })
}

// sameName reports whether two operations reach their field through one variable.
// What the source promises of a loop does not hold between two names for a field.
func sameName(x, y *ir.Op) bool { return x.Args[0] == y.Args[0] && x.Lanes == y.Lanes }

// bufferOf returns the buffer of base, given that of its root if that is chosen at run time.
func (b *binder) bufferOf(base *ir.Value, choice *ir.Buffer) *ir.Buffer {
	switch {
	case base.HasBuffer():
		return base.Def.Buffer
	case !base.Is(ir.Load):
		return choice
	case !base.Arg(1).IsConst():
		refuseIndexed(base.Def.Pos)
	}
	if parent := b.bufferOf(base.Arg(0), choice); parent != nil {
		return childOf(b.f, parent, base.Arg(1))
	}
	return nil
}

func refuseIndexed(pos ir.Pos) {
	panic(ir.Errorf(pos, "a kernel cannot pick a field by an index; pass fields as parameters or as members of a struct, and loop over them in the caller"))
}

func (b *binder) attach(op *ir.Op, field *ir.Buffer) {
	for holder := field; holder != nil; holder = holder.Parent {
		if holder != field && holder.Kind != ir.PointerBuffer {
			refuseIndexed(op.Pos)
		}
	}
	if !b.present[field] {
		op.Args[0] = b.f.Zero(ir.Ptr)
		return
	}
	op.Args[0] = b.entry.pointer(field)
}

// checksPresent reports whether op only tests for nil a pointer that leads to a field that is there.
func (b *binder) checksPresent(op *ir.Op) bool {
	if op.Code != ir.Check || op.Fault().Kind != ir.NilFault || !op.Args[0].Is(ir.Ne) {
		return false
	}
	ptr := op.Args[0].Arg(0).Def
	return ptr != nil && b.present[ptr.Buffer]
}
