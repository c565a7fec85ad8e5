package cpu

import (
	"strings"
	"testing"
)

// Two values are live around a loop; the checker must notice if they share a register.
func TestCheckerFindsASharedRegister(t *testing.T) {
	f := &Func{Regs: make([]RegInfo, 1)}
	kept, temporary := f.NewReg(General, 8), f.NewReg(General, 8)
	loop := &Block{Index: 1}
	loop.Insts = []Inst{{Kind: Store, Src: [3]Reg{kept}}, {Kind: Load, Dst: temporary}, {Kind: Branch, Target: loop}}
	f.Blocks = []*Block{{Insts: []Inst{{Kind: Load, Dst: kept}}}, loop, {Index: 2, Insts: []Inst{{Kind: Return}}}}
	if err := checkAllocation(f); err == nil || !strings.Contains(err.Error(), "it reads v1") {
		t.Errorf("shared: got %v", err)
	}
	f.Regs[temporary].Physical = 1
	if err := checkAllocation(f); err != nil {
		t.Errorf("apart: got %v", err)
	}
}
