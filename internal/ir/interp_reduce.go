package ir

// This file is the reference for the fixed shapes of Reduce and Scan.

import "slices"

func (m *machine) combine(op *Op, a, b []uint64) []uint64 {
	if m.stopped() {
		return a
	}
	return m.block(op.Regions[1], a, b)
}

func (m *machine) reduce(op *Op, lo, hi int64, identity []uint64) []uint64 {
	var partials [][]uint64
	for start := lo; start < hi && !m.stopped(); {
		end := start + int64(min(ReduceBlock, uint64(hi-start)))
		partials, start = append(partials, m.reduceBlock(op, start, end, identity)), end
	}
	if partials == nil {
		return identity
	}
	for len(partials) > 1 {
		var level [][]uint64
		for pair := range slices.Chunk(partials, 2) {
			if len(pair) == 2 {
				pair[0] = m.combine(op, pair[0], pair[1])
			}
			level = append(level, pair[0])
		}
		partials = level
	}
	return partials[0]
}

func (m *machine) reduceBlock(op *Op, lo, hi int64, identity []uint64) []uint64 {
	lanes := slices.Repeat([][]uint64{identity}, ReduceLanes)
	if op.Has(Ordered) {
		lanes = lanes[:1]
	}
	for i := lo; i < hi && !m.stopped(); i++ {
		lane := (i - lo) % int64(len(lanes))
		lanes[lane] = m.block(op.Body(), []uint64{uint64(i)}, lanes[lane])
	}
	for half := len(lanes) / 2; half > 0; half /= 2 {
		for lane := range half {
			lanes[lane] = m.combine(op, lanes[lane], lanes[lane+half])
		}
	}
	return lanes[0]
}

func (m *machine) scan(op *Op, lo, hi int64, identity, initial []uint64) []uint64 {
	var within [ReduceLanes][]uint64
	total, blocks, groups := initial, initial, identity
	for i := lo; i < hi && !m.stopped(); i++ {
		index, lane := []uint64{uint64(i)}, (i-lo)%ReduceLanes
		if (i-lo)%ReduceBlock == 0 {
			blocks, groups = total, identity
		} else if lane == 0 {
			groups = m.combine(op, groups, within[ReduceLanes-1])
		}
		// At each level of a Sklansky scan, the upper half of a span takes in
		// the last element of the lower half. That element is finished but for
		// the higher levels, so the scan of each span is kept in its last place.
		x := m.block(op.Regions[2], index)
		span := x
		for bit, complete := int64(1), true; bit < ReduceLanes; bit *= 2 {
			if complete = complete && lane&bit != 0; lane&bit != 0 {
				x = m.combine(op, within[lane&^(2*bit-1)+bit-1], x)
			}
			if complete {
				span = x
			}
		}
		within[lane] = span
		after := m.combine(op, blocks, m.combine(op, groups, x))
		if !m.stopped() {
			m.block(op.Body(), index, total, after)
		}
		total = after
	}
	return total
}
