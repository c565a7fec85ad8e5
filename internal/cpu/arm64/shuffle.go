package arm64

// This file selects the operations that move values between lanes.

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// lowBytes moves the start of a vector to a general register, and clears the rest of that.
func (s *selector) lowBytes(r reg, bytes int) reg {
	if bytes < 4 {
		return s.op("umov", bytes, r)
	}
	return s.op(sized("fmov.out", bytes), bytes, r)
}

func (s *selector) FirstLane(v *ir.Value) reg { return s.lowBytes(s.One(v), v.Type.Size()) }

func (s *selector) Insert(op *ir.Op) reg {
	size := op.Result().Type.Size()
	if cpu.StartsVector(op) {
		return s.op(sized("fmov.", size), size, s.One(op.Args[1]))
	}
	return s.onto("mov.insert", size, op.Imm, s.One(op.Args[0]), s.One(op.Args[1]))
}

func (s *selector) Broadcast(v *ir.Value, _ cpu.Shape) reg {
	if v.Type.IsBool() {
		return s.op("dup.general", 4, s.emit(cpu.UsesFlags, "csetm", 4, s.Test(v, true)))
	}
	return s.op(cpu.Either(v.Type.IsFloat(), "dup", "dup.general"), v.Type.Size(), s.One(v))
}

func (s *selector) Lookup(op *ir.Op) []reg {
	indices := s.Parts(op.Args[0])
	return cpu.Each(len(indices), func(i int) reg { return s.op("tbl", 1, s.One(op.Args[1]), indices[i]) })
}

// A permutation says which lane an instruction puts in lane k, of its two
// operands joined. Each has n lanes.
type permutation struct {
	name string
	from func(k, n int) int
}

var permutations = []permutation{
	{"zip1", func(k, n int) int { return k%2*n + k/2 }},
	{"zip2", func(k, n int) int { return k%2*n + k/2 + n/2 }},
	{"uzp1", func(k, _ int) int { return 2 * k }},
	{"uzp2", func(k, _ int) int { return 2*k + 1 }},
	{"trn1", func(k, n int) int { return k%2*n + k&^1 }},
	{"trn2", func(k, n int) int { return k%2*n + (k | 1) }},
}

func (s *selector) ShufflePart(laneBytes int, picks []cpu.Pick) reg {
	first, sources, half := picks[0], cpu.Sources(picks), len(picks)/2
	switch bytes := laneBytes * len(picks); {
	case cpu.IsPiece(picks) && first.Lane == 0:
		return first.Reg
	case cpu.IsPiece(picks):
		return s.withImm("dup", bytes, int64(first.Lane/len(picks)), first.Reg)
	case cpu.IsUniform(picks):
		return s.withImm("dup", laneBytes, int64(first.Lane), first.Reg)
	case len(sources) > 2 && len(cpu.Sources(picks[:half]))+len(cpu.Sources(picks[half:])) == len(sources):
		return s.op("zip1", bytes/2, s.ShufflePart(laneBytes, picks[:half]), s.ShufflePart(laneBytes, picks[half:]))
	}
	picks = cpu.Refine(picks, laneBytes)
	if len(sources) <= 2 {
		if r := s.permute(picks, laneBytes, [2]reg{first.Reg, sources[len(sources)-1]}); r != 0 {
			return r
		}
	}
	return s.lookUp(picks, sources)
}

// permute emits the one instruction that picks these bytes from two registers, if there is one.
func (s *selector) permute(picks []cpu.Pick, laneBytes int, sources [2]reg) reg {
	follows := func(from func(k int) int) bool {
		return cpu.Follows(picks, func(k int) cpu.Pick { return cpu.PickOf(sources[:], vectorBytes, from(k)) })
	}
	if start := picks[0].Lane; follows(func(k int) int { return start + k }) {
		return s.withImm("ext", 1, int64(start), sources[:]...)
	}
	for size := laneBytes; size < vectorBytes; size *= 2 {
		for _, p := range permutations {
			if follows(func(k int) int { return p.from(k/size, vectorBytes/size)*size + k%size }) {
				return s.op(p.name, size, sources[:]...)
			}
		}
	}
	return 0
}

// lookUp takes each source in turn as a table of bytes. An index beyond a table keeps what is there.
func (s *selector) lookUp(picks []cpu.Pick, sources []reg) (result reg) {
	for _, source := range sources {
		indices := s.Tabulated(1, len(picks), func(k int) int64 { return cpu.Either(picks[k].Reg == source, int64(picks[k].Lane), -1) })
		if result == 0 {
			result = s.op("tbl", 1, source, indices)
		} else {
			result = s.onto("tbx", 1, 0, result, source, indices)
		}
	}
	return result
}
