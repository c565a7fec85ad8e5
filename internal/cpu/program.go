package cpu

// Native code is a coroutine of the engine. It keeps all its state in a frame,
// a pointer-free buffer that the engine lends it, and never touches the
// goroutine's stack. When it needs memory or threads, it saves its registers
// there and returns the number of an Exit; the engine serves it and resumes.

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/native"
)

// Offsets in a frame, after those that package native fixes.
const (
	FrameResume     = native.FrameHeader + 8*iota                  // where to go on after a Suspend
	FrameTaskReturn                                                // where a task goes when it is done
	FrameScratch                                                   // for the encoder, within one instruction
	FrameSpent                                                     // the sum of each ir.Spend, while a task runs
	FrameDetails                                                   // what goes with an Exit
	FrameTaskArgs   = FrameDetails + int(unsafe.Sizeof(Details{})) // the arguments of a Call or Launch
)

// Details are the words at FrameDetails.
type Details = [8]uint64

// An ExitKind is why native code has returned.
type ExitKind uint8

// The kinds of exit.
const (
	Done ExitKind = iota
	GuardFailed
	OtherTrips // a Guard whose Imm is ir.TripsGuard has failed
	Faulted
	// NotBrief asks that the call start again, and not as a brief one: see ir.BriefGuard.
	NotBrief
	// Overdue asks that the call be no longer brief when it is resumed.
	Overdue
	// NeedsMemory asks for as many bytes as the first detail says. The engine
	// puts their address at Slot, and if it may be reused, their number after it.
	NeedsMemory
	// NeedsThreads asks for Task to run on the arguments at FrameTaskArgs: the
	// bounds of a loop, the multiple at which to cut it, and the work in it.
	NeedsThreads
	// NeedsServer asks for an ir.Request, whose Imm is Task and whose arguments
	// are the details. The engine puts the result in place of the first.
	NeedsServer
)

// EndsCall reports whether k asks for nothing.
func (k ExitKind) EndsCall() bool { return k <= Faulted }

// guardExits is by the Imm of a Guard.
var guardExits = [...]ExitKind{GuardFailed, ir.BriefGuard: NotBrief, ir.TripsGuard: OtherTrips}

// An Exit is one place where native code returns.
type Exit struct {
	Number  int // in Program.Exits
	Kind    ExitKind
	Fault   ir.Fault
	Details []Detail // stored at FrameDetails, a word each

	Slot  int
	Fresh bool // the memory may outlive its loop, and must be zeroed
	Task  int
}

// A Detail is a value that an Exit reports. It is in Reg, or else in Mem.
type Detail struct {
	Type ir.Type
	Reg  Reg
	Mem  Mem
}

// A Program is a kernel in machine IR.
type Program struct {
	Funcs     []*Func // the host part, then the tasks
	Exits     []*Exit
	Pool      []byte
	FrameSize int
	ArgsSize  int // of what starts at FrameTaskArgs

	Metered bool // it may Suspend while it is brief
	Pinned  bool // its frame cannot move then: it holds scratch arrays, or something points into it

	spending []bool // by task: whether it has an ir.Spend
	pooled   map[string]int32
}

// An ISA is an instruction set.
type ISA interface {
	// Registers lists the physical registers of a class that may be allocated.
	Registers(Class) []uint8
	// VectorBytes returns the size of the widest vector register.
	VectorBytes() int
	// Selects reports whether the selector takes op as it is.
	Selects(op *ir.Op) bool
	NewSelector(*Lowering) Selector
	Encode(*Program) *Image
}

// FirstRegisters lists the n lowest physical registers.
func FirstRegisters(n int) []uint8 {
	numbers := make([]uint8, n)
	for i := range numbers {
		numbers[i] = uint8(i)
	}
	return numbers
}

// Compile lowers f and its tasks, and allocates their registers. With check,
// it also audits the allocation.
func Compile(f *ir.Func, isa ISA, check bool) (*Program, error) {
	p := &Program{pooled: map[string]int32{}}
	p.newExit(Exit{Kind: Done})
	for _, task := range f.Tasks {
		p.ArgsSize, p.spending = max(p.ArgsSize, int(task.RecordSize)), append(p.spending, spends(task))
	}
	p.Metered = spends(f) || slices.Contains(p.spending, true)
	p.FrameSize = FrameTaskArgs + p.ArgsSize
	for i, source := range append([]*ir.Func{f}, f.Tasks...) {
		code := lower(p, source, i > 0, isa)
		removeDead(code)
		foldLoads(code)
		allocate(p, code, isa)
		if check {
			if err := checkAllocation(code); err != nil {
				return nil, fmt.Errorf("%s: %w", source.Name, err)
			}
		}
		straighten(code)
		p.Funcs = append(p.Funcs, code)
	}
	p.FrameSize += native.FrameAlign // a wide instruction may read past a narrow slot
	return p, nil
}

func (p *Program) newExit(e Exit) *Exit {
	e.Number = len(p.Exits)
	p.Exits = append(p.Exits, &e)
	return &e
}

// alignment returns the power of two that keeps an object within a cache line.
func alignment(bytes int) int {
	align := 8
	for align < min(bytes, native.FrameAlign) {
		align *= 2
	}
	return align
}

func alignUp(n, align int) int { return (n + align - 1) &^ (align - 1) }

func (p *Program) newSlot(bytes int) Mem {
	align := alignment(bytes)
	offset := alignUp(p.FrameSize, align)
	p.FrameSize = offset + alignUp(bytes, align)
	return Frame(offset)
}

// Pooled returns the operand that reads the given constant.
func (p *Program) Pooled(data []byte) Mem {
	offset, ok := p.pooled[string(data)]
	if !ok {
		padding := alignUp(len(p.Pool), alignment(len(data))) - len(p.Pool)
		offset = int32(len(p.Pool) + padding)
		p.Pool = append(append(p.Pool, make([]byte, padding)...), data...)
		p.pooled[string(data)] = offset
	}
	return Mem{Area: InPool, Disp: offset}
}
