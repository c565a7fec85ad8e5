// Package cpu is the part of the CPU back ends that knows no instruction set:
// the machine IR, the lowering of control flow to it, the layout of the frame,
// and the register allocator with its checker. An instruction set adds a
// [Selector] and an encoder.
//
// Machine IR is three-address code over virtual registers, which a selector
// assigns more than once only by Move. Two-address forms are the encoder's business.
package cpu

// A Reg is a virtual register. Zero is no register.
type Reg int32

// A Class is a register file.
type Class uint8

// The classes.
const (
	General Class = iota
	Vector        // also holds scalar floats
	Mask
	numClasses
)

// RegInfo describes a virtual register.
type RegInfo struct {
	Class    Class
	Bytes    int
	Physical uint8 // set by allocate

	// Memory that always holds the value, such as the constant pool. Spilling
	// such a register costs no store.
	home Mem
	// Spill code made it, so spilling it again would gain nothing.
	pinned bool
}

// An Area is what a memory operand is relative to.
type Area uint8

// The areas. The zero value means that there is no memory operand.
const (
	InHeap  Area = iota + 1 // Base + Index*Scale + Disp
	InFrame                 // the frame + Index*Scale + Disp
	InPool                  // the program's constants + Disp
)

// A Mem is a memory operand.
type Mem struct {
	Area        Area
	Scale       uint8
	Base, Index Reg
	Disp        int32
}

// Frame returns the operand for an offset in the frame.
func Frame(offset int) Mem { return Mem{Area: InFrame, Disp: int32(offset)} }

// Plus returns the operand that lies the given number of bytes further on.
func (m Mem) Plus(bytes int) Mem {
	m.Disp += int32(bytes)
	return m
}

// A Kind is an instruction that the shared code understands.
type Kind uint8

// The kinds.
const (
	Machine Kind = iota // whatever Form says
	Move                // Dst = Src[0]
	Load                // Dst = Mem, Size bytes
	Store               // Mem = Src[0], Size bytes
	Address             // Dst = the address of Mem
	Jump                // to Target
	Branch              // to Target if condition Imm holds; it ends its block
	Trap                // leave by Exit if condition Imm holds
	Suspend             // leave by Exit, to be resumed here with every register lost
	Call                // run task Imm, losing every register
	Return
)

// Traits tell the shared code what a Machine instruction does.
type Traits uint8

// The traits.
const (
	WritesMemory Traits = 1 << iota
	SetsFlags           // for a later instruction
	UsesFlags
	Destructive  // it is cheapest if Dst is one of the sources
	EarlyClobber // Dst shares a register with no operand, except Src[0] if Destructive
)

// An Inst is an instruction. A source that is zero stands for Mem, if there is
// one, and is otherwise absent.
type Inst struct {
	Kind   Kind
	Traits Traits
	Form   uint16 // the instruction set's own
	Size   uint8  // of the operation, in bytes

	// Bit k of Foldable says that Src[k] may become a read of FoldSize bytes.
	Foldable, FoldSize uint8

	Dst    Reg
	Src    [3]Reg
	Mask   Reg
	Mem    Mem
	Imm    int64
	Target *Block
	Exit   *Exit
}

// eachUse visits the registers that must be in place for in to run. A Trap's
// details are not among them, as they may stay in memory.
func (in *Inst) eachUse(visit func(*Reg)) {
	for _, r := range [...]*Reg{&in.Src[0], &in.Src[1], &in.Src[2], &in.Mask, &in.Mem.Base, &in.Mem.Index} {
		if *r != 0 {
			visit(r)
		}
	}
}

// eachRead visits the registers whose values in needs, a Trap's details included.
func (in *Inst) eachRead(visit func(*Reg)) {
	in.eachUse(visit)
	if in.Exit != nil {
		for i := range in.Exit.Details {
			if r := &in.Exit.Details[i].Reg; *r != 0 {
				visit(r)
			}
		}
	}
}

// fold makes in read mem instead of r, if it can.
func (in *Inst) fold(r Reg, mem Mem) bool {
	uses, source := 0, -1
	in.eachUse(func(use *Reg) {
		if *use == r {
			uses++
		}
	})
	for k, src := range in.Src {
		if src == r && in.Foldable>>k&1 != 0 {
			source = k
		}
	}
	if uses != 1 || source < 0 || in.Mem.Area != 0 {
		return false
	}
	in.Src[source], in.Mem = 0, mem
	return true
}

// clobbersEarly reports whether Dst must not share a register with the given operand of in.
func (in *Inst) clobbersEarly(operand *Reg) bool {
	return in.Traits&EarlyClobber != 0 && (operand != &in.Src[0] || in.Traits&Destructive == 0)
}

// isIdle reports whether in moves a register to itself.
func (in *Inst) isIdle() bool { return in.Kind == Move && in.Dst == in.Src[0] }

func (in *Inst) losesRegisters() bool { return in.Kind == Suspend || in.Kind == Call }

// A Block runs from top to bottom, then falls into the next block of its
// function unless it ends in Jump or Return.
type Block struct {
	Insts   []Inst
	Index   int
	Weight  float32 // how often it runs, at a guess
	HotLoop bool    // it is the top of an innermost loop

	fewTrips      bool   // it is the top of a loop that is over too soon to repay padding
	beforeLoop    *Block // if it lies in a loop, the block that falls into that
	beforeHotLoop bool   // it falls into an innermost loop
}

// A Func is the machine code of a kernel's host part, or of one task.
type Func struct {
	Blocks []*Block
	Regs   []RegInfo // by Reg
}

// NewReg returns a new virtual register.
func (f *Func) NewReg(class Class, bytes int) Reg {
	f.Regs = append(f.Regs, RegInfo{Class: class, Bytes: bytes})
	return Reg(len(f.Regs) - 1)
}

// Contains reports whether some instruction of f matches.
func (f *Func) Contains(matches func(*Inst) bool) (found bool) {
	eachInst(f.Blocks, func(in *Inst) { found = found || matches(in) })
	return found
}

// successors returns the blocks that may run after b.
func (f *Func) successors(b *Block) (next []*Block) {
	if n := len(b.Insts); n > 0 {
		switch last := &b.Insts[n-1]; last.Kind {
		case Return:
			return nil
		case Jump:
			return []*Block{last.Target}
		case Branch:
			next = append(next, last.Target)
		}
	}
	if b.Index+1 < len(f.Blocks) {
		next = append(next, f.Blocks[b.Index+1])
	}
	return next
}
