package cpu

// This file cleans up machine IR: after selection, and again after allocation.

import "slices"

func (f *Func) countReads() []int32 {
	reads := make([]int32, len(f.Regs))
	for _, b := range f.Blocks {
		for i := range b.Insts {
			b.Insts[i].eachRead(func(r *Reg) { reads[*r]++ })
		}
	}
	return reads
}

// filter drops the instructions of b that keep rejects.
func (b *Block) filter(keep func(i int) bool) {
	kept := b.Insts[:0]
	for i := range b.Insts {
		if keep(i) {
			kept = append(kept, b.Insts[i])
		}
	}
	b.Insts = kept
}

// removeDead drops unreachable blocks, and instructions whose results and flags
// are unused, such as those that the selector has looked through.
func removeDead(f *Func) {
	removeUnreachable(f)
	reads := f.countReads()
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			changed = removeUnused(b, reads) || changed
		}
	}
}

func removeUnused(b *Block, reads []int32) (changed bool) {
	flagsWanted, end := false, len(b.Insts)
	for i := len(b.Insts) - 1; i >= 0; i-- {
		in := &b.Insts[i]
		setsFlags := in.Traits&SetsFlags != 0
		if (in.Dst != 0 || setsFlags) && reads[in.Dst] == 0 && in.Traits&WritesMemory == 0 && (!setsFlags || !flagsWanted) {
			in.eachRead(func(r *Reg) { reads[*r]-- })
			continue
		}
		flagsWanted = flagsWanted && !setsFlags || in.Traits&UsesFlags != 0
		end--
		b.Insts[end] = *in
	}
	b.Insts = b.Insts[end:]
	return end > 0
}

func removeUnreachable(f *Func) {
	reached := make([]bool, len(f.Blocks))
	for work := []*Block{f.Blocks[0]}; len(work) > 0; {
		b := work[len(work)-1]
		if work = work[:len(work)-1]; !reached[b.Index] {
			reached[b.Index] = true
			work = append(work, f.successors(b)...)
		}
	}
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *Block) bool { return !reached[b.Index] })
	for i, b := range f.Blocks {
		b.Index = i
	}
}

// foldWindow is how far a load may move to join its user.
const foldWindow = 24

// foldLoads turns a load with one use into that instruction's memory operand. A Move becomes the load.
func foldLoads(f *Func) {
	reads := f.countReads()
	for _, b := range f.Blocks {
		b.filter(func(i int) bool {
			load := &b.Insts[i]
			return load.Kind != Load || reads[load.Dst] != 1 || !foldInto(load, b.Insts[i+1:min(i+1+foldWindow, len(b.Insts))])
		})
	}
}

func foldInto(load *Inst, following []Inst) bool {
	for i := range following {
		in := &following[i]
		if in.Kind == Move && in.Src[0] == load.Dst {
			*in = Inst{Kind: Load, Size: load.Size, Dst: in.Dst, Mem: load.Mem}
			return true
		}
		if slices.Contains(in.Src[:], load.Dst) {
			return in.FoldSize <= load.Size && in.fold(load.Dst, load.Mem)
		}
		movesAddress := in.Dst != 0 && (in.Dst == load.Mem.Base || in.Dst == load.Mem.Index)
		overwrites := load.Mem.Area != InPool && (in.Kind == Store || in.Traits&WritesMemory != 0 || in.losesRegisters())
		if movesAddress || overwrites || in.Dst == load.Dst {
			return false
		}
	}
	return false
}

// straighten drops the moves and jumps that allocation has made needless.
func straighten(f *Func) {
	for _, b := range f.Blocks {
		b.filter(func(i int) bool {
			in := &b.Insts[i]
			return in.Kind != Move || f.Regs[in.Dst].Physical != f.Regs[in.Src[0]].Physical
		})
	}
	for _, b := range f.Blocks {
		if n := len(b.Insts); n > 0 && b.Insts[n-1].Target != nil {
			b.Insts[n-1].Target = f.destination(b.Insts[n-1].Target)
		}
	}
	removeUnreachable(f)
	for _, b := range slices.Backward(f.Blocks[:len(f.Blocks)-1]) {
		n := len(b.Insts)
		if n > 0 && b.Insts[n-1].Kind == Jump && b.Insts[n-1].Target == f.destination(f.Blocks[b.Index+1]) {
			b.Insts = b.Insts[:n-1]
		}
	}
	branchOverJumps(f)
	copyJumpTargets(f)
	for i, b := range f.Blocks[:len(f.Blocks)-1] {
		doubleIfTiny(b, f.Blocks[i+1])
	}
}

// doubleIfTiny repeats a loop of one short block, test and all. A core takes only
// a branch or two in a cycle, and foresees a loop's end only within so many taken ones.
func doubleIfTiny(b, next *Block) {
	const tiny = 20
	n := len(b.Insts)
	if n == 0 || n > tiny || b.Insts[n-1].Kind != Branch || b.Insts[n-1].Target != b || slices.ContainsFunc(b.Insts, func(in Inst) bool { return in.losesRegisters() }) {
		return
	}
	b.Insts = slices.Repeat(b.Insts, 2)
	b.Insts[n-1].Imm, b.Insts[n-1].Target = b.Insts[n-1].Imm^1, next
}

// branchOverJumps turns a branch over a lone jump into the opposite branch.
func branchOverJumps(f *Func) {
	for i := range len(f.Blocks) - 2 {
		insts, lone := f.Blocks[i].Insts, f.Blocks[i+1]
		if len(insts) == 0 || len(lone.Insts) != 1 || lone.Insts[0].Kind != Jump || lone.HotLoop {
			continue
		}
		// Nothing else leads to the jump, as straighten has followed it.
		if last := &insts[len(insts)-1]; last.Kind == Branch && last.Target == f.destination(f.Blocks[i+2]) {
			last.Imm, last.Target, lone.Insts = last.Imm^1, lone.Insts[0].Target, nil
		}
	}
}

// copyJumpTargets replaces a jump within a loop by the few instructions that it
// leads to, up to the next branch. That branch then does the jumping, so a loop
// that tests at its top takes one branch an iteration. Blocks lose their
// meaning, so this comes last.
func copyJumpTargets(f *Func) {
	const mostCopied = 6
	tails := map[*Block][]Inst{}
	for _, b := range f.Blocks {
		n := len(b.Insts)
		if n == 0 || b.Insts[n-1].Kind != Jump || b.Weight < loopWeight*armWeight*armWeight {
			continue
		}
		var tail []Inst
		for at, steps := b.Insts[n-1].Target, 0; steps < mostCopied && at != nil; steps++ {
			if tail = append(tail, at.Insts...); len(tail) > mostCopied || slices.ContainsFunc(tail, func(in Inst) bool { return in.losesRegisters() }) {
				break
			}
			next := f.successors(at)
			if len(next) == 2 {
				last := &tail[len(tail)-1]
				if next[1].Weight >= next[0].Weight {
					last.Imm, last.Target, next[1] = last.Imm^1, next[1], next[0]
				}
				tails[b] = append(tail, Inst{Kind: Jump, Target: next[1]})
				break
			}
			if at = nil; len(next) == 1 {
				at, tail = next[0], slices.DeleteFunc(tail, func(in Inst) bool { return in.Kind == Jump })
			}
		}
	}
	for b, tail := range tails {
		b.Insts = slices.Concat(b.Insts[:len(b.Insts)-1], tail)
	}
}

// destination follows empty blocks and lone jumps.
func (f *Func) destination(b *Block) *Block {
	for range f.Blocks { // bounded, as "for {}" jumps to itself
		switch {
		case b.HotLoop:
			return b
		case len(b.Insts) == 0:
			b = f.Blocks[b.Index+1]
		case b.Insts[0].Kind == Jump:
			b = b.Insts[0].Target
		default:
			return b
		}
	}
	return b
}
