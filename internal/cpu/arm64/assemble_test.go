package arm64

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/weft-go/weft/internal/cpu"
)

var hexadecimal = regexp.MustCompile(`0x[0-9a-f]+`)

// disassemble spells all numbers in decimal.
func disassemble(code []byte) string {
	var lines []string
	for ; len(code) > 0; code = code[wordBytes:] {
		inst, err := arm64asm.Decode(code)
		if err != nil {
			return err.Error()
		}
		lines = append(lines, strings.TrimSpace(arm64asm.GNUSyntax(inst)))
	}
	return hexadecimal.ReplaceAllStringFunc(strings.Join(lines, "; "), func(hex string) string {
		n, _ := strconv.ParseUint(hex, 0, 64)
		return fmt.Sprint(int64(n))
	})
}

func spell(word uint32) string { return disassemble(binary.LittleEndian.AppendUint32(nil, word)) }

func spellRegister(kind byte, n uint8, size int, lane int64) string {
	letter := func(size int) string { return string("bhsdq"[log2(size)]) }
	vector := func(bytes, size int) string { return fmt.Sprintf("v%d.%d%s", n, bytes/size, letter(size)) }
	switch kind {
	case 'R':
		return fmt.Sprint(cpu.Either(size == 8, "x", "w"), n)
	case 'F':
		return fmt.Sprint(letter(size), n)
	case 'A':
		return fmt.Sprintf("[x%d]", n)
	case 'Y':
		return fmt.Sprint("b", n)
	case 'V':
		return vector(16, size)
	case 'H':
		return vector(8, size)
	case 'L':
		return vector(16, 2*size)
	case 'B':
		return vector(16, 1)
	case 'T':
		return "{" + vector(16, 1) + "}"
	case 'E', 'O':
		return fmt.Sprintf("v%d.%s[%d]", n, letter(size), lane)
	}
	return fmt.Sprint(strings.ToLower(string(kind)), n)
}

// mask returns a run of ones, rotated within its period and repeated.
func mask(period, ones, rotation int) (x uint64) {
	for at := 0; at < 64; at += period {
		x |= (1<<ones - 1) << at
	}
	return bits.RotateLeft64(x, rotation)
}

// randomImmediate avoids the values for which the disassembler prefers another name.
func randomImmediate(r *rand.Rand, f *form, kind string, size int) (imm int64, text string) {
	inWord := func(n int64) string { return fmt.Sprint("#", cpu.Either(size == 8, n, int64(uint32(n)))) }
	switch shift := 1 + r.Int64N(int64(8*size-1)); kind {
	case "#12":
		if imm = 1 + r.Int64N(1<<12-1); r.IntN(2) == 0 {
			return imm << 12, fmt.Sprintf("#%d, lsl #12", imm)
		}
	case "#16", "#^16":
		if imm, shift = 1+r.Int64N(1<<16-2), shift&^15; f.name == "movk" {
			return imm << shift, strings.TrimSuffix(fmt.Sprintf("#%d, lsl #%d", imm, shift), ", lsl #0")
		}
		imm = cpu.Either(kind == "#16", imm<<shift, ^(imm << shift))
		return imm, inWord(imm)
	case "#mask":
		period := 2 << r.IntN(int(log2(8*size)))
		imm = int64(mask(period, 1+r.IntN(period-1), r.IntN(period)))
		return imm, inWord(imm)
	case "#cond", "#^cond":
		imm = r.Int64N(14)
		return imm, strings.Fields("eq ne cs cc mi pl vs vc hi ls ge lt gt le")[imm]
	case "#lsl":
		return shift, fmt.Sprint("lsl #", shift)
	case "#byte":
		imm = r.Int64N(16)
	case "#widen", "#lanes":
		return 0, ""
	default:
		imm = shift
	}
	return imm, fmt.Sprint("#", imm)
}

func randomInstruction(r *rand.Rand, f *form, size int) (word uint32, want string) {
	var imm int64
	var regs []uint8
	var texts []string
	for k, n := range r.Perm(31)[:len(f.operands)] {
		operand, text := f.operands[k], ""
		if operand[0] == 'E' {
			imm = r.Int64N(int64(vectorBytes / size))
		}
		if operand[0] == '#' {
			imm, text = randomImmediate(r, f, operand, size)
		} else {
			regs, text = append(regs, uint8(n)), spellRegister(operand[0], uint8(n), size, imm)
		}
		texts = append(texts, text)
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(f.name, "#", ""), ".")
	return f.assemble(size, imm, regs...), strings.TrimSuffix(name+" "+strings.Join(texts, ", "), ", ")
}

func TestEveryRowDisassembles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range instructions().forms {
		for _, digit := range f.sizes {
			for range 40 {
				if word, want := randomInstruction(r, f, int(digit-'0')); spell(word) != want {
					t.Errorf("%08x is %s, want %s", word, spell(word), want)
					break
				}
			}
		}
	}
}

func TestBitmasksAreExactlyThoseThatExist(t *testing.T) {
	exists := map[uint64]bool{}
	for period := 2; period <= 64; period *= 2 {
		for k := range period * (period - 1) {
			exists[mask(period, 1+k/period, k%period)] = true
		}
	}
	for x := range exists {
		for flip := range 65 { // the last flips nothing
			y := x ^ 1<<flip
			if _, ok := bitmask(y, 8); ok != exists[y] {
				t.Fatalf("%#x: got %v", y, ok)
			}
		}
	}
}

func newTestEncoder() *encoder {
	f := &cpu.Func{Regs: []cpu.RegInfo{{}, {Physical: 1}, {Physical: 2}, {Physical: 3}, {Class: cpu.Vector, Physical: 4}, {Class: cpu.Vector, Physical: 5}}}
	return &encoder{table: instructions(), Text: cpu.Text{Func: f, Labels: map[cpu.Label]int{}}}
}

func TestTransfers(t *testing.T) {
	at := func(disp int32) cpu.Mem { return cpu.Mem{Area: cpu.InHeap, Base: 1, Disp: disp} }
	indexed := func(scale uint8, disp int32) cpu.Mem {
		return cpu.Mem{Area: cpu.InHeap, Base: 1, Index: 2, Scale: scale, Disp: disp}
	}
	load := func(r cpu.Reg, size uint8, mem cpu.Mem) cpu.Inst {
		return cpu.Inst{Kind: cpu.Load, Dst: r, Size: size, Mem: mem}
	}
	store := func(r cpu.Reg, size uint8, mem cpu.Mem) cpu.Inst {
		return cpu.Inst{Kind: cpu.Store, Src: [3]cpu.Reg{r}, Size: size, Mem: mem}
	}
	for want, insts := range map[string][]cpu.Inst{
		"ldrb w3, [x1,#4095]; ldrh w3, [x1,#8190]":                        {load(3, 1, at(4095)), load(3, 2, at(8190))},
		"ldur x3, [x1,#-256]; stur q4, [x1,#4]":                           {load(3, 8, at(-256)), store(4, 16, at(4))},
		"ldr h4, [x26,#2]; str d4, [x26,#8]":                              {load(4, 2, cpu.Frame(2)), store(4, 8, cpu.Frame(8))},
		"ldr s4, [x1,x2,lsl #2]; ldr q4, [x1,x2]":                         {load(4, 4, indexed(4, 0)), load(4, 16, indexed(1, 0))},
		"add x16, x1, x2, lsl #2; str q4, [x16,#32]":                      {store(4, 16, indexed(4, 32))},
		"mov x17, #1; movk x17, #2, lsl #16; str w3, [x1,x17]":            {store(3, 4, at(2<<16+1))},
		"mov x17, #-131073; movk x17, #7; ldr x3, [x1,x17]":               {load(3, 8, at(-3<<16+7))},
		"ldp q4, q5, [x1,#-1024]; stp s4, s5, [x1,#252]":                  {load(4, 16, at(-1024)), load(5, 16, at(-1008)), store(4, 4, at(252)), store(5, 4, at(256))},
		"ldp x2, x1, [x1]; stp w2, w3, [x1,#4]":                           {load(2, 8, at(0)), load(1, 8, at(8)), store(2, 4, at(4)), store(3, 4, at(8))},
		"ldr x1, [x1]; ldr x2, [x1,#8]":                                   {load(1, 8, at(0)), load(2, 8, at(8))},
		"ldr q4, [x1,#1024]; ldr q5, [x1,#1040]":                          {load(4, 16, at(1024)), load(5, 16, at(1040))},
		"prfm pldl1keep, [x1,#1024]":                                      {{Mem: at(1024)}},
		"add x3, x1, x2, lsl #3; sub x3, x3, #5; add x3, x1, #2, lsl #12": {{Kind: cpu.Address, Dst: 3, Mem: indexed(8, -5)}, {Kind: cpu.Address, Dst: 3, Mem: at(8192)}},
	} {
		e := newTestEncoder()
		for len(insts) > 0 {
			insts = insts[e.Encode(insts):]
		}
		if got := disassemble(e.Code); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// A branch and the address of the constants reach over padding, within and beyond branchReach.
func TestBranchesReach(t *testing.T) {
	for padding, want := range map[int]string{
		1:       "adrp x25, .+0; add x25, x25, #64; b.lt .+8; mov x1, x2; mov x0, #0; ret",
		1 << 18: "adrp x25, .+1048576; add x25, x25, #64; b.ge .+8; b .+1048580; mov x1, x2; mov x1, x2",
	} {
		f, end := newTestEncoder().Func, &cpu.Block{Insts: []cpu.Inst{{Kind: cpu.Return}}}
		f.Blocks = []*cpu.Block{{Insts: []cpu.Inst{{Kind: cpu.Branch, Imm: less, Target: end}}}, {}, end}
		f.Blocks[1].Insts = slices.Repeat([]cpu.Inst{{Kind: cpu.Move, Dst: 1, Src: [3]cpu.Reg{2}}}, padding)
		image := ISA{}.Encode(&cpu.Program{Funcs: []*cpu.Func{f}, Exits: []*cpu.Exit{{}}})
		if got := disassemble(image.Bytes[:6*wordBytes]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
