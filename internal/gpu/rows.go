package gpu

// This file gives each point of a nest, here called a row, a team of threads
// for its inner Independent loops. The host picks the team's size.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// The longest rows for a thread, a part of a warp, and a warp.
const (
	tinyRow   = 4
	shortRow  = 64
	mediumRow = 8192

	// Rows that are passed over more than once get larger teams, so that those
	// in progress fit the caches.
	cachedRow = 512
	sharedRow = 2048 // its terms may pass through shared memory

	sharingTeam = 128
	shortTeam   = ir.ReduceLanes / batchSize
)

// teamLoops lists the loops in block that a team can share. It reports too
// whether a team can run block at all.
func teamLoops(block *ir.Block) (loops []*ir.Op, ok bool) {
	for _, op := range block.Ops {
		pointers := slices.Contains(ir.Types(op.Results), ir.Ptr)
		switch {
		case isSharedArray(op), isRowArray(op):
		case pointers && op.Effects()&(ir.Writes|ir.Allocates) != 0:
			return nil, false
		case isTeamLoop(op):
			loops = append(loops, op)
		case isTeamPath(op):
			for _, region := range op.Regions {
				inner, ok := teamLoops(region)
				if !ok {
					return nil, false
				}
				loops = append(loops, inner...)
			}
		}
	}
	return loops, true
}

func isTeamLoop(op *ir.Op) bool { return op.IsParallel() && (!isShort(op) || op.Has(ir.Threaded)) }

func isSharedArray(op *ir.Op) bool { return op.Code == ir.Alloc && op.Has(ir.Shared) }

// isRowArray reports whether op, if a whole team reaches it, makes one array for the team.
func isRowArray(op *ir.Op) bool { return op.Code == ir.Alloc && !op.Args[0].IsConst() }

// arrays returns those that the host makes for each row, and those that it makes for each thread.
func (n *nest) arrays() (ofRow, ofThread []*ir.Op) {
	ofRow = slices.DeleteFunc(groupArrays(n.inner.Body()), func(op *ir.Op) bool { return !isRowArray(op) })
	return ofRow, slices.DeleteFunc(pooled(n.inner), func(op *ir.Op) bool { return slices.Contains(ofRow, op) })
}

// isTeamPath reports whether op is control flow that leads a whole team to such a loop.
func isTeamPath(op *ir.Op) bool {
	return (op.Code == ir.For || op.Code == ir.If) && op.Effects()&ir.Jumps == 0 &&
		slices.ContainsFunc(op.Regions, func(region *ir.Block) bool {
			return slices.ContainsFunc(region.Ops, func(inner *ir.Op) bool { return isTeamLoop(inner) || isTeamPath(inner) })
		})
}

func (n *nest) withTeams(whole box, loops []*ir.Op) {
	b, no := n.b, n.f.Bool(false)
	count := whole.cappedVolume(b)
	few := b.Lt(count, b.Int(int64(n.Threads/8)))
	alone, short, long, revisited, shared := no, no, no, no, no
	if n.suitsThreads(loops) {
		alone = b.Not(few)
	}
	ofRow, ofThread := n.arrays()
	resizable := len(ofThread) == 0 && !slices.ContainsFunc(loops, func(op *ir.Op) bool { return op.Code == ir.Scan })
	shrinkable := resizable && n.Warp > 0 && !slices.ContainsFunc(loops, func(op *ir.Op) bool {
		return !anyOrder(op) && (op.Has(ir.Ordered) || inFlight(op, op.Body()) == 1)
	})
	if length := n.longest(loops); length != nil {
		alone = b.Or(alone, b.Le(length, b.Select(b.Or(few, n.f.Bool(shrinkable)), b.Int(tinyRow), b.Int(warpSize/2))))
		short = b.And(n.f.Bool(shrinkable), b.Le(length, b.Int(shortRow)))
		longerThan := func(limit int64, team int) *ir.Value {
			return b.And(b.Lt(b.Int(limit), length), b.Le(count, b.Int(int64(max(n.Threads/team, 1)))))
		}
		long = b.And(n.f.Bool(resizable), b.Or(longerThan(mediumRow, warpSize), longerThan(batchSize*warpSize, 4*n.GroupThreads)))
		revisited = b.And(n.f.Bool(resizable && len(loops) > 1), b.Lt(b.Int(cachedRow), length))
		shared = b.And(revisited, b.Le(length, b.Int(sharedRow)))
	}
	teams := func(size int64) func() { return func() { n.launchTeams(whole, size) } }
	choices := []struct {
		when *ir.Value
		size int64
	}{{short, shortTeam}, {long, int64(n.GroupThreads)}, {shared, sharingTeam}, {revisited, groupSize}}
	launch := teams(warpSize)
	for _, choice := range slices.Backward(choices) {
		otherwise := launch
		launch = func() { n.either(choice.when, teams(choice.size), otherwise) }
	}
	n.either(alone, func() { n.launch(whole, n.plain()) }, func() {
		if shrinkable && len(ofRow) == 0 && n.isUneven(loops) {
			n.balanced(whole, n.findPacking(loops))
			return
		}
		launch()
	})
}

// suitsThreads reports whether rows, given enough of them, are best left to one
// thread each: a team's accesses would be no closer, or it would idle in a serial loop.
func (n *nest) suitsThreads(loops []*ir.Op) bool {
	for _, op := range n.inner.Find((*ir.Op).IsLoop) {
		inTeamLoop := slices.ContainsFunc(loops, func(loop *ir.Op) bool { return loop == op || loop.Encloses(op.Block) })
		if !inTeamLoop && !isShort(op) && !isTeamPath(op) {
			return true
		}
	}
	return !slices.ContainsFunc(loops, n.runsAlongRows)
}

// runsAlongRows reports whether loop has an access that is close for a team, but scattered for adjacent rows.
func (n *nest) runsAlongRows(loop *ir.Op) bool {
	return slices.ContainsFunc(loop.Find(isAccess), func(op *ir.Op) bool {
		return n.stride(op, n.loops[n.order[0]]).isScattered() && n.stride(op, loop).isClose()
	})

}

// longest emits the most iterations that any of the loops has, or returns nil if the host cannot tell.
func (n *nest) longest(loops []*ir.Op) *ir.Value {
	length := n.b.Int(0)
	for _, loop := range loops {
		if n.hasOwnBounds(loop) {
			return nil
		}
		length = n.b.Max(length, n.b.Trips(loop.Args[0], loop.Args[1]))
	}
	return length
}

// isUneven reports whether each row has one length of its own, which is known before it writes.
func (n *nest) isUneven(loops []*ir.Op) bool {
	first, ops := loops[0], n.inner.Body().Ops
	return n.hasOwnBounds(first) && first.Parent() == n.inner &&
		!slices.ContainsFunc(loops, func(op *ir.Op) bool { return !slices.Equal(op.Args[:2], first.Args[:2]) }) &&
		!slices.ContainsFunc(ops[:slices.Index(ops, first)], func(op *ir.Op) bool { return op.Effects()&ir.Writes != 0 })
}

// teamGrid emits a grid of count teams. Body gets each team's number.
func (l *lowering) teamGrid(count *ir.Value, size int64, body func(t team, number *ir.Value)) {
	group := size
	if size <= int64(l.Warp) {
		group = 2 * warpSize // small, as a group is not replaced until its slowest team is done
	}
	l.grid(l.b.WithInt(ir.Mul, count, size), group, func(th thread) {
		t, number := team{lowering: l, size: group, lane: th.local}.part(size)
		number = l.b.Add(l.b.WithInt(ir.Mul, th.group, group/size), number)
		if group == size {
			body(t, number)
		} else {
			l.when(l.b.Lt(number, count), func() { body(t, number) })
		}
	})
}

// rows are the points of one launch.
type rows struct {
	layout
	positions *ir.Value // that each has for its faults
}

func (n *nest) coverRows(whole box, size int64, visit func(y rows)) {
	b := n.b
	ofRow, ofThread := n.arrays()
	threads := b.Min(n.roomFor(ofThread), n.timeLimit(n.loops[0], n.inner, 1, size))
	n.cover(whole, b.Min(b.WithInt(ir.Max, b.WithInt(ir.Div, threads, size), 1), n.roomFor(ofRow)), func(part box) {
		y := newLayout(b, part, n.order, n.plain().patch)
		visit(rows{y, b.Apply(ir.Shr, b.Int(1<<ir.AttemptBits), reduce.CeilLog(b, y.numbered))})
	})
}

func (n *nest) launchTeams(whole box, size int64) {
	n.coverRows(whole, size, func(y rows) {
		n.teamGrid(y.numbered, size, func(t team, number *ir.Value) { n.row(t, y, number, nil) })
	})
}
