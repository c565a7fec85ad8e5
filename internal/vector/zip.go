package vector

// This file turns records that follow one another into a vector for each field, and back.
//
// A register may consist of blocks, between which lanes move slowly. So whole blocks
// are first dealt out, and the rest is done within each block, for all blocks at once:
//
//	x0 y0 x1 y1 | x2 y2 x3 y3   deal   x0 y0 x1 y1 | x4 y4 x5 y5   unzip   x0 x1 x2 x3 | x4 x5 x6 x7
//	x4 y4 x5 y5 | x6 y6 x7 y7    =>    x2 y2 x3 y3 | x6 y6 x7 y7    =>     y0 y1 y2 y3 | y4 y5 y6 y7

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

func (w *widener) blockLanes(like *ir.Value) int {
	return min(w.lanes, w.machine.BlockBytes/like.Type.Size())
}

// deal hands the blocks of some records to n vectors in turn.
func (w *widener) deal(n int, records []*ir.Value) []*ir.Value {
	block, vectors := w.blockLanes(records[0]), make([]*ir.Value, n)
	for k := range vectors {
		vectors[k] = w.Shuffle(w.lanes, func(l int) int { return (l/block*n+k)*block + l%block }, records...)
	}
	return vectors
}

// collect returns some lanes of the records that were dealt to vectors.
func (w *widener) collect(start, lanes int, vectors []*ir.Value) *ir.Value {
	block, n := w.blockLanes(vectors[0]), len(vectors)
	return w.Shuffle(lanes, func(l int) int {
		at := (start + l) / block
		return at%n*w.lanes + at/n*block + (start+l)%block
	}, vectors...)
}

// unzip returns the fields of records that have been dealt.
func (w *widener) unzip(vectors []*ir.Value) []*ir.Value {
	block, n := w.blockLanes(vectors[0]), len(vectors)
	field := func(k int, of []*ir.Value) *ir.Value {
		return w.Shuffle(w.lanes, func(l int) int { at := l%block*len(of) + k; return at/block*w.lanes + l - l%block + at%block }, of...)
	}
	fields := make([]*ir.Value, n)
	if n&(n-1) != 0 {
		for k := range fields {
			fields[k] = field(k, vectors)
		}
		return fields
	}
	apart := max(n/block, 1) // the blocks of one record
	for first := range apart {
		square := make([]*ir.Value, n/apart)
		for k := range square {
			square[k] = vectors[first+k*apart]
		}
		for range log2(len(square)) {
			before, half := slices.Clone(square), len(square)/2
			for k := range square {
				square[k] = field(k/half, before[k%half*2:][:2])
			}
		}
		copy(fields[first*len(square):], square)
	}
	return fields
}

// zip undoes unzip.
func (w *widener) zip(fields []*ir.Value) []*ir.Value {
	block, n := w.blockLanes(fields[0]), len(fields)
	part := func(k int, of ...*ir.Value) *ir.Value {
		return w.Shuffle(w.lanes, func(l int) int { at := k*block + l%block; return at%len(of)*w.lanes + l - l%block + at/len(of) }, of...)
	}
	vectors := make([]*ir.Value, n)
	if n&(n-1) != 0 {
		for k := range vectors {
			vectors[k] = part(k, fields...)
		}
		return vectors
	}
	apart := max(n/block, 1)
	for first := range apart {
		square := slices.Clone(fields[first*n/apart:][:n/apart])
		for range log2(len(square)) {
			before := slices.Clone(square)
			for k := range square {
				square[k] = part(k%2, before[k/2], before[k/2+len(square)/2])
			}
		}
		for k, v := range square {
			vectors[first+k*apart] = v
		}
	}
	return vectors
}

// interleave returns lane 0 of each vector, then lane 1 of each, and so on.
func (w *widener) interleave(fields []*ir.Value) []*ir.Value {
	zipped, records := w.zip(fields), make([]*ir.Value, len(fields))
	for k := range records {
		records[k] = w.collect(k*w.lanes, w.lanes, zipped)
	}
	return records
}
