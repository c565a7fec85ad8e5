package gpu

// This file finds words that were taken apart and put together again, as those
// of a wide access are when bytes are only moved:
//
//	u32(u8(w)) | u32(u8(w>>8))<<8 | u32(u8(w>>16))<<16 | w&0xff000000  =>  w

import "github.com/weft-go/weft/internal/ir"

// A bitField is the integer word<<shift & mask. The shift may be negative.
type bitField struct {
	word  *ir.Value
	shift int64
	mask  uint64
}

func lowBits(t ir.Type) uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// Repack replaces each such copy of a loaded word by the word.
func Repack(task *ir.Func) {
	fields := map[*ir.Value]bitField{}
	ir.Rewrite(task, func(_ *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Load || op.Code == ir.LoadWide {
			for _, word := range op.Results {
				if word.Type.IsInt() {
					fields[word] = bitField{word, 0, lowBits(word.Type)}
				}
			}
		} else if f, ok := fieldOf(op, fields); ok {
			if op.Code == ir.Or && f == fields[f.word] && f.word.Type == op.Result().Type {
				return tuple{f.word}, true
			}
			fields[op.Result()] = f
		}
		return nil, false
	})
}

func fieldOf(op *ir.Op, fields map[*ir.Value]bitField) (f bitField, ok bool) {
	if !op.Code.IsArithmetic() || !op.Result().Type.IsInt() || fields[op.Args[0]].word == nil {
		return f, false
	}
	t, x, y := op.Result().Type, op.Args[0], op.Args[len(op.Args)-1]
	switch f = fields[x]; {
	case op.Code == ir.Bitcast, op.Code == ir.Convert && (!x.Type.IsSigned() || t.Size() <= x.Type.Size()):
	case op.Code == ir.And && y.IsConst():
		f.mask &= y.Bits
	case op.Code == ir.Shl && y.IsConst():
		f.shift, f.mask = f.shift+int64(y.Bits), f.mask<<y.Bits
	case op.Code == ir.Shr && y.IsConst() && !t.IsSigned():
		f.shift, f.mask = f.shift-int64(y.Bits), f.mask>>y.Bits
	case op.Code == ir.Or && fields[y].word == f.word && fields[y].shift == f.shift:
		f.mask |= fields[y].mask
	default:
		return f, false
	}
	f.mask &= lowBits(t)
	return f, true
}
