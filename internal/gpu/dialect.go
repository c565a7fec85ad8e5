package gpu

// This file is what the printers of tasks share.

import (
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// A Dialect is a language for one kind of device.
type Dialect struct {
	Machine machine.Machine
	// Native reports whether the dialect has, with the IR's meaning, an
	// operation that [Legalize] would otherwise build from simpler ones.
	Native func(*ir.Op) bool
	// Print spells a legal task, for groups of the given number of threads.
	Print func(task *ir.Func, threads int) string
}

// EntryName returns the name of a task's function in every dialect.
func EntryName(task *ir.Func) string {
	return "weft_" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, task.Name)
}

// Unchanging returns a test of whether task never writes what a pointer points into.
func Unchanging(task *ir.Func) func(p *ir.Value) bool {
	aliases, written := alias.Analyze(task), tuple(nil)
	for op := range task.Body.All() {
		if isWrite(op) {
			for _, origin := range aliases.Origins(op.Args[0]) {
				if SpaceOf(origin) == Global && !slices.Contains(written, origin) {
					written = append(written, origin)
				}
			}
		}
	}
	return func(p *ir.Value) bool {
		return !slices.ContainsFunc(written, func(q *ir.Value) bool { return aliases.MayAlias(p, q) })
	}
}

// MustStandAlone reports whether op's result must be hidden from NVIDIA's assembler, which
// would merge max(max(a, -b), c) into one instruction, and lose the negation.
func MustStandAlone(op *ir.Op) bool {
	return (op.Code == ir.Min || op.Code == ir.Max) && op.Result().Type == ir.I32
}

// MaxArguments is the most arguments that reach a task directly. With more, its
// only argument is the address of a device's copy of them all.
const MaxArguments = 100

// SpillArguments makes a task with too many arguments read them from memory.
func SpillArguments(task *ir.Func) {
	if task.RecordSize <= 8*MaxArguments {
		return
	}
	var record *ir.Value
	task.RecordSize = 8
	ir.RewriteOuterFirst(task, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if record == nil {
			record = b.Param(ir.Ptr, 0)
			record.Def.Buffer = task.NewBuffer(ir.Buffer{Name: "arguments", Kind: ir.AllocBuffer, ElemSize: 8})
		}
		if op.Code == ir.Param {
			op.Code, op.Args, op.Imm = ir.Load, tuple{record, b.Int(op.Imm)}, 0
		}
		return nil, false
	})
}

// A Space is a kind of device memory.
type Space int

// The spaces.
const (
	Global  Space = iota
	Shared        // of a group
	Private       // of a thread
)

// SpaceOf says what a pointer in a task points into.
func SpaceOf(p *ir.Value) Space {
	for p.Is(ir.Addr) {
		p = p.Arg(0)
	}
	switch {
	case !p.Is(ir.Alloc):
		return Global
	case p.Def.Has(ir.Shared):
		return Shared
	}
	return Private
}
