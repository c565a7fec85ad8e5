package amd64

// This file selects conversions. Those that change the size of a lane also
// change how a vector is cut into registers.

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

var conversions = map[[2]ir.Type]string{
	{ir.F32, ir.F64}: "vcvtps2pd", {ir.F64, ir.F32}: "vcvtpd2ps",
	{ir.I32, ir.F32}: "vcvtdq2ps", {ir.I32, ir.F64}: "vcvtdq2pd", {ir.I64, ir.F32}: "vcvtqq2ps", {ir.I64, ir.F64}: "vcvtqq2pd",
	{ir.F32, ir.I32}: "vcvttps2dq", {ir.F64, ir.I32}: "vcvttpd2dq", {ir.F32, ir.I64}: "vcvttps2qq", {ir.F64, ir.I64}: "vcvttpd2qq",
}

func (s *selector) Convert(op *ir.Op) []reg {
	v, from, to := op.Args[0], op.Args[0].Type, op.Result().Type
	switch {
	case !to.IsVector():
		return []reg{s.convertScalar(op)}
	case op.Code == ir.Saturate:
		return s.pack(s.Parts(v), from.Size(), to, false)
	case from.IsBool():
		return s.ones(v, to)
	case from.IsInt() && to.IsInt() && from.Size() < to.Size():
		name := cpu.Either(from.IsSigned(), "vpmovsx", "vpmovzx") + suffix(from) + suffix(to)
		return s.widen(name, s.Parts(v), to.Lanes(), from.Size(), to.Size())
	case from.IsInt() && to.IsInt():
		return s.narrow(s.Parts(v), to.Lanes(), from.Size(), to.Size(), false)
	}
	name := conversions[[2]ir.Type{from.Elem(), to.Elem()}]
	if from.Size() <= to.Size() {
		return s.widen(name, s.Parts(v), to.Lanes(), from.Size(), to.Size())
	}
	sh := s.ShapeOf(from)
	return s.join(s.partwise(name, sh.Size(), 0, s.Parts(v)), sh.Bytes/2)
}

func (s *selector) convertScalar(op *ir.Op) reg {
	v, from, to := op.Args[0], op.Args[0].Type, op.Result().Type
	switch {
	case cpu.IsGeneral(from) && cpu.IsGeneral(to):
		return s.extended(v)
	case op.Code == ir.Bitcast && to.IsFloat():
		return s.op("vmov"+sizeLetter(to.Size()), 16, s.One(v))
	case op.Code == ir.Bitcast:
		return s.op("vmov"+sizeLetter(to.Size())+".out", 16, s.One(v))
	case to.IsInt():
		return s.op("vcvtt"+suffix(from)+"2si", to.Size(), s.One(v))
	}
	// These keep the upper lanes of an operand; zero spares them a false dependence.
	zero := s.Repeated(0, 8, 16)
	switch {
	case from.IsFloat():
		return s.op("vcvt"+suffix(from)+"2"+suffix(to), 16, zero, s.One(v))
	case from == ir.I32:
		return s.op("vcvtsi2"+suffix(to), 4, zero, s.One(v))
	}
	return s.op("vcvtsi2"+suffix(to), 8, zero, s.extended(v))
}

// piece returns a register that starts with the given bytes of a vector. Their
// number is a power of two that divides offset.
func (s *selector) piece(parts []reg, offset, bytes int) reg {
	r, offset := parts[offset/s.VectorBytes()], offset%s.VectorBytes()
	if bytes == 32 && offset == 32 {
		return s.withImm("vextractf64x4", 64, 1, r)
	}
	if offset >= 16 {
		r = s.withImm("vextractf128", cpu.Either(offset < 32, 32, 64), int64(offset/16), r)
	}
	if offset%16 != 0 {
		r = s.withImm("vpsrldq", 16, int64(offset%16), r)
	}
	return r
}

// join packs pieces of the given size into as few registers as hold them.
func (s *selector) join(pieces []reg, bytes int) []reg {
	for ; len(pieces) > 1 && bytes < s.VectorBytes(); bytes *= 2 {
		name := map[int]string{2: "vpunpcklwd", 4: "vpunpckldq", 8: "vpunpcklqdq", 16: "vinsertf128", 32: "vinsertf64x4"}[bytes]
		pieces = cpu.Each(len(pieces)/2, func(i int) reg { return s.withImm(name, max(2*bytes, 16), 1, pieces[2*i], pieces[2*i+1]) })
	}
	return pieces
}

// widen applies an instruction that reads lanes of one size and writes lanes at least as large.
func (s *selector) widen(name string, parts []reg, lanes, from, to int) []reg {
	sh := s.ShapeFor(lanes, to)
	return cpu.Each(sh.Parts, func(i int) reg { return s.op(name, sh.Size(), s.piece(parts, i*sh.Lanes*from, sh.Lanes*from)) })
}

// narrow keeps the low end of each lane. The lanes of a mask need no clearing
// before they are packed.
func (s *selector) narrow(parts []reg, lanes, from, to int, isMask bool) []reg {
	if s.AVX512 {
		perPart := s.ShapeFor(lanes, from).Bytes / to
		return s.Shuffle(to, lanes, func(l int) cpu.Pick { return cpu.PickOf(parts, perPart, l*from/to) })
	}
	return s.pack(parts, from, ir.IntType(to, isMask).Vector(lanes), !isMask)
}

// pack halves signed lanes until they are those of type t. It saturates them, unless
// it truncates; lanes of 64 bits it can only truncate.
//
// The instructions pack each 16 bytes apart, which one shuffle at the end makes up for.
func (s *selector) pack(parts []reg, from int, t ir.Type, truncates bool) []reg {
	const evenWords = 0b10_00_10_00
	sh := s.ShapeFor(t.Lanes(), from)
	for size := from; size > t.Size(); size /= 2 {
		if truncates && size < 8 {
			register := ir.IntType(size, false).Vector(sh.Size() / size)
			parts, truncates = s.withBits("vandps", register, parts, 1<<t.Bits()-1), false
		}
		name := "vshufps"
		if size < 8 {
			name = cpu.Either(t.IsSigned() || size > 2*t.Size(), "vpackss", "vpackus") + sizeLetter(size) + sizeLetter(size/2)
		}
		parts = cpu.Each((len(parts)+1)/2, func(i int) reg {
			return s.withImm(name, sh.Size(), evenWords, parts[2*i], parts[min(2*i+1, len(parts)-1)])
		})
	}
	blocks, merged := sh.Size()/16, from/t.Size() // in each source, and the sources in each register
	return s.Shuffle(16/merged, sh.Parts*blocks, func(k int) cpu.Pick {
		source := k / blocks
		return cpu.Pick{Reg: parts[source/merged], Lane: k%blocks*merged + source%merged}
	})
}
