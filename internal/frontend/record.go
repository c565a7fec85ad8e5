package frontend

// This file lays out the call record. Until the end it is not known which
// constants and variables a kernel really uses, so each access has an offset
// from the start of its own field.

import (
	"go/types"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

type callRecord struct {
	fields  []Field
	fieldOf map[*ir.Op]int // for each Param and Result
}

// addField adds a field that the kernel reads, and returns its value.
func (l *lowering) addField(field Field, name string) value {
	t, index := field.Type, len(l.record.fields)
	if field.ByAddress {
		field.Type, t = types.Typ[types.UnsafePointer], types.NewPointer(t)
	}
	l.record.fields = append(l.record.fields, field)
	v := l.gather(t, func(leaf leaf) atom {
		return l.read(leaf, func() *ir.Value {
			v := l.prologue.Param(leaf.typ, leaf.offset)
			v.Name, l.record.fieldOf[v.Def] = name+leaf.path, index
			return v
		})
	})
	if !field.ByAddress {
		return v
	}
	parts := l.scalars(v)
	l.nonNil[parts[0]] = true
	return place{typ: elemOf(t), base: parts[0], offset: parts[1]}.owned()
}

// constantData returns the base of some bytes that never change.
func (l *lowering) constantData(data string) *ir.Value {
	if l.constant[data] == nil {
		base := l.scalars(l.addField(Field{Kind: Constant, Type: types.Typ[types.String], Data: data}, "constant"))[0]
		l.constant[data], l.texts[base] = base, data
	}
	return l.constant[data]
}

func (l *lowering) stringValue(s string, t types.Type) value {
	if s == "" {
		return l.zero(t)
	}
	return newValue(t, l.constantData(s), l.Int(0), l.Int(int64(len(s))))
}

// addResult adds the field of a result, and returns what writes it.
func (l *lowering) addResult(index int, t types.Type) func(value) {
	field, at := Field{Kind: Result, Type: t, Index: index}, len(l.record.fields)
	if field.ByAddress = l.shapes.isBig(t); field.ByAddress {
		out := l.view(l.addField(field, "result"))
		return func(v value) { l.store(out, v) }
	}
	if isError(t) {
		field.Kind, field.Type = ErrorResult, types.NewArray(types.Typ[types.Uint64], errorWords)
	}
	l.record.fields = append(l.record.fields, field)
	return func(v value) {
		if isError(t) {
			v = newValue(field.Type, l.scalars(v)...)
		}
		for i, leaf := range l.leavesOf(v.typ) {
			if x := l.resultLeaf(leaf, v.atoms[i:]); x != nil {
				l.Result(leaf.offset, x)
				l.record.fieldOf[l.Block.Terminator()] = at
			}
		}
	}
}

// resultLeaf returns what to write for a leaf, or nil for nothing. atoms starts at the leaf's.
func (l *lowering) resultLeaf(leaf leaf, atoms []atom) *ir.Value {
	switch {
	case leaf.role == offsetOf, atoms[0] == nilAtom{}, leaf.role == errorWord && atoms[0] == l.Func.Zero(ir.U64):
		return nil
	case leaf.role >= errorWord:
		l.refuse("a kernel cannot return a value of type %s here; return numbers, arrays, structs, slices, pointers, strings, or an error by itself", l.spell(leaf.of))
	case leaf.role != baseOf:
		return atoms[0].(*ir.Value)
	}
	parts := l.scalars(value{typ: leaf.of, atoms: atoms[:l.shapes.of(leaf.of).count]})
	base, offset := parts[0], parts[1]
	if len(parts) > 2 { // a pointer past the end would keep the next object alive
		offset = l.Select(l.Eq(parts[len(parts)-1], l.Int(0)), l.Int(0), offset)
	}
	return l.pointerTo(base, offset)
}

// layOut drops the variables and constants that nothing reads, and gives the
// other fields their places.
func (l *lowering) layOut() {
	fields := l.record.fields
	needed := make([]bool, len(fields))
	for _, op := range l.Func.Body.Ops {
		if index, ok := l.record.fieldOf[op]; ok {
			needed[index] = true
		}
	}
	var vars []*types.Var
	var kept []int
	for i, field := range fields {
		if needed[i] || field.Kind < Variable {
			vars, kept = append(vars, types.NewField(0, nil, "_", field.Type, false)), append(kept, i)
		}
	}
	l.record.fields = nil
	for i, offset := range sizes.Offsetsof(vars) {
		fields[kept[i]].Offset = offset
		l.record.fields = append(l.record.fields, fields[kept[i]])
	}
	l.Func.RecordSize = sizes.Sizeof(types.NewStruct(slices.Clone(vars), nil))
	for _, op := range l.Func.Body.Ops {
		if index, ok := l.record.fieldOf[op]; ok {
			op.Imm += fields[index].Offset
		}
	}
}
