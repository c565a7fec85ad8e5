package amd64

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/weft-go/weft/internal/cpu"
)

// What the disassembler calls some rows under EVEX.
var evexNames = map[string]string{
	"vroundps": "vrndscaleps", "vroundpd": "vrndscalepd", "vinsertf128": "vinsertf32x4", "vextractf128": "vextractf32x4",
}

// Rows that exist only at some sizes.
var leastSizes = map[string]int{
	"vpermd": 32, "vpermq": 32, "vpermq#": 32, "vperm2f128": 32, "vinsertf128": 32, "vextractf128": 32,
	"vinsertf64x4": 64, "vextractf64x4": 64, "movsxd": 8, "lea": 8,
}

func (f *form) sizes() []int {
	sizes := []int{16, 32, 64}
	switch {
	case slices.Contains([]string{"cmp", "cmp#", "test", "test#", "mov.store", "mov#", "inc"}, f.name):
		sizes = []int{1, 2, 4, 8}
	case f.name == "seto" || f.name == "prefetcht0":
		sizes = []int{4}
	case !f.vex && !f.evex || f.w == wBySize:
		sizes = []int{4, 8}
	case f.length != 0:
		sizes = []int{16}
	case !f.evex:
		sizes = sizes[:2]
	}
	return slices.DeleteFunc(sizes, func(size int) bool { return size < leastSizes[f.name] })
}

// randomInstruction also returns its operands as describe spells them.
func randomInstruction(r *rand.Rand, f *form, size int) (in instruction, want []string) {
	in = instruction{form: f, size: size, imm: int64(r.IntN(8))}
	vectors := r.Perm(cpu.Either(f.evex && r.IntN(2) == 0, 32, 16)) // distinct, as gathers require
	general := func() uint8 { return []uint8{0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}[r.IntN(15)] }
	for k, field := range f.fields {
		class, o := "v", register(uint8(vectors[k]))
		switch {
		case field == 'I':
			want = append(want, fmt.Sprint(in.imm))
			continue
		case field == 'D':
			in.imm = r.Int64N(1 << r.IntN(8*min(size, 4)))
			want = append(want, fmt.Sprint(in.imm))
			continue
		case field == 'M' || strings.IndexByte("EWR", field) >= 0 && f.memory != "" && r.IntN(2) == 0:
			o = operand{area: cpu.InHeap, reg: general(), index: noIndex, scale: 1 << r.IntN(4), disp: []int32{0, 4, -64, 448, 8192, 1<<20 + 1}[r.IntN(6)]}
			index := ""
			if f.hasVectorIndex() {
				o.index = uint8(vectors[5])
				index = fmt.Sprintf("v%d*%d", o.index, o.scale)
			} else if r.IntN(2) == 0 {
				o.index = general()
				index = fmt.Sprintf("r%d*%d", o.index, o.scale)
			}
			in.operands, want = append(in.operands, o), append(want, fmt.Sprintf("[r%d %s %d]", o.reg, index, o.disp))
			continue
		case strings.IndexByte("GBE", field) >= 0:
			class, o = "r", register(general())
		case strings.IndexByte("KJR", field) >= 0:
			class, o = "k", register(uint8(r.IntN(8)))
		}
		in.operands, want = append(in.operands, o), append(want, fmt.Sprint(class, o.reg))
	}
	if f.evex && !f.vex && (f.hasVectorIndex() || strings.HasPrefix(f.name, "vmovdqu") || strings.HasPrefix(f.name, "vpblendm")) {
		in.mask = uint8(1 + r.IntN(7))
		want = slices.Insert(want, 1, fmt.Sprint("k", in.mask))
	}
	return in, want
}

// describe spells an operand without its size, which it returns for a vector or a general register.
func describe(arg x86asm.Arg) (text string, size int) {
	switch arg := arg.(type) {
	case x86asm.Mem:
		base, _ := describe(arg.Base)
		index := ""
		if arg.Index != 0 {
			index, size = describe(arg.Index)
			index += fmt.Sprint("*", arg.Scale)
		}
		return fmt.Sprintf("[%s %s %d]", base, index, int32(arg.Disp)), cpu.Either(size > 8, size, 0)
	case x86asm.Reg:
		for _, file := range []struct {
			class       string
			first, last x86asm.Reg
			start, size int
		}{
			{"r", x86asm.AL, x86asm.BL, 0, 1}, {"r", x86asm.SPB, x86asm.R15B, 4, 1}, {"r", x86asm.AX, x86asm.R15W, 0, 2},
			{"r", x86asm.EAX, x86asm.R15L, 0, 4}, {"r", x86asm.RAX, x86asm.R15, 0, 8}, {"k", x86asm.K0, x86asm.K7, 0, 0},
			{"v", x86asm.X0, x86asm.X31, 0, 16}, {"v", x86asm.Y0, x86asm.Y31, 0, 32}, {"v", x86asm.Z0, x86asm.Z31, 0, 64},
		} {
			if file.first <= arg && arg <= file.last {
				return fmt.Sprint(file.class, int(arg-file.first)+file.start), file.size
			}
		}
	case x86asm.Imm:
		return fmt.Sprint(int64(arg)), 0
	}
	return fmt.Sprint(arg), 0
}

func TestEveryRowDisassembles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range instructions().forms {
		if f.fields == nil {
			continue // a macro
		}
		for _, size := range f.sizes() {
			for range 40 {
				if err := roundTrip(randomInstruction(r, f, size)); err != nil {
					t.Errorf("%s at size %d: %v", f.name, size, err)
					break
				}
			}
		}
	}
}

func roundTrip(in instruction, want []string) error {
	var a assembler
	a.assemble(in)
	decoded, err := x86asm.Decode(a.Code, 64)
	if err != nil {
		return fmt.Errorf("%x: %w", a.Code, err)
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(in.name, "#", ""), ".")
	if a.Code[0] == 0x62 && evexNames[name] != "" {
		name = evexNames[name]
	}
	got, widest := []string{}, 0
	for _, arg := range decoded.Args {
		if arg != nil {
			text, size := describe(arg)
			got, widest = append(got, text), max(widest, size)
		}
	}
	inMemory := slices.ContainsFunc(in.operands, operand.isMemory)
	switch {
	case decoded.Len != len(a.Code) || strings.ToLower(decoded.Op.String()) != name || !slices.Equal(got, want):
		return fmt.Errorf("%x is %v %v, want %s %v", a.Code, decoded.Op, got, name, want)
	case inMemory && name != "lea" && name != "prefetcht0" && !in.hasVectorIndex() && decoded.MemBytes != in.memoryBytes(in.size):
		return fmt.Errorf("%x moves %d bytes, want %d", a.Code, decoded.MemBytes, in.memoryBytes(in.size))
	case a.Code[0] == 0x62 && in.size == 16 && strings.HasPrefix(name, "vcvt"): // x86asm, unlike objdump, widens one operand of these
	case !inMemory && in.length == 0 && name != "seto" && widest != in.size:
		return fmt.Errorf("%x works on %d bytes", a.Code, widest)
	}
	return nil
}
