package cpu

// This file lays a program out, and fixes how control passes between the
// engine, the host part and the tasks. An Encoder supplies the bytes.

import (
	"slices"

	"github.com/weft-go/weft/internal/native"
)

// Always is the condition of a jump that has none.
const Always = -1

const (
	entryAlign = 16
	loopAlign  = 32
	lineBytes  = 64 // a core fetches from one line in each cycle
	smallLoop  = 48 // instructions, for which one line more makes a difference
)

// A Label is a place in the code: a block, an exit, a task's number, or
// whatever else an encoder makes up.
type Label any

// Text is machine code as it is being written.
type Text struct {
	Code   []byte
	Labels map[Label]int
	Refs   []Ref // in order
	Func   *Func // the one being encoded
}

// A Ref is a place in the code that Link must fill in.
type Ref struct {
	At    int
	Label Label
}

// Refer notes that what comes next refers to a label.
func (t *Text) Refer(label Label) { t.Refs = append(t.Refs, Ref{len(t.Code), label}) }

// Place puts a label at the end of the code.
func (t *Text) Place(label Label) { t.Labels[label] = len(t.Code) }

// Physical returns the number of the register that r was given.
func (t *Text) Physical(r Reg) uint8 { return t.Func.Regs[r].Physical }

// An Encoder appends instructions to a Text.
type Encoder interface {
	// Encode takes a Machine, Move, Load, Store or Address instruction from the
	// start of insts, perhaps with some that follow it, and says how many.
	Encode(insts []Inst) int
	// Enter starts each place where the engine comes in.
	Enter()
	// Flush ends each path out of a function, before Leave or JumpThrough.
	Flush()
	// Leave returns a status to the engine.
	Leave(status int)
	Jump(cond int64, to Label)
	// JumpThrough goes to the address that SaveAddress has put at an offset in the frame.
	JumpThrough(offset int)
	SaveAddress(offset int, of Label)
	// SaveDetail puts a word at an offset in the frame.
	SaveDetail(offset int, d Detail)
	Align(to int)
	// Link fills in the references to labels, and to the constants, which come next.
	Link()
}

// An Image is machine code, followed by its constants.
type Image struct {
	Bytes    []byte
	TextSize int
	Entries  []int // by index in Program.Funcs
}

// Assemble has e write p to t.
func Assemble(p *Program, t *Text, e Encoder) *Image {
	t.Labels = map[Label]int{}
	image := &Image{}
	for i, f := range p.Funcs {
		e.Align(entryAlign)
		image.Entries = append(image.Entries, len(t.Code))
		e.Enter()
		if i > 0 { // a worker enters here, and the host part just after
			e.SaveAddress(FrameTaskReturn, p.Exits[Done])
			t.Place(int64(i - 1))
		}
		t.Func = f
		t.function(e, i > 0)
	}
	t.Place(p.Exits[Done])
	e.Leave(int(Done))
	image.TextSize = len(t.Code)
	e.Align(native.FrameAlign)
	e.Link()
	image.Bytes = slices.Concat(t.Code, p.Pool, make([]byte, native.FrameAlign)) // a wide instruction may read past a narrow constant
	return image
}

func (t *Text) function(e Encoder, isTask bool) {
	for blocks := t.Func.Blocks; len(blocks) > 0; {
		n := smallLoopAt(blocks)
		if n > 0 {
			t.smallLoop(e, blocks[:n], isTask)
		} else {
			if n = 1; blocks[0].isAligned() {
				e.Align(loopAlign)
			}
			t.blocks(e, blocks[:n], isTask)
		}
		blocks = blocks[n:]
	}
	eachInst(t.Func.Blocks, func(in *Inst) {
		if in.Kind != Trap {
			return
		}
		if _, done := t.Labels[in.Exit]; !done {
			t.Place(in.Exit)
			for i, d := range in.Exit.Details {
				e.SaveDetail(FrameDetails+8*i, d)
			}
			e.Flush()
			e.Leave(in.Exit.Number)
		}
	})
}

func (b *Block) isAligned() bool { return b.HotLoop && !b.fewTrips }

// smallLoopAt returns how many blocks belong to the small innermost loop that they start with, or 0.
func smallLoopAt(blocks []*Block) (n int) {
	for i, size := 0, 0; blocks[0].isAligned() && i < len(blocks) && (i == 0 || !blocks[i].HotLoop); i++ {
		if size += len(blocks[i].Insts); size > smallLoop {
			break
		}
		// A copy of its test may jump to its second block.
		if slices.ContainsFunc(blocks[i].Insts, func(in Inst) bool { return slices.Contains(blocks[:min(i+1, 2)], in.Target) }) {
			n = i + 1
		}
	}
	return n
}

// smallLoop writes a loop, and again from the start of a line if it then spans fewer.
func (t *Text) smallLoop(e Encoder, blocks []*Block, isTask bool) {
	start, refs := len(t.Code), len(t.Refs)
	t.blocks(e, blocks, isTask)
	if size := len(t.Code) - start; alignUp(start%lineBytes+size, lineBytes) > alignUp(size, lineBytes) {
		t.Code, t.Refs = t.Code[:start], t.Refs[:refs]
		for _, b := range blocks {
			delete(t.Labels, b)
		}
		e.Align(lineBytes)
		t.blocks(e, blocks, isTask)
	}
}

func (t *Text) blocks(e Encoder, blocks []*Block, isTask bool) {
	for _, b := range blocks {
		t.Place(b)
		for i := 0; i < len(b.Insts); {
			i += t.inst(e, b.Insts[i:], isTask)
		}
	}
}

func (t *Text) inst(e Encoder, insts []Inst, isTask bool) (taken int) {
	switch in := &insts[0]; in.Kind {
	case Jump:
		e.Jump(Always, in.Target)
	case Branch:
		e.Jump(in.Imm, in.Target)
	case Trap:
		e.Jump(in.Imm, in.Exit)
	case Suspend:
		e.SaveAddress(FrameResume, in)
		e.Flush()
		e.Leave(in.Exit.Number)
		t.Place(in)
		e.Enter()
	case Call:
		e.SaveAddress(FrameTaskReturn, in)
		e.Jump(Always, in.Imm)
		t.Place(in)
	case Return:
		if e.Flush(); isTask {
			e.JumpThrough(FrameTaskReturn)
		} else {
			e.Leave(int(Done))
		}
	default:
		return e.Encode(insts)
	}
	return 1
}
