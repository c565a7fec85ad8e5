package cpu

// The allocator gives each virtual register one place for its whole life, in
// order of priority (Chow and Hennessy, "The priority-based coloring approach
// to register allocation"). Those that find no register move to the frame,
// short-lived ones stand in for them where an instruction cannot read memory,
// and it starts again. It knows no instruction set.

import (
	"cmp"
	"math"
	"slices"
)

func allocate(p *Program, f *Func, isa ISA) {
	l := newLiveness(f)
	l.run()
	p.Pinned = p.Pinned || p.Metered && p.pinsFrame(f, l.lives)
	coalesce(f, l.lives)
	for {
		unplaced := l.vast
		if unplaced == nil {
			unplaced = assign(f, l.lives, l.points, isa)
		}
		if unplaced == nil {
			saveAcrossCalls(p, f, l.lives)
			return
		}
		spill(p, f, unplaced)
		l.run()
	}
}

// coalesce merges the two sides of a Move wherever their lifetimes allow it,
// the most frequent first, and then does the same for Destructive instructions.
// The moves stay, idle, so that the lifetimes stay right.
func coalesce(f *Func, lives []lifetime) {
	leaders := make([]Reg, len(f.Regs))
	find := func(r Reg) Reg {
		for leaders[r] != 0 {
			if next := leaders[leaders[r]]; next != 0 {
				leaders[r] = next
			}
			r = leaders[r]
		}
		return r
	}
	merge := func(x, y Reg) bool {
		if x, y = find(x), find(y); x == y {
			return true
		}
		a, b := &f.Regs[x], &f.Regs[y]
		if y == 0 || a.Class != b.Class || a.home.Area != 0 || b.home.Area != 0 || lives[x].overlaps(lives[y]) {
			return false
		}
		leaders[y], a.Bytes = x, max(a.Bytes, b.Bytes)
		lives[x], lives[y] = append(lives[x], lives[y]...).normalize(), nil
		return true
	}

	blocks := slices.SortedStableFunc(slices.Values(f.Blocks), func(a, b *Block) int { return cmp.Compare(b.Weight, a.Weight) })
	for len(blocks) > 0 {
		n := 1
		for n < len(blocks) && blocks[n].Weight == blocks[0].Weight {
			n++
		}
		eachInst(blocks[:n], func(in *Inst) {
			if in.Kind == Move {
				merge(in.Dst, in.Src[0])
			}
		})
		eachInst(blocks[:n], func(in *Inst) {
			ties := in.ties()
			if !slices.ContainsFunc(ties, func(r Reg) bool { return find(r) == find(in.Dst) }) {
				_ = slices.ContainsFunc(ties, func(r Reg) bool { return merge(in.Dst, r) })
			}
		})
		blocks = blocks[n:]
	}

	eachInst(f.Blocks, func(in *Inst) {
		in.eachRead(func(r *Reg) { *r = find(*r) })
		in.Dst = find(in.Dst)
	})
}

func eachInst(blocks []*Block, visit func(*Inst)) {
	for _, b := range blocks {
		for i := range b.Insts {
			visit(&b.Insts[i])
		}
	}
}

// ties returns the sources that would best share a register with Dst.
func (in *Inst) ties() []Reg {
	switch {
	case in.Traits&Destructive == 0:
		return nil
	case in.Traits&EarlyClobber != 0:
		return in.Src[:1]
	}
	return in.Src[:]
}

// spillCosts estimates what keeping each register in memory would cost, and
// finds for each a register that it is moved to or from.
func spillCosts(f *Func) (costs []float32, partners []Reg) {
	const foldedCost = 0.4 // of a memory operand, against a load or a store
	costs, partners = make([]float32, len(f.Regs)), make([]Reg, len(f.Regs))
	for _, b := range f.Blocks {
		for i := range b.Insts {
			in := &b.Insts[i]
			if in.isIdle() {
				continue
			}
			in.eachUse(func(r *Reg) { costs[*r] += b.Weight })
			for k, r := range in.Src {
				if in.Foldable>>k&1 != 0 && in.Mem.Area == 0 {
					costs[r] -= b.Weight * (1 - foldedCost)
				}
			}
			if f.Regs[in.Dst].home.Area == 0 {
				costs[in.Dst] += 2 * b.Weight // a store, and its latency
			}
			if in.Kind == Move || in.Traits&Destructive != 0 {
				partners[in.Dst], partners[in.Src[0]] = in.Src[0], in.Dst
			}
		}
	}
	return costs, partners
}

// assign places as many registers as it can, and returns the others.
func assign(f *Func, lives []lifetime, points int32, isa ISA) (unplaced []Reg) {
	priorities, partners := spillCosts(f)
	var order []Reg
	for r, life := range lives {
		if len(life) == 0 {
			continue
		}
		order = append(order, Reg(r))
		if priorities[r] /= float32(life.length()); f.Regs[r].pinned || life.length() <= 2 {
			priorities[r] = math.MaxFloat32
		}
	}
	slices.SortFunc(order, func(x, y Reg) int {
		if priorities[x] != priorities[y] {
			return cmp.Compare(priorities[y], priorities[x])
		}
		return int(lives[x][0].start - lives[y][0].start)
	})

	var busy [numClasses][64]pointSet
	placed := make([]bool, len(f.Regs))
	for _, r := range order {
		info := &f.Regs[r]
		take := func(physical uint8) bool {
			set := &busy[info.Class][physical]
			if *set == nil {
				*set = make(pointSet, points/64+1)
			}
			if placed[r] = !set.meets(lives[r]); placed[r] {
				set.add(lives[r])
				info.Physical = physical
			}
			return placed[r]
		}
		partner := partners[r]
		if placed[partner] && f.Regs[partner].Class == info.Class && take(f.Regs[partner].Physical) {
			continue
		}
		if !slices.ContainsFunc(isa.Registers(info.Class), take) {
			unplaced = append(unplaced, r)
		}
	}
	return unplaced
}

// A pointSet has a bit for each point.
type pointSet []uint64

// words visits the parts of the set that t covers, until visit returns true.
func (set pointSet) words(t lifetime, visit func(word *uint64, bits uint64) bool) bool {
	for _, s := range t {
		for at := s.start; at < s.end; at = at&^63 + 64 {
			if visit(&set[at/64], (1<<min(s.end-at, 64)-1)<<(at&63)) {
				return true
			}
		}
	}
	return false
}

func (set pointSet) meets(t lifetime) bool {
	return set.words(t, func(word *uint64, bits uint64) bool { return *word&bits != 0 })
}

func (set pointSet) add(t lifetime) {
	set.words(t, func(word *uint64, bits uint64) bool { *word |= bits; return false })
}
