package cpu

// Instruction i of a function reads at point 2i and writes at point 2i+1.

import (
	"cmp"
	"slices"
)

// A span is the points from start up to end.
type span struct{ start, end int32 }

// A lifetime is where a register holds a value that is still needed: disjoint
// spans, in order.
type lifetime []span

func (t lifetime) overlaps(u lifetime) bool {
	for len(t) > 0 && len(u) > 0 {
		switch {
		case t[0].end <= u[0].start:
			t = t[1:]
		case u[0].end <= t[0].start:
			u = u[1:]
		default:
			return true
		}
	}
	return false
}

func (t lifetime) length() (points int32) {
	for _, s := range t {
		points += s.end - s.start
	}
	return points
}

// normalize sorts and joins spans, in place.
func (t lifetime) normalize() lifetime {
	if len(t) < 2 {
		return t
	}
	slices.SortFunc(t, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := t[:1]
	for _, s := range t[1:] {
		if last := &joined[len(joined)-1]; s.start <= last.end {
			last.end = max(last.end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// mostBlocks bounds the walk for one register. One that lives in more blocks is
// kept in memory, so that the time for thousands of those stays linear.
const mostBlocks = 1024

// A liveness finds lifetimes. From each read it walks back to the writes, so its time
// follows the size of its result (Brandner et al., "Computing liveness sets for
// SSA-form programs"). It may be run again while the blocks stay the same.
type liveness struct {
	f      *Func
	lives  []lifetime // by Reg
	points int32
	vast   []Reg // those that live in more than mostBlocks; their lifetimes are all points

	blocks []blockFacts
	regs   []regFacts
	marks  []mark // the lists that regs start; the first is unused
	first  []span // by Reg, as most lifetimes are one span
	work   []int32
}

type blockFacts struct {
	span
	preds []int32

	// For the register being walked.
	liveOut, written Reg
	lastWrite        int32
}

// A regFacts has two lists of marks, the latest first.
type regFacts struct {
	writes int32 // the last in each block
	reads  int32 // of the blocks that read it before they write it
}

type mark struct{ block, point, next int32 }

func newLiveness(f *Func) *liveness {
	l := &liveness{f: f, blocks: make([]blockFacts, len(f.Blocks))}
	for _, b := range f.Blocks {
		for _, next := range f.successors(b) {
			l.blocks[next.Index].preds = append(l.blocks[next.Index].preds, int32(b.Index))
		}
	}
	return l
}

// zeroed returns n zero elements, in the storage of s if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (l *liveness) run() {
	n := len(l.f.Regs)
	l.lives, l.regs, l.first = zeroed(l.lives, n), zeroed(l.regs, n), zeroed(l.first, n)
	l.points, l.vast, l.marks = 0, nil, append(slices.Grow(l.marks[:0], n), mark{block: -1})
	for r := range l.lives {
		l.lives[r] = l.first[r : r : r+1]
	}
	for _, b := range l.f.Blocks {
		l.scan(b)
	}
	for r := range Reg(n) {
		if l.regs[r].reads != 0 {
			l.walk(r)
		}
		l.lives[r] = l.lives[r].normalize()
	}
}

// scan finds the spans within one block.
func (l *liveness) scan(b *Block) {
	block, top := int32(b.Index), l.points
	for i := range b.Insts {
		in := &b.Insts[i]
		in.eachRead(func(r *Reg) {
			live := span{top, l.points + 1}
			if in.clobbersEarly(r) {
				live.end++
			}
			if write := l.marks[l.regs[*r].writes]; write.block == block {
				live.start = write.point
			} else {
				l.note(&l.regs[*r].reads, block, top)
			}
			l.extend(*r, live)
		})
		if in.Dst != 0 {
			l.note(&l.regs[in.Dst].writes, block, l.points+1)
			l.extend(in.Dst, span{l.points + 1, l.points + 2})
		}
		l.points += 2
	}
	l.blocks[block] = blockFacts{span: span{top, l.points}, preds: l.blocks[block].preds}
}

// note sets the point of a block in a list.
func (l *liveness) note(list *int32, block, point int32) {
	if l.marks[*list].block != block {
		l.marks = append(l.marks, mark{block: block, next: *list})
		*list = int32(len(l.marks) - 1)
	}
	l.marks[*list].point = point
}

func (l *liveness) extend(r Reg, s span) {
	if life := l.lives[r]; len(life) > 0 && life[len(life)-1].start == s.start {
		life[len(life)-1].end = max(life[len(life)-1].end, s.end)
	} else {
		l.lives[r] = append(life, s)
	}
}

// walk adds the spans that lead from the writes of r to its reads in other blocks.
func (l *liveness) walk(r Reg) {
	for m := l.marks[l.regs[r].writes]; m.block >= 0; m = l.marks[m.next] {
		l.blocks[m.block].written, l.blocks[m.block].lastWrite = r, m.point
	}
	l.work = l.work[:0]
	for m := l.marks[l.regs[r].reads]; m.block >= 0; m = l.marks[m.next] {
		l.work = append(l.work, m.block)
	}
	reads := len(l.work)
	for k := 0; k < len(l.work); k++ {
		if len(l.work) > reads+mostBlocks {
			l.lives[r], l.vast = lifetime{{0, l.points}}, append(l.vast, r)
			return
		}
		for _, pred := range l.blocks[l.work[k]].preds {
			if b := &l.blocks[pred]; b.liveOut != r && b.written == r {
				l.lives[r] = append(l.lives[r], span{b.lastWrite, b.end})
			} else if b.liveOut != r {
				l.work = append(l.work, pred)
			}
			l.blocks[pred].liveOut = r
		}
	}
	l.addRuns(r, l.work[reads:])
}

// addRuns adds one span for each run of the blocks that r passes through, which leaves little to sort.
func (l *liveness) addRuns(r Reg, passed []int32) {
	passes := func(b int32) bool {
		return b >= 0 && int(b) < len(l.blocks) && l.blocks[b].liveOut == r && l.blocks[b].written != r
	}
	for _, from := range passed {
		if passes(from - 1) {
			continue
		}
		to := from
		for passes(to + 1) {
			to++
		}
		if run := (span{l.blocks[from].start, l.blocks[to].end}); run.start < run.end {
			l.lives[r] = append(l.lives[r], run)
		}
	}
}
