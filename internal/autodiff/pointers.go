package autodiff

// This file lets the backward walk find a pointer that was chosen at run time.
// A pointer cannot be saved in memory, so it travels with an integer that can:
// a negative tag that names its array. Arrays that outlive the block that makes
// them, as append's do, have no such name. Their shadows lie side by side in one
// arena, and the tag is the place there.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/promote"
)

func (r *reverser) tagPointers() {
	head := &ir.Builder{Func: r.f, Block: r.f.NewBlock(), Pos: r.f.Pos}
	used, tags := newVariable(head, ir.I64), &r.tags
	// read gives a value that is still there once the variable is gone.
	read := func(b *ir.Builder) *ir.Value {
		return b.Emit(ir.Add, []ir.Type{ir.I64}, used.get(b), b.Int(0)).Result()
	}
	*tags = companions{
		f: r.f, of: map[*ir.Value]*ir.Value{}, wants: func(v *ir.Value) bool { return v.Type == ir.Ptr },
		typed: func(ir.Type) ir.Type { return ir.I64 },
		follow: func(b *ir.Builder, op *ir.Op) {
			if len(op.Results) == 0 || op.Result().Type != ir.Ptr {
				return
			}
			switch ptr := op.Result(); {
			case op.Code == ir.Select:
				tags.of[ptr] = b.Select(op.Args[0], tags.value(op.Args[1]), tags.value(op.Args[2]))
			case r.isInArena(ptr) && r.isActive(ptr):
				tags.of[ptr] = read(b)
				used.set(b, b.Add(tags.of[ptr], aligned(b, op.Args[0])))
			default:
				tags.of[ptr] = b.Int(int64(-1 - ptr.ID))
			}
		},
	}
	tags.add()
	end := &ir.Builder{Func: r.f, Block: r.f.Body, Pos: r.f.Pos}
	end.Block.Ops = end.Block.Work()
	r.arenaSize = read(end)
	end.Yield()
	r.f.Body.Prepend(head.Block.Ops...)
	promote.Locals(r.f, []promote.Cell{used.Cell})
	r.f.Body.Ops = r.f.Body.Ops[1:] // the variable's Alloc
}

func (r *reverser) isInArena(origin *ir.Value) bool { return origin.Is(ir.Alloc) && r.escaping[origin] }

// aligned rounds a size up, so that any array can follow.
func aligned(b *ir.Builder, bytes *ir.Value) *ir.Value {
	return b.WithInt(ir.Mul, b.WithInt(ir.Shr, b.WithInt(ir.Add, bytes, 7), 3), 8)
}

func (fr *frame) arena() *ir.Value {
	home := fr.home(fr.arenaSize)
	if home.shadows[fr.arenaSize] == nil {
		home.shadows[fr.arenaSize] = home.b.Alloc("arena", 1, home.primal(fr.arenaSize), 0)
	}
	return home.shadows[fr.arenaSize]
}

// shadowCell returns the address of the shadow of what a load or store accesses.
func (fr *frame) shadowCell(access *ir.Op) (base, offset *ir.Value) {
	ptr, offset := access.Args[0], fr.primal(access.Args[1])
	if slices.ContainsFunc(fr.aliases.Origins(ptr), fr.isInArena) {
		offset = fr.b.Add(fr.b.WithInt(ir.Max, fr.primal(fr.tags.value(ptr)), 0), offset)
	}
	return fr.shadow(ptr), offset
}

// pointer emits the choice, by ptr's tag, among the images of the arrays that
// it may point to. Only a shadow is asked for if one of them is in the arena.
func (fr *frame) pointer(b *ir.Builder, ptr *ir.Value, image func(origin *ir.Value) *ir.Value) *ir.Value {
	chosen, tag, origins := fr.f.Zero(ir.Ptr), fr.primal(fr.tags.value(ptr)), fr.aliases.Origins(ptr)
	if slices.ContainsFunc(origins, fr.isInArena) {
		chosen = fr.arena()
	}
	for _, origin := range slices.DeleteFunc(origins, fr.isInArena) {
		if fr.escaping[origin] {
			refuse(origin.Def.Pos, "reverse mode cannot follow %s out of the loop iteration or branch that reads it; keep its index instead", origin.Def.Name)
		}
		chosen = b.Select(b.Eq(tag, fr.tags.value(origin)), image(origin), chosen)
	}
	return chosen
}
