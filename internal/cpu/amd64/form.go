package amd64

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A form is a row of the table, or a macro. What follows the mnemonic in its
// name, from "." or "#" on, tells rows apart.
type form struct {
	name   string
	id     uint16
	fields []byte // a letter for each operand
	memory string // the size of a memory operand; empty if there can be none

	vex, evex bool
	prefix    byte // as VEX's pp: none, 66, F3, F2
	opMap     byte // as VEX's mmmmm: none, 0F, 0F38, 0F3A
	opcode    byte
	extension byte
	w         wBit
	length    int // fixed vector length in bytes, or 0

	commutes bool      // the two sources may change places
	expand   expansion // how to get from three-address code to this row, if it takes more than listing the operands
}

type wBit uint8

const (
	wClear wBit = iota
	wUnderEVEX
	wSet
	wBySize
)

// memoryBytes returns how much an instruction of the given size reads or
// writes through its memory operand.
func (f *form) memoryBytes(size int) int {
	if shift := strings.Index("xhqo", f.memory); shift >= 0 && f.memory != "" {
		return size >> shift
	}
	n, _ := strconv.Atoi(f.memory) // 0 if it has no memory operand
	return n
}

type table struct {
	forms  []*form
	byName map[string]*form
}

var instructions = sync.OnceValue(func() *table {
	t := &table{byName: make(map[string]*form, 512)}
	t.addGeneral()
	t.addFloat()
	t.addInteger()
	t.addMoves()
	t.addMask()
	t.addMacros()
	return t
})

func (t *table) form(name string) *form {
	f := t.byName[name]
	if f == nil {
		panic("amd64: no instruction " + name)
	}
	return f
}

func (t *table) add(name, operands, encoding string) *form {
	f := &form{name: name, id: uint16(len(t.forms))}
	t.forms, t.byName[name] = append(t.forms, f), f
	for operand := range strings.FieldsSeq(operands) {
		f.fields, f.memory = append(f.fields, operand[0]), f.memory+operand[1:]
	}
	words := strings.Fields(encoding)
	if len(words) > 0 {
		f.vex, f.evex = strings.Contains(words[0], "V"), strings.Contains(words[0], "E")
		for _, word := range words[1:] {
			f.parse(word)
		}
	}
	return f
}

func (f *form) parse(word string) {
	prefix := slices.Index([]string{"", "66", "F3", "F2"}, word)
	opMap := slices.Index([]string{"", "0F", "0F38", "0F3A"}, word)
	w := slices.Index([]string{"", "EW", "W", "Wy"}, word)
	switch {
	case prefix > 0 && f.prefix == 0 && (f.opMap == 0 || f.opcode != 0): // 66, F2 and F3 are opcodes too
		f.prefix = byte(prefix)
	case opMap > 0:
		f.opMap = byte(opMap)
	case w > 0:
		f.w = max(f.w, wBit(w))
	case word[0] == '/':
		f.extension = word[1] - '0'
	case word[0] == 'L':
		f.length = 16 << (word[1] - '0')
	default:
		opcode, err := strconv.ParseUint(word, 16, 8)
		if err != nil {
			panic("amd64: bad row for " + f.name)
		}
		f.opcode = byte(opcode)
	}
}

// addLane adds the member of a family. Its suffix replaces a % in the name, or ends it.
func (t *table) addLane(family string, l lane, operands, encoding string) {
	before, after, _ := strings.Cut(family, "%")
	t.add(before+l.suffix+after, operands, encoding+" "+l.prefix+" "+l.w)
}

// addIntegers adds a family for bytes, words, doublewords and quadwords. An
// empty encoding is a member that does not exist.
func (t *table) addIntegers(family, operands string, encodings ...string) {
	for i, encoding := range encodings {
		if encoding != "" {
			t.addLane(family, integers[i], operands, encoding)
		}
	}
}

func hex(opcode int) string { return strconv.FormatInt(int64(opcode), 16) }
