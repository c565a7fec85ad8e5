package arm64

import (
	"encoding/binary"

	"github.com/weft-go/weft/internal/cpu"
)

// The conditions. The opposite of c is c^1, after a float comparison too.
const (
	equal        = 0x0
	notEqual     = 0x1
	lower        = 0x3
	minus        = 0x4 // of floats, less
	higher       = 0x8
	lowerOrSame  = 0x9 // of floats, less or equal
	less         = 0xB
	greater      = 0xC
	lessOrEqual  = 0xD
	higherOrSame = lower ^ 1
	notLess      = less ^ 1
)

// The words that are not in the table, with their fields zero.
const (
	nop            = 0xD503201F
	ret            = 0xD65F03C0
	branchRegister = 0xD61F0000
	branch         = 0x14000000
	branchIf       = 0x54000000
	pageAddress    = 0x90000000 // adrp
)

const (
	wordBytes = 4
	pageBytes = 1 << 12 // as adrp counts; the code starts at a multiple
	// branchReach is how far a conditional branch goes.
	branchReach = 1 << 20
)

type encoder struct {
	cpu.Text
	*table
	isLong bool // the code is longer than branchReach
}

// poolStart is the label of the constants.
type poolStart struct{}

// Encode returns the machine code of p.
func (ISA) Encode(p *cpu.Program) *cpu.Image {
	e := &encoder{table: instructions()}
	if image := cpu.Assemble(p, &e.Text, e); image.TextSize < branchReach {
		return image
	}
	e = &encoder{table: e.table, isLong: true}
	return cpu.Assemble(p, &e.Text, e)
}

func (e *encoder) word(w uint32) { e.Code = binary.LittleEndian.AppendUint32(e.Code, w) }

func (e *encoder) emit(name string, size int, imm int64, regs ...uint8) {
	e.word(e.form(name).assemble(size, imm, regs...))
}

func (e *encoder) Encode(insts []cpu.Inst) int {
	switch in := &insts[0]; in.Kind {
	case cpu.Machine:
		e.machine(in)
	case cpu.Move:
		e.move(e.Func.Regs[in.Dst].Class, e.Physical(in.Dst), e.Physical(in.Src[0]))
	case cpu.Address:
		e.address(e.Physical(in.Dst), in.Mem)
	default:
		if len(insts) > 1 && e.pair(in, &insts[1]) {
			return 2
		}
		t, reg := e.transferOf(in)
		e.word(e.access(t, reg, in.Mem))
	}
	return 1
}

func (e *encoder) move(class cpu.Class, dst, src uint8) {
	if dst != src {
		e.emit(cpu.Either(class == cpu.Vector, "mov.v", "mov"), 8, 0, dst, src)
	}
}

func (e *encoder) machine(in *cpu.Inst) {
	if in.Mem.Area != 0 { // only a prefetch has one
		const toFirstLevel = 0
		e.word(e.access(transfer{size: 8}, toFirstLevel, in.Mem) | prefetchBit)
		return
	}
	f, regs := e.forms[in.Form], make([]uint8, 0, 4)
	for _, r := range [...]cpu.Reg{in.Dst, in.Src[0], in.Src[1], in.Src[2]} {
		if r != 0 {
			regs = append(regs, e.Physical(r))
		}
	}
	switch {
	case in.Traits&cpu.WritesMemory != 0:
		e.compareSwap(int(in.Size), regs[0], regs[1], regs[2], regs[3])
		return
	case in.Traits&cpu.Destructive != 0:
		f, regs = e.overwrite(f, regs)
	}
	e.word(f.assemble(int(in.Size), in.Imm, regs...))
}

// compareSwap tries again if something has come between its load and its store.
func (e *encoder) compareSwap(size int, found, address, expected, replacement uint8) {
	again, done := new(int), new(int)
	e.Place(again)
	e.emit(sized("ldaxr.", size), size, 0, found, address)
	e.emit("cmp", size, 0, found, expected)
	e.Jump(notEqual, done)
	e.emit(sized("stlxr.", size), size, 0, scratch, replacement, address)
	e.emit("cmp#", 4, 0, scratch)
	e.Jump(notEqual, again)
	e.Place(done)
}

// overwrite drops the source that is also the destination. That is the first,
// but a bitwise select has a row for each.
func (e *encoder) overwrite(f *form, regs []uint8) (*form, []uint8) {
	switch dst := regs[0]; {
	case f.name == "bsl" && dst == regs[2]:
		return e.form("bif"), []uint8{dst, regs[3], regs[1]}
	case f.name == "bsl" && dst == regs[3]:
		return e.form("bit"), []uint8{dst, regs[2], regs[1]}
	}
	e.move(cpu.Vector, regs[0], regs[1])
	regs[1] = regs[0]
	return f, regs[1:]
}

func (e *encoder) transferOf(in *cpu.Inst) (t transfer, reg uint8) {
	r := cpu.Either(in.Kind == cpu.Load, in.Dst, in.Src[0])
	return transfer{int(in.Size), in.Kind == cpu.Load, e.Func.Regs[r].Class == cpu.Vector}, e.Physical(r)
}

// pair emits two transfers as one, if they are of adjacent memory.
func (e *encoder) pair(first, second *cpu.Inst) bool {
	if second.Kind != first.Kind || first.Mem.Index != 0 || second.Mem != first.Mem.Plus(int(first.Size)) {
		return false
	}
	t, low := e.transferOf(first)
	other, high := e.transferOf(second)
	base := e.base(first.Mem)
	word, ok := t.paired(low, high, base, int(first.Mem.Disp))
	if !ok || t != other || t.isLoad && (low == high || !t.isVector && low == base) {
		return false
	}
	e.word(word)
	return true
}

func (e *encoder) base(mem cpu.Mem) uint8 {
	return [...]uint8{cpu.InHeap: e.Physical(mem.Base), cpu.InFrame: frame, cpu.InPool: pool}[mem.Area]
}

// addIndex returns a register with the address of mem but for its displacement. It may use spare.
func (e *encoder) addIndex(spare uint8, mem cpu.Mem) uint8 {
	if mem.Index == 0 {
		return e.base(mem)
	}
	e.emit("add", 8, int64(log2(int(max(mem.Scale, 1)))), spare, e.base(mem), e.Physical(mem.Index))
	return spare
}

// access returns the word of a transfer, having emitted what its address needs.
func (e *encoder) access(t transfer, reg uint8, mem cpu.Mem) uint32 {
	if t.indexes(mem) {
		return t.indexed(reg, e.base(mem), e.Physical(mem.Index), mem.Scale > 1)
	}
	base := e.addIndex(scratch, mem)
	if word, ok := t.displaced(reg, base, int(mem.Disp)); ok {
		return word
	}
	e.constant(scratchIndex, mem.Disp)
	return t.indexed(reg, base, scratchIndex, false)
}

func (e *encoder) address(dst uint8, mem cpu.Mem) {
	switch base, disp := e.addIndex(dst, mem), int64(mem.Disp); {
	case disp == 0:
		e.move(cpu.General, dst, base)
	case fits12(disp):
		e.emit("add#", 8, disp, dst, base)
	case fits12(-disp):
		e.emit("sub#", 8, -disp, dst, base)
	default:
		e.constant(scratchIndex, mem.Disp)
		e.emit("add", 8, 0, dst, base, scratchIndex)
	}
}

func (e *encoder) constant(dst uint8, n int32) {
	if n >= 0 {
		e.emit("mov#", 8, int64(n&0xffff), dst)
		if n>>16 != 0 {
			e.emit("movk", 8, int64(n&^0xffff), dst)
		}
		return
	}
	e.emit("mov#.inverted", 8, int64(n|0xffff), dst)
	if n&0xffff != 0xffff {
		e.emit("movk", 8, int64(n&0xffff), dst)
	}
}

func (e *encoder) refer(word uint32, label cpu.Label) {
	e.Refer(label)
	e.word(word)
}

func (e *encoder) Jump(cond int64, to cpu.Label) {
	switch {
	case cond == cpu.Always:
		e.refer(branch, to)
	case e.isLong:
		e.word(branchIf | 2<<5 | uint32(cond^1)) // over the next word
		e.refer(branch, to)
	default:
		e.refer(branchIf|uint32(cond), to)
	}
}

func (e *encoder) loadAddress(dst uint8, label cpu.Label) {
	e.refer(pageAddress|uint32(dst), label)
	e.emit("add#", 8, 0, dst, dst)
}

func (e *encoder) Link() {
	e.Place(poolStart{})
	for _, use := range e.Refs {
		fill := func(at int, fields uint32) {
			binary.LittleEndian.PutUint32(e.Code[at:], binary.LittleEndian.Uint32(e.Code[at:])|fields)
		}
		to := e.Labels[use.Label]
		words, pages := uint32((to-use.At)/wordBytes), uint32(to/pageBytes-use.At/pageBytes)
		switch binary.LittleEndian.Uint32(e.Code[use.At:]) &^ 31 {
		case branch:
			fill(use.At, words&(1<<26-1))
		case branchIf:
			fill(use.At, words&(1<<19-1)<<5)
		case pageAddress:
			fill(use.At, pages&3<<29|pages>>2&(1<<19-1)<<5)
			fill(use.At+wordBytes, immediate("#12", 8, int64(to%pageBytes)))
		}
	}
}

func (e *encoder) Enter() { e.loadAddress(pool, poolStart{}) }

func (e *encoder) Flush() {}

func (e *encoder) Leave(status int) {
	e.constant(0, int32(status))
	e.word(ret)
}

func (e *encoder) SaveAddress(offset int, of cpu.Label) {
	e.loadAddress(scratch, of)
	e.word(e.access(transfer{size: 8}, scratch, cpu.Frame(offset)))
}

func (e *encoder) JumpThrough(offset int) {
	e.word(e.access(transfer{size: 8, isLoad: true}, scratch, cpu.Frame(offset)))
	e.word(branchRegister | scratch<<5)
}

func (e *encoder) SaveDetail(offset int, d cpu.Detail) {
	t, reg := transfer{size: 8}, uint8(scratch)
	if d.Reg != 0 {
		t.isVector, reg = e.Func.Regs[d.Reg].Class == cpu.Vector, e.Physical(d.Reg)
	} else {
		e.word(e.access(transfer{size: 8, isLoad: true}, reg, d.Mem))
	}
	e.word(e.access(t, reg, cpu.Frame(offset)))
}

func (e *encoder) Align(to int) {
	for len(e.Code)%to != 0 {
		e.word(nop)
	}
}
