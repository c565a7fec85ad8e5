package ir

// This file changes blocks in place. Unless noted, a function leaves the old
// list of operations as it was, so a loop over that list may go on.

import "slices"

// Append adds ops to the end of b.
func (b *Block) Append(ops ...*Op) {
	for _, op := range ops {
		op.Block = b
		b.Ops = append(b.Ops, op)
	}
}

// Prepend adds ops to the start of b.
func (b *Block) Prepend(ops ...*Op) {
	for _, op := range ops {
		op.Block = b
	}
	b.Ops = slices.Concat(ops, b.Ops)
}

// Position returns the index of op in its block.
func (op *Op) Position() int { return slices.Index(op.Block.Ops, op) }

// Remove takes op out of its block, if it is still there.
func (op *Op) Remove() {
	if ops, at := op.Block.Ops, op.Position(); at >= 0 {
		op.Block.Ops = slices.Concat(ops[:at], ops[at+1:])
	}
}

// InsertAt lets emit put operations into b, before the one at the given index.
func (f *Func) InsertAt(b *Block, at int, emit func(*Builder)) {
	rest := b.Ops[at:]
	b.Ops = b.Ops[:at:at]
	emit(&Builder{Func: f, Block: b, Pos: rest[0].Pos})
	b.Append(rest...)
}

// Before lets emit put operations just before op.
func (f *Func) Before(op *Op, emit func(*Builder)) { f.InsertAt(op.Block, op.Position(), emit) }

// After lets emit put operations just after op.
func (f *Func) After(op *Op, emit func(*Builder)) {
	f.InsertAt(op.Block, op.Position()+1, func(b *Builder) {
		b.Pos = op.Pos
		emit(b)
	})
}

// Substitute changes each of op's own arguments that is a key of with.
func (op *Op) Substitute(with map[*Value]*Value) {
	for i, arg := range op.Args {
		if v, ok := with[arg]; ok {
			op.Args[i] = v
		}
	}
}

// Substitute changes every argument in b, and in nested blocks, that is a key of with.
func (b *Block) Substitute(with map[*Value]*Value) {
	if len(with) == 0 {
		return
	}
	for op := range b.All() {
		op.Substitute(with)
	}
}

// Replace makes b and its nested blocks use each of values in place of the matching one of old.
func (b *Block) Replace(old []*Value, values ...*Value) {
	with := make(map[*Value]*Value, len(old))
	for i, v := range old {
		with[v] = values[i]
	}
	b.Substitute(with)
}
