package cpu

import "slices"

// spill moves registers to memory: each write is stored at once, and each read
// becomes a memory operand or is loaded just before.
func spill(p *Program, f *Func, regs []Reg) {
	s := spiller{f: f, slots: make([]Mem, len(f.Regs))}
	for _, r := range regs {
		if f.Regs[r].pinned {
			panic("cpu: an instruction needs more registers than there are")
		}
		if s.slots[r] = f.Regs[r].home; s.slots[r].Area == 0 {
			s.slots[r] = p.newSlot(f.Regs[r].Bytes)
		}
	}
	s.reloadBeforeLoops()
	for _, b := range f.Blocks {
		s.out, s.latest = s.out[:0], 0
		for i := range b.Insts {
			s.rewrite(&b.Insts[i])
		}
		b.Insts = append(b.Insts[:0], s.out...)
	}
}

type spiller struct {
	f     *Func
	slots []Mem // by Reg; zero for those that stay
	out   []Inst

	latest      Reg // the spilled register that was last written
	latestStore int // where in out that was stored
}

func (s *spiller) spilled(r Reg) bool { return int(r) < len(s.slots) && s.slots[r].Area != 0 }

// reloadBeforeLoops gives an innermost loop its own copy of each spilled general
// register that it only reads. Being short-lived, the copy may yet find a place.
func (s *spiller) reloadBeforeLoops() {
	type use struct {
		beforeLoop *Block
		r          Reg
	}
	copies := map[use]Reg{} // r itself if it is written in that loop, or just before it
	for _, b := range s.f.Blocks {
		for i := range b.Insts {
			r := b.Insts[i].Dst
			for at := b; at != nil && s.spilled(r) && !b.Insts[i].isIdle(); at = at.beforeLoop {
				copies[use{at, r}] = r
			}
		}
	}
	for _, b := range s.f.Blocks {
		before := b.beforeLoop
		for i := 0; before != nil && before.beforeHotLoop && b.Weight > before.Weight && i < len(b.Insts); i++ {
			b.Insts[i].eachUse(func(r *Reg) {
				if !s.spilled(*r) || b.Insts[i].isIdle() || s.f.Regs[*r].Class != General {
					return
				}
				key := use{before, *r}
				if copies[key] == 0 {
					copies[key] = s.f.NewReg(General, s.f.Regs[*r].Bytes)
					s.f.Regs[copies[key]].home = s.slots[*r]
					before.Insts = append(before.Insts, s.f.loadOf(copies[key], s.slots[*r]))
				}
				*r = copies[key]
			})
		}
	}
}

func (s *spiller) standIn(r Reg) Reg {
	t := s.f.NewReg(s.f.Regs[r].Class, s.f.Regs[r].Bytes)
	s.f.Regs[t].pinned = true
	return t
}

func (f *Func) loadOf(r Reg, mem Mem) Inst {
	return Inst{Kind: Load, Size: uint8(f.Regs[r].Bytes), Dst: r, Mem: mem}
}

func (f *Func) storeOf(r Reg, mem Mem) Inst {
	return Inst{Kind: Store, Size: uint8(f.Regs[r].Bytes), Src: [3]Reg{r}, Mem: mem}
}

func (s *spiller) rewrite(in *Inst) {
	dst := in.Dst
	if in.isIdle() || s.spilled(dst) && s.f.Regs[dst].home.Area != 0 {
		return // it would only load what is there
	}
	s.reuseLatest(in)
	if src := in.Src[0]; in.Kind == Move && s.spilled(src) {
		*in = Inst{Kind: Load, Size: uint8(min(s.f.Regs[src].Bytes, s.f.Regs[dst].Bytes)), Dst: dst, Mem: s.slots[src]}
	}
	for k := len(in.Src) - 1; k >= 0; k-- {
		if r := in.Src[k]; s.spilled(r) {
			in.fold(r, s.slots[r])
		}
	}
	in.eachUse(func(use *Reg) {
		if r := *use; s.spilled(r) {
			t := s.standIn(r)
			s.out = append(s.out, s.f.loadOf(t, s.slots[r]))
			in.eachUse(func(other *Reg) {
				if *other == r {
					*other = t
				}
			})
		}
	})
	if in.Exit != nil {
		for i, d := range in.Exit.Details {
			if s.spilled(d.Reg) {
				in.Exit.Details[i] = Detail{Type: d.Type, Mem: s.slots[d.Reg]}
			}
		}
	}
	switch {
	case !s.spilled(dst):
		s.out = append(s.out, *in)
	case in.Kind == Move:
		s.out = append(s.out, Inst{Kind: Store, Size: uint8(s.f.Regs[dst].Bytes), Src: in.Src, Mem: s.slots[dst]})
	default:
		in.Dst = s.standIn(dst)
		s.out = append(s.out, *in, s.f.storeOf(in.Dst, s.slots[dst]))
		s.latest, s.latestStore = dst, len(s.out)-1
	}
}

// reuseLatest has in read a value that has only just been stored from the register
// that it was stored from. If in writes that value again, the store goes.
func (s *spiller) reuseLatest(in *Inst) {
	const reach = 4 // instructions
	if s.latest == 0 || len(s.out) > s.latestStore+reach || in.Exit != nil || in.losesRegisters() {
		s.latest = 0
		return
	}
	standIn := s.out[s.latestStore].Src[0]
	in.eachUse(func(use *Reg) {
		if *use == s.latest {
			*use = standIn
		}
	})
	if in.Dst == s.latest {
		s.out, s.latest = slices.Delete(s.out, s.latestStore, s.latestStore+1), 0
	}
}

// saveAcrossCalls stores the live registers before each instruction that loses
// them, and loads them again after it.
func saveAcrossCalls(p *Program, f *Func, lives []lifetime) {
	live, slots := liveAcrossCalls(f, lives), map[Reg]Mem{}
	for _, b := range f.Blocks {
		for i := 0; i < len(b.Insts); i++ {
			if !b.Insts[i].losesRegisters() {
				continue
			}
			var stores, loads []Inst
			for _, r := range live[0] {
				slot := f.Regs[r].home
				if slot.Area == 0 {
					if slots[r].Area == 0 {
						slots[r] = p.newSlot(f.Regs[r].Bytes)
					}
					slot, stores = slots[r], append(stores, f.storeOf(r, slots[r]))
				}
				loads = append(loads, f.loadOf(r, slot))
			}
			b.Insts = slices.Replace(b.Insts, i, i+1, slices.Concat(stores, b.Insts[i:i+1], loads)...)
			i, live = i+len(stores)+len(loads), live[1:]
		}
	}
}

// liveAcrossCalls lists, for each instruction that loses the registers, those that outlive it.
func liveAcrossCalls(f *Func, lives []lifetime) [][]Reg {
	var calls []int32 // the points at which they write
	point := int32(1)
	eachInst(f.Blocks, func(in *Inst) {
		if in.losesRegisters() {
			calls = append(calls, point)
		}
		point += 2
	})
	live := make([][]Reg, len(calls))
	for r, life := range lives {
		for _, s := range life {
			for k, _ := slices.BinarySearch(calls, s.start+1); k < len(calls) && calls[k] < s.end; k++ {
				live[k] = append(live[k], Reg(r))
			}
		}
	}
	return live
}
