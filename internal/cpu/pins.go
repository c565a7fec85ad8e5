package cpu

// A metered call starts on a frame on the stack, which moves when the engine serves
// it. This file finds the functions that would then hold an address in the old frame.

import "slices"

// pinsFrame reports whether f may keep such an address across a place where a brief
// call is suspended. That includes a call of one of the tasks that spend.
func (p *Program) pinsFrame(f *Func, lives []lifetime) (pins bool) {
	inFrame, live, passed := frameAddresses(f), liveAcrossCalls(f, lives), false
	eachInst(f.Blocks, func(in *Inst) {
		if in.Kind == Store && inFrame[in.Src[0]] {
			passed = true
			pins = pins || in.Mem.Area != InFrame || int(in.Mem.Disp) >= FrameTaskArgs+p.ArgsSize // not to a task
		}
		if !in.losesRegisters() {
			return
		}
		if in.Kind == Call && p.spending[in.Imm] || in.Kind == Suspend && in.Exit.Kind != NeedsThreads {
			pins = pins || passed || slices.ContainsFunc(live[0], func(r Reg) bool { return inFrame[r] })
		}
		live, passed = live[1:], false
	})
	return pins
}

// frameAddresses says, by Reg, which may hold an address in the frame.
func frameAddresses(f *Func) []bool {
	inFrame := make([]bool, len(f.Regs))
	for changed := true; changed; {
		changed = false
		eachInst(f.Blocks, func(in *Inst) {
			derives := in.Kind == Address && (in.Mem.Area == InFrame || inFrame[in.Mem.Base] || inFrame[in.Mem.Index]) ||
				inFrame[in.Src[0]] || inFrame[in.Src[1]] || inFrame[in.Src[2]]
			if derives && in.Dst != 0 && f.Regs[in.Dst].Class == General && !inFrame[in.Dst] {
				inFrame[in.Dst], changed = true, true
			}
		})
	}
	return inFrame
}
