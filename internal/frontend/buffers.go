package frontend

// This file gives each pointer that a kernel reads or allocates its ir.Buffer.
// A pointer that is loaded belongs to a child of the buffer that it is loaded
// from. Which child follows from its type, and from its offset modulo the size
// of the parent's elements.

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

type bufferFinder struct {
	*lowering
	origins  *alias.Analysis
	buffers  map[*ir.Op][]*ir.Buffer // several if the pointer may come from several places
	elems    map[*ir.Buffer]types.Type
	children map[slot]*ir.Buffer
}

// A pointerRead is the reading of a slice, string or pointer.
type pointerRead struct {
	typ    types.Type
	blamed token.Pos
}

// A slot is where a pointer is stored in each element of a buffer.
type slot struct {
	parent *ir.Buffer
	offset int64
}

func (l *lowering) findBuffers(origins *alias.Analysis) {
	f := &bufferFinder{l, origins, map[*ir.Op][]*ir.Buffer{}, map[*ir.Buffer]types.Type{}, map[slot]*ir.Buffer{}}
	l.Func.Buffers = nil
	var loads []*ir.Op
	for op := range l.Func.Body.All() {
		switch read, isPointer := l.pointers[op]; {
		case op.Code == ir.Alloc:
			op.Buffer = l.Func.NewBuffer(*op.Buffer)
		case isPointer && op.Code == ir.Param:
			op.Buffer = f.newBuffer(slot{nil, op.Imm}, op.Result().Name, read.typ)
		case isPointer:
			loads = append(loads, op)
		}
		if op.Buffer != nil {
			f.buffers[op] = []*ir.Buffer{op.Buffer}
		}
	}
	for f.spread(loads) {
	}
	for _, load := range loads {
		if len(f.buffers[load]) == 1 {
			load.Buffer = f.buffers[load][0]
		}
	}
	f.markCapacities()
	f.markEscapes()
}

func (f *bufferFinder) newBuffer(at slot, name string, t types.Type) *ir.Buffer {
	b := f.Func.NewBuffer(ir.Buffer{Name: name, ElemSize: sizes.Sizeof(elemOf(t)), Parent: at.parent, Offset: at.offset})
	if f.elems[b] = elemOf(t); is[*types.Pointer](t) {
		b.Kind = ir.PointerBuffer
	}
	return b
}

// of lists the buffers that base may point into.
func (f *bufferFinder) of(base *ir.Value) []*ir.Buffer {
	var buffers []*ir.Buffer
	for _, origin := range f.origins.Origins(base) {
		buffers = append(buffers, f.buffers[origin.Def]...)
	}
	return buffers
}

// spread finds further buffers for the loads, and reports whether there were any.
func (f *bufferFinder) spread(loads []*ir.Op) (grew bool) {
	for _, load := range loads {
		remainder, modulus := congruence(load.Args[1])
		for _, parent := range f.of(load.Args[0]) {
			if f.elems[parent] == nil {
				continue
			}
			modulus := gcd(modulus, parent.ElemSize)
			f.eachPointer(f.elems[parent], 0, "", func(t types.Type, offset int64, path string) {
				if (offset-remainder)%modulus != 0 || !sameLayout(t, f.pointers[load].typ) {
					return
				}
				if child := f.child(load, slot{parent, offset}, path, t); !slices.Contains(f.buffers[load], child) {
					f.buffers[load], grew = append(f.buffers[load], child), true
				}
			})
		}
	}
	return grew
}

// sameLayout reports whether a conversion might let one slot be read as both types.
func sameLayout(x, y types.Type) bool {
	return is[*types.Pointer](x) == is[*types.Pointer](y) && sizes.Sizeof(x) == sizes.Sizeof(y) &&
		sizes.Sizeof(elemOf(x)) == sizes.Sizeof(elemOf(y))
}

func (f *bufferFinder) child(load *ir.Op, at slot, path string, t types.Type) *ir.Buffer {
	if f.children[at] != nil {
		return f.children[at]
	}
	depth := 0
	for b := at.parent; b != nil; b = b.Parent {
		depth++
	}
	switch f.frame.pos = f.pointers[load].blamed; {
	case depth > maxNesting:
		f.refuse("%s follows a chain of more than %d pointers; keep linked data in a slice, and link it by index", load.Name, maxNesting)
	case len(f.children) >= maxBuffers:
		f.refuse("the kernel reads pointers from more than %d places in its arguments; use a slice of slices, not an array of them", maxBuffers)
	}
	name := at.parent.Name
	if at.parent.Kind != ir.PointerBuffer {
		name += "[]"
	}
	f.children[at] = f.newBuffer(at, name+path, t)
	return f.children[at]
}

// eachPointer visits the slices, strings and pointers within a value of type t.
func (f *bufferFinder) eachPointer(t types.Type, offset int64, path string, visit func(t types.Type, offset int64, path string)) {
	f.spend(1)
	switch shape := f.shapes.of(t); {
	case !shape.pointers:
	case isAggregate(t):
		eachPart(t, func(part types.Type, at int64, step string, _ class) {
			f.eachPointer(part, offset+at, path+step, visit)
		})
	case shape.leaves[0].role == baseOf:
		visit(t, offset, path)
	}
}

// congruence says that the byte offset v is remainder plus a multiple of modulus.
func congruence(v *ir.Value) (remainder, modulus int64) {
	if n, ok := v.Int(); ok {
		return n, 0
	}
	switch {
	case v.Is(ir.Add):
		r0, m0 := congruence(v.Arg(0))
		r1, m1 := congruence(v.Arg(1))
		return r0 + r1, gcd(m0, m1)
	case v.Is(ir.Mul) && v.Arg(1).IsConst():
		return 0, int64(v.Arg(1).Bits)
	}
	return 0, 1
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (f *bufferFinder) markCapacities() {
	for _, base := range f.pastLen {
		for _, origin := range f.origins.Origins(base) {
			for _, b := range f.buffers[origin.Def] {
				if b.Kind == ir.SliceBuffer && is[*types.Slice](f.pointers[origin.Def].typ) {
					b.Kind = ir.CapacityBuffer
				}
			}
		}
	}
}

func (f *bufferFinder) markEscapes() {
	for _, op := range f.Func.Body.Ops {
		if op.Code != ir.Result || op.Args[0].Type != ir.Ptr {
			continue
		}
		for _, origin := range f.origins.Origins(op.Args[0]) {
			if origin.Is(ir.Alloc) {
				origin.Def.Flags |= ir.Escapes
			}
		}
	}
}
