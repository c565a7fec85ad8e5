package amd64

// This file selects the operations that move values between lanes.

import (
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

func (s *selector) FirstLane(v *ir.Value) reg {
	return s.op("vmov"+sizeLetter(cpu.WordSize(v.Type))+".out", 16, s.One(v))
}

func (s *selector) Insert(op *ir.Op) reg {
	t := op.Result().Type
	if cpu.StartsVector(op) {
		return s.op("vmov"+suffix(t), 16, s.One(op.Args[1]))
	}
	return s.withImm("vpinsr"+suffix(t), 16, op.Imm, s.One(op.Args[0]), s.One(op.Args[1]))
}

func (s *selector) Broadcast(v *ir.Value, sh cpu.Shape) reg {
	if v.Type.IsBool() {
		return s.splatMask(v, sh)
	}
	name, x := "vpbroadcast"+sizeLetter(v.Type.Size()), s.One(v)
	switch {
	case v.Type.IsFloat():
	case s.AVX512:
		name += ".general"
	default:
		x = s.op("vmov"+sizeLetter(cpu.WordSize(v.Type)), 16, x)
	}
	return s.op(name, sh.Size(), x)
}

func (s *selector) Lookup(op *ir.Op) []reg {
	t, table := op.Result().Type, s.One(op.Args[1])
	size := max(s.ShapeOf(t).Size(), s.ShapeOf(op.Args[1].Type).Size())
	if !s.AVX512 && t.Size() == 1 && size > 16 { // vpshufb stays within each half
		table = s.join([]reg{table, table}, 16)[0]
	}
	return cpu.Partwise([][]reg{s.Parts(op.Args[0])}, func(index [3]reg) reg {
		switch {
		case len(op.Args) > 2:
			return s.permuteTwo(t.Size(), size, table, index[0], s.One(op.Args[2]))
		case t.Size() == 1 && (size == 16 || !s.AVX512):
			return s.op("vpshufb", size, table, index[0])
		}
		return s.op("vperm"+suffix(t.Unsigned()), max(size, 32), index[0], table)
	})
}

// permuteTwo picks lanes from low and high, as if they were joined.
func (s *selector) permuteTwo(laneBytes, size int, low, order, high reg) reg {
	in := s.inst("vpermt2"+sizeLetter(laneBytes), size, low, order, high)
	in.Traits, in.Foldable = cpu.Destructive|cpu.EarlyClobber, 0b100
	return s.define(in)
}

// runLength returns the lanes in each of the pieces that picks consist of, if
// there are few enough to join, and otherwise 0.
func runLength(picks []cpu.Pick, laneBytes int) int {
	for run := len(picks) / 2; run > 0 && (run == len(picks)/2 || run*laneBytes >= 16); run /= 2 {
		if !slices.ContainsFunc(slices.Collect(slices.Chunk(picks, run)), func(chunk []cpu.Pick) bool { return !cpu.IsPiece(chunk) }) {
			return run
		}
	}
	return 0
}

func (s *selector) ShufflePart(laneBytes int, picks []cpu.Pick) reg {
	bytes, first, run := laneBytes*len(picks), picks[0], runLength(picks, laneBytes)
	size, sources := max(bytes, 16), cpu.Sources(picks)
	for _, p := range picks {
		for p.Lane*laneBytes >= size {
			size *= 2
		}
	}
	piece := func(p cpu.Pick, bytes int) reg { return s.piece([]reg{p.Reg}, p.Lane*laneBytes, bytes) }
	switch {
	case cpu.IsPiece(picks):
		return piece(first, bytes)
	case first.Lane == 0 && cpu.IsUniform(picks):
		return s.op("vpbroadcast"+sizeLetter(laneBytes), size, first.Reg)
	case !s.AVX512 && run*laneBytes == 16 && max(first.Lane, picks[run].Lane) > 0:
		return s.withImm("vperm2f128", 32, int64(first.Lane/run|(2+picks[run].Lane/run)<<4), first.Reg, picks[run].Reg)
	case run > 1 && (!s.AVX512 || !slices.ContainsFunc(picks, func(p cpu.Pick) bool { return p.Lane >= run })):
		return s.join(cpu.Each(len(picks)/run, func(i int) reg { return piece(picks[i*run], run*laneBytes) }), run*laneBytes)[0]
	case s.AVX512 && (size > 16 || len(sources) > 1):
		return s.permute(laneBytes, size, picks, sources)
	}
	if r := s.shuffleBlocks(laneBytes, size, picks); r != 0 {
		return r
	}
	if laneBytes >= 4 {
		return s.permuteWords(size, cpu.Refine(picks, laneBytes/4), sources)
	}
	return s.permuteBytes(size, cpu.Refine(picks, laneBytes), sources)
}

// permute uses AVX-512, and takes in one more source at each step.
func (s *selector) permute(laneBytes, size int, picks []cpu.Pick, sources []reg) reg {
	lanes, result := size/laneBytes, sources[0]
	order := func(next reg, moved bool) reg {
		return s.Tabulated(laneBytes, lanes, func(l int) int64 {
			switch {
			case l < len(picks) && picks[l].Reg == next:
				return int64(lanes + picks[l].Lane)
			case l < len(picks) && !moved:
				return int64(picks[l].Lane)
			}
			return int64(l)
		})
	}
	if len(sources) == 1 {
		return s.op("vperm"+sizeLetter(laneBytes), size, order(0, false), result)
	}
	for k, next := range sources[1:] {
		result = s.permuteTwo(laneBytes, size, result, order(next, k > 0), next)
	}
	return result
}

// shuffleBlocks returns 0 unless one instruction makes each 16 bytes from the same 16 of two sources.
func (s *selector) shuffleBlocks(laneBytes, size int, picks []cpu.Pick) reg {
	lanes := 16 / laneBytes
	repeats := func(k int) cpu.Pick {
		return cpu.Pick{Reg: picks[k%lanes].Reg, Lane: picks[k%lanes].Lane%lanes + k/lanes*lanes}
	}
	if len(picks) < lanes || len(cpu.Sources(picks)) != 2 || !cpu.Follows(picks, repeats) {
		return 0
	}
	for half, name := range []string{"vpunpckl", "vpunpckh"} {
		if cpu.Follows(picks[:lanes], func(k int) cpu.Pick { return cpu.Pick{Reg: picks[k%2].Reg, Lane: (half*lanes + k) / 2} }) {
			return s.op(name+map[int]string{1: "bw", 2: "wd", 4: "dq", 8: "qdq"}[laneBytes], size, picks[0].Reg, picks[1].Reg)
		}
	}
	w := cpu.Refine(picks, laneBytes/4)
	if w == nil || w[0].Reg != w[1].Reg || w[2].Reg != w[3].Reg {
		return 0
	}
	return s.withImm("vshufps", size, int64(w[0].Lane|w[1].Lane<<2|w[2].Lane<<4|w[3].Lane<<6), w[0].Reg, w[2].Reg)
}

// permuteWords moves the 4-byte lanes of each source into place, and blends them.
// If no two sources give the same lane, it blends first and moves just once.
func (s *selector) permuteWords(size int, picks []cpu.Pick, sources []reg) (result reg) {
	blendsFirst := !slices.ContainsFunc(picks, func(p cpu.Pick) bool {
		return slices.ContainsFunc(picks, func(q cpu.Pick) bool { return p.Lane == q.Lane && p.Reg != q.Reg })
	})
	all := map[int]int{}
	for _, source := range sources {
		moves, taken := map[int]int{}, int64(0)
		for l, p := range picks {
			if p.Reg == source {
				all[l], moves[l], taken = p.Lane, p.Lane, taken|1<<cpu.Either(blendsFirst, p.Lane, l)
			}
		}
		if !blendsFirst {
			source = s.moveWords(size, source, moves)
		}
		if result != 0 {
			source = s.withImm("vpblendd", size, taken, result, source)
		}
		result = source
	}
	if blendsFirst {
		return s.moveWords(size, result, all)
	}
	return result
}

// moveWords gives each 4-byte lane l that matters lane from[l] of x, by the cheapest instruction.
func (s *selector) moveWords(size int, x reg, from map[int]int) reg {
	holds := func(test func(l, source int) bool) bool {
		for l, source := range from {
			if !test(l, source) {
				return false
			}
		}
		return true
	}
	var words, pairs int
	for l, source := range from {
		words, pairs = words|source%4<<(l%4*2), pairs|source/2<<(l/2*2)
	}
	switch {
	case holds(func(l, source int) bool { return l == source }):
		return x
	case holds(func(l, source int) bool { return source == l&^3+words>>(l%4*2)&3 }):
		return s.withImm("vpshufd", size, int64(words), x)
	case holds(func(l, source int) bool { return source == 2*(pairs>>(l/2*2)&3)+l%2 }):
		return s.withImm("vpermq#", 32, int64(pairs), x)
	case holds(func(l, source int) bool { return l/4 == source/4 }):
		return s.op("vpshufb", size, x, s.Tabulated(1, size, func(b int) int64 { return int64(from[b/4]%4*4 + b%4) }))
	}
	return s.op("vpermd", 32, s.Tabulated(4, 8, func(l int) int64 { return int64(from[l]) }), x)
}

// permuteBytes uses vpshufb, which stays within each half of a register. So a
// source is used as it is, and with its halves swapped.
func (s *selector) permuteBytes(size int, picks []cpu.Pick, sources []reg) (result reg) {
	const zeroLane, swapHalves = -1, 0b01_00_11_10
	for _, source := range sources {
		for _, crosses := range []bool{false, true} {
			wanted := func(l int) bool {
				return l < len(picks) && picks[l].Reg == source && (picks[l].Lane/16 != l/16) == crosses
			}
			needed := false
			for l := range picks {
				needed = needed || wanted(l)
			}
			if !needed {
				continue
			}
			r := source
			if crosses {
				r = s.withImm("vpermq#", 32, swapHalves, source)
			}
			r = s.op("vpshufb", size, r, s.Tabulated(1, size, func(l int) int64 {
				if wanted(l) {
					return int64(picks[l].Lane % 16)
				}
				return zeroLane
			}))
			if result != 0 {
				r = s.op("vorps", size, result, r)
			}
			result = r
		}
	}
	return result
}
