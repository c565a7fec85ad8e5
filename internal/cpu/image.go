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
)

// A Label is a place in the code: a block, an exit, a task's number, or
// whatever else an encoder makes up.
type Label any

// Text is machine code as it is being written.
type Text struct {
	Code   []byte
	Labels map[Label]int
	Func   *Func // the one being encoded
}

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
	for _, b := range t.Func.Blocks {
		if b.HotLoop {
			e.Align(loopAlign)
		}
		t.Place(b)
		for i := 0; i < len(b.Insts); {
			i += t.inst(e, b.Insts[i:], isTask)
		}
	}
	eachInst(t.Func.Blocks, func(in *Inst) {
		if in.Kind != Trap {
			return
		}
		if _, done := t.Labels[in.Exit]; !done {
			t.Place(in.Exit)
			for i, d := range in.Exit.Details {
				e.SaveDetail(native.FrameDetails+8*i, d)
			}
			e.Leave(in.Exit.Number)
		}
	})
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
		e.Leave(in.Exit.Number)
		t.Place(in)
		e.Enter()
	case Call:
		e.SaveAddress(FrameTaskReturn, in)
		e.Jump(Always, in.Imm)
		t.Place(in)
	case Return:
		if isTask {
			e.JumpThrough(FrameTaskReturn)
		} else {
			e.Leave(int(Done))
		}
	default:
		return e.Encode(insts)
	}
	return 1
}
