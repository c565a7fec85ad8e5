package arm64

// This file selects conversions. The instructions saturate as ir.Convert does.

import (
	"math"

	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/ir"
)

func (s *selector) Convert(op *ir.Op) []reg {
	v, from, to := op.Args[0], op.Args[0].Type, op.Result().Type
	switch {
	case op.Code == ir.RawConvert:
		return s.rawConvert(v, to)
	case !to.IsVector():
		return []reg{s.convertScalar(op)}
	case from.IsBool():
		return s.partwise("neg.v", to.Size(), 0, s.MaskParts(v, to.Size()))
	case from.IsFloat():
		return s.convertFloats(v, to)
	case to.IsFloat():
		return s.partwise(sign(from)+"cvtf.v", to.Size(), 0, s.resize(s.Parts(v), from, to.Size()))
	}
	return s.resize(s.Parts(v), from, to.Size())
}

func (s *selector) convertScalar(op *ir.Op) reg {
	v, from, to := op.Args[0], op.Args[0].Type, op.Result().Type
	switch {
	case cpu.IsGeneral(from) && cpu.IsGeneral(to):
		return s.extended(v, 8)
	case op.Code == ir.Bitcast:
		return s.op(sized(cpu.Either(to.IsFloat(), "fmov.", "fmov.out"), to.Size()), to.Size(), s.One(v))
	case to.IsInt():
		return s.op(sized("fcvtz"+sign(to)+".", to.Size()), from.Size(), s.One(v))
	case from.IsFloat():
		return s.op(sized("fcvt.", from.Size()), from.Size(), s.One(v))
	}
	return s.op(sized(sign(from)+"cvtf.", cpu.WordSize(from)), to.Size(), s.word(v))
}

func (s *selector) convertFloats(v *ir.Value, to ir.Type) []reg {
	parts, size := s.Parts(v), v.Type.Size()
	if size < to.Size() {
		parts, size = s.long(0, "fcvtl", to, nil, parts), 8
	}
	narrowing := "fcvtn"
	if to.IsInt() {
		parts, narrowing = s.partwise("fcvtz"+sign(to)+".v", size, 0, parts), sign(to)+"qxtn"
	}
	if size == to.Size() {
		return parts
	}
	return cpu.Each(s.ShapeOf(to).Parts, func(i int) reg {
		low := s.op(narrowing, 4, parts[2*i])
		if len(parts) == 1 {
			return low
		}
		return s.onto(narrowing+"2", 4, 0, low, parts[2*i+1])
	})
}

func (s *selector) rawConvert(v *ir.Value, to ir.Type) []reg {
	least, _ := to.Limits()
	limit := s.Source.Float(v.Type, math.Ldexp(1, to.Bits()-1))
	inRange := s.Derive(ir.Lt, to.With(ir.Bool), v, limit) // what is too low saturates to the least anyway
	return s.Parts(s.Derive(ir.Select, to, inRange, s.Derive(ir.Convert, to, v), s.Source.Const(to, least)))
}

// resize extends or truncates the lanes of a vector of integers of type t.
func (s *selector) resize(parts []reg, t ir.Type, to int) []reg {
	for size := t.Size(); size < to; size *= 2 {
		parts = s.long(0, sign(t)+"xtl", t.With(ir.IntType(2*size, false)), nil, parts)
	}
	for size := t.Size(); size > to; size /= 2 {
		parts = s.pairwise("uzp1", size/2, parts)
	}
	return parts
}

// pairwise applies an instruction that makes one register of each two. A lone one serves as both.
func (s *selector) pairwise(name string, size int, parts []reg) []reg {
	return cpu.Each((len(parts)+1)/2, func(i int) reg { return s.op(name, size, parts[2*i], parts[min(2*i+1, len(parts)-1)]) })
}
