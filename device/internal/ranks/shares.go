package ranks

// This file deals out the iterations of a loop, and finds what each range of them touches.

import (
	"slices"
	"sort"

	"github.com/weft-go/weft/internal/ranges"
)

// A share is the iterations of one rank.
type share struct {
	rank int
	ranges.Range
}

// A footprint has the bytes that some iterations may touch, by launch.used.
type footprint []struct{ all, written ranges.Set }

func (l *launch) footprint(iterations ranges.Range) footprint {
	f := make(footprint, len(l.used))
	if iterations.IsEmpty() {
		return f
	}
	for k, touch := range l.Reach.Touches(l.Inputs, iterations) {
		access := l.Reach.Accesses[k]
		o := l.operands[access.Array]
		if o.use < 0 || !touch.Runs {
			continue
		}
		// The nest's checks stop an access outside the array before it is made.
		bytes := touch.Offsets.Clip(ranges.Range{Lo: 0, Hi: l.used[o.use].size - o.offset - access.Size})
		for i, r := range bytes {
			bytes[i] = ranges.Range{Lo: o.offset + r.Lo, Hi: o.offset + r.Hi + access.Size - 1}
		}
		if f[o.use].all = f[o.use].all.Union(bytes); access.Writes {
			f[o.use].written = f[o.use].written.Union(bytes)
		}
	}
	return f
}

// isAliased reports whether a slice that is written shares its array with another.
func (l *launch) isAliased() bool {
	for k, o := range l.operands {
		if l.Arrays[k].Written && slices.ContainsFunc(slices.Delete(slices.Clone(l.operands), k, k+1), func(other operand) bool { return other.use == o.use }) {
			return true
		}
	}
	return false
}

// conflict reports whether ranges of iterations with these footprints must run in order.
func (l *launch) conflict(prints []footprint) bool {
	trusted := l.Promised && !l.isAliased() // then no read depends on another iteration's write
	for use := range l.used {
		var pieces []ranges.Range
		for _, f := range prints {
			pieces = append(pieces, f[use].written...)
		}
		apart := count(pieces)
		written := ranges.Join(pieces...)
		if count(written) != apart {
			return true
		}
		for _, f := range prints {
			met := int64(0)
			for _, r := range f[use].all {
				met += count(written.Clip(r))
			}
			if !trusted && met != count(f[use].written) {
				return true
			}
		}
	}
	return false
}

func count(list []ranges.Range) (n int64) {
	for _, r := range list {
		n += r.Len()
	}
	return n
}

// anchors returns the accesses that iterations should be close to: a write, or
// else the reads of one array. They step through an array that has been split.
func (l *launch) anchors() (anchors []int) {
	for k, access := range l.Reach.Accesses {
		switch use := l.operands[access.Array].use; {
		case !access.Rowwise || use < 0 || l.used[use].cuts == nil:
		case access.Writes:
			return []int{k}
		case anchors == nil || l.Reach.Accesses[anchors[0]].Array == access.Array:
			anchors = append(anchors, k)
		}
	}
	return anchors
}

// deal returns the shares that are not empty, in the loop's order. An iteration
// goes to the rank that owns the middle of what its anchors touch.
func (l *launch) deal() (shares []share) {
	trips := l.Hi - l.Lo
	end := func(k int, _ int64) int64 { return l.Lo + evenCut(trips, k+1, l.size) }
	backwards := false
	if anchors := l.anchors(); anchors != nil {
		o := l.operands[l.Reach.Accesses[anchors[0]].Array]
		cuts := l.used[o.use].cuts
		backwards = l.middle(anchors, l.Lo+trips/4) > l.middle(anchors, l.Hi-1-trips/4)
		end = func(k int, start int64) int64 {
			return start + int64(sort.Search(int(l.Hi-start), func(i int) bool {
				at := o.offset + l.middle(anchors, start+int64(i))
				return backwards && at < cuts[l.size-1-k] || !backwards && at >= cuts[k+1]
			}))
		}
	}
	for k, start := 0, l.Lo; start < l.Hi; k++ {
		next, rank := l.Hi, k
		if k < l.size-1 {
			next = end(k, start)
		}
		if backwards {
			rank = l.size - 1 - k
		}
		if start < next {
			shares = append(shares, share{rank, ranges.From(start, next-start)})
		}
		start = next
	}
	return shares
}

func (l *launch) middle(anchors []int, iteration int64) int64 {
	var offsets ranges.Set
	touches := l.Reach.Touches(l.Inputs, ranges.Point(iteration))
	for _, k := range anchors {
		offsets = offsets.Union(touches[k].Offsets)
	}
	hull := offsets.Hull()
	return hull.Lo/2 + hull.Hi/2 + hull.Lo&hull.Hi&1
}

// splitAsWritten splits an array at its first use, so that each rank owns what it
// is about to write. If that says little about most of the array, it is split evenly.
func (l *launch) splitAsWritten(use int, shares []share, prints []footprint) error {
	a, total := l.used[use], int64(0)
	written := make([]ranges.Set, l.size)
	for k, s := range shares {
		written[s.rank] = prints[k][use].written
		total += count(written[s.rank])
	}
	cuts := make([]int64, l.size+1)
	cuts[l.size] = a.size
	for rank := l.size - 1; rank >= 0; rank-- {
		if cuts[rank] = cuts[rank+1]; len(written[rank]) > 0 {
			if cuts[rank] = written[rank].Hull().Lo; written[rank].Hull().Hi >= cuts[rank+1] {
				return l.split(a, anyRow)
			}
		}
	}
	if cuts[0] = 0; total < a.size/2 {
		return l.split(a, anyRow)
	}
	return l.cut(a, cuts)
}
