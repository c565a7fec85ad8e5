package amd64

// This file selects the operations that move values between lanes.

import (
	"slices"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

// A vector is registers with the same number of lanes in each.
type vector struct {
	parts []reg
	lanes int
}

// A lanePick is one lane of one register.
type lanePick struct {
	reg  reg
	lane int
}

func (v vector) lane(l int) lanePick { return lanePick{v.parts[l/v.lanes], l % v.lanes} }

func (s *selector) rearrange(op *ir.Op) []reg {
	t := op.Result().Type
	sh := s.shapeOf(t)
	switch op.Code {
	case ir.Splat:
		if t.IsBool() {
			return s.splatMask(op.Args[0], t.Lanes(), s.MaskWidth(op.Result()))
		}
		return slices.Repeat([]reg{s.broadcast(op.Args[0], sh.size())}, sh.parts)
	case ir.Ramp:
		return each(sh.parts, func(i int) reg {
			return s.tabulated(t.Size(), sh.lanes, func(l int) int64 { return int64(i*sh.lanes+l) * op.Imm })
		})
	case ir.First:
		if t.IsFloat() {
			return s.parts(op.Args[0])[:1]
		}
		return []reg{s.op("vmov"+sizeLetter(wordSize(t))+".out", 16, s.one(op.Args[0]))}
	case ir.Insert:
		if op.Args[0].IsInt(0) && op.Imm == 0 && t.Size() >= 4 {
			return []reg{s.op("vmov"+suffix(t), 16, s.one(op.Args[1]))}
		}
		return []reg{s.withImm("vpinsr"+suffix(t), 16, op.Imm, s.one(op.Args[0]), s.one(op.Args[1]))}
	}
	var all []lanePick
	for _, arg := range op.Args {
		source := vector{s.parts(arg), s.shapeOf(arg.Type).lanes}
		for l := range arg.Type.Lanes() {
			all = append(all, source.lane(l))
		}
	}
	picks := op.Picks()
	return s.shuffle(t.Size(), t.Lanes(), func(l int) lanePick { return all[picks[l]] })
}

func (s *selector) broadcast(v *ir.Value, size int) reg {
	name, x := "vpbroadcast"+sizeLetter(v.Type.Size()), s.one(v)
	switch {
	case v.Type.IsFloat():
	case s.AVX512:
		name += ".general"
	default:
		x = s.op("vmov"+sizeLetter(wordSize(v.Type)), 16, x)
	}
	return s.op(name, size, x)
}

func (s *selector) shuffle(laneBytes, lanes int, from func(l int) lanePick) []reg {
	sh := s.shapeFor(lanes, laneBytes)
	return each(sh.parts, func(i int) reg {
		picks := make([]lanePick, sh.lanes)
		for l := range picks {
			picks[l] = from(i*sh.lanes + l)
		}
		return s.shufflePart(laneBytes, picks)
	})
}

// isPiece reports whether picks are an aligned run of one register.
func isPiece(picks []lanePick) bool {
	for l, p := range picks {
		if p != (lanePick{picks[0].reg, picks[0].lane + l}) {
			return false
		}
	}
	return picks[0].lane%len(picks) == 0
}

// runLength returns the lanes in each of the pieces that picks consist of, if
// there are few enough to join, and otherwise 0.
func runLength(picks []lanePick, laneBytes int) int {
	for run := len(picks) / 2; run == len(picks)/2 || run*laneBytes >= 16; run /= 2 {
		if run > 0 && !slices.ContainsFunc(slices.Collect(slices.Chunk(picks, run)), func(chunk []lanePick) bool { return !isPiece(chunk) }) {
			return run
		}
	}
	return 0
}

func (s *selector) shufflePart(laneBytes int, picks []lanePick) reg {
	bytes, first, run := laneBytes*len(picks), picks[0], runLength(picks, laneBytes)
	size := max(bytes, 16)
	var sources []reg
	for _, p := range picks {
		for p.lane*laneBytes >= size {
			size *= 2
		}
		if !slices.Contains(sources, p.reg) {
			sources = append(sources, p.reg)
		}
	}
	piece := func(p lanePick, bytes int) reg { return s.piece([]reg{p.reg}, p.lane*laneBytes, bytes) }
	switch {
	case isPiece(picks):
		return piece(first, bytes)
	case first.lane == 0 && !slices.ContainsFunc(picks, func(p lanePick) bool { return p != first }):
		return s.op("vpbroadcast"+sizeLetter(laneBytes), size, first.reg)
	case run > 1 && (!s.AVX512 || !slices.ContainsFunc(picks, func(p lanePick) bool { return p.lane >= run })):
		return s.join(each(len(picks)/run, func(i int) reg { return piece(picks[i*run], run*laneBytes) }), run*laneBytes)[0]
	case s.AVX512 && (size > 16 || len(sources) > 1):
		return s.permute(laneBytes, size, picks, sources)
	case laneBytes >= 4 && size == 32:
		return s.permuteWords(refine(picks, laneBytes/4), sources)
	}
	return s.permuteBytes(size, refine(picks, laneBytes), sources)
}

// refine splits each lane into n.
func refine(picks []lanePick, n int) (finer []lanePick) {
	for _, p := range picks {
		for k := range n {
			finer = append(finer, lanePick{p.reg, p.lane*n + k})
		}
	}
	return finer
}

// permute uses AVX-512, and takes in one more source at each step.
func (s *selector) permute(laneBytes, size int, picks []lanePick, sources []reg) reg {
	lanes, result := size/laneBytes, sources[0]
	order := func(next reg, moved bool) reg {
		return s.tabulated(laneBytes, lanes, func(l int) int64 {
			switch {
			case l < len(picks) && picks[l].reg == next:
				return int64(lanes + picks[l].lane)
			case l < len(picks) && !moved:
				return int64(picks[l].lane)
			}
			return int64(l)
		})
	}
	if len(sources) == 1 {
		return s.op("vperm"+sizeLetter(laneBytes), size, order(0, false), result)
	}
	for k, next := range sources[1:] {
		in := s.inst("vpermt2"+sizeLetter(laneBytes), size, result, order(next, k > 0), next)
		in.Traits, in.Foldable = cpu.Destructive|cpu.EarlyClobber, 0b100
		result = s.define(in)
	}
	return result
}

// permuteWords moves the 4-byte lanes of each source into place, and blends them.
func (s *selector) permuteWords(picks []lanePick, sources []reg) (result reg) {
	for _, source := range sources {
		var order [8]int64
		taken, inPlace := int64(0), true
		for l, p := range picks {
			if p.reg == source {
				order[l], taken, inPlace = int64(p.lane), taken|1<<l, inPlace && p.lane == l
			}
		}
		if !inPlace {
			source = s.op("vpermd", 32, s.tabulated(4, 8, func(l int) int64 { return order[l] }), source)
		}
		if result != 0 {
			source = s.withImm("vpblendd", 32, taken, result, source)
		}
		result = source
	}
	return result
}

// permuteBytes uses vpshufb, which stays within each half of a register. So a
// source is used as it is, and with its halves swapped.
func (s *selector) permuteBytes(size int, picks []lanePick, sources []reg) (result reg) {
	const zeroLane, swapHalves = -1, 0b01_00_11_10
	for _, source := range sources {
		for _, crosses := range []bool{false, true} {
			wanted := func(l int) bool {
				return l < len(picks) && picks[l].reg == source && (picks[l].lane/16 != l/16) == crosses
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
			r = s.op("vpshufb", size, r, s.tabulated(1, size, func(l int) int64 {
				if wanted(l) {
					return int64(picks[l].lane % 16)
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
