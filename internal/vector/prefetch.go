package vector

// This file asks for data early, in the cases where the processor is slow
// to learn a stream by itself.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	cacheLine  = 64
	bytesAhead = 4096
)

// prefetch starts a step of a loop that runs once for each row of something.
func (w *widener) prefetch() {
	w.fetchNextStructs()
	outer := w.loop.EnclosingLoop()
	if outer == nil || hasLoop(w.loop) {
		return
	}
	w.fetchRowsWritten()
	w.fetchNextTiles()
	rows := w.rows(ir.Load)
	isLookup := func(op *ir.Op) bool { return w.isVectorAccess(op) && w.storedIndex(op) != nil }
	if cost.HasDataBounds(w.loop) || w.loop.Contains(isLookup) { // such rows are read under masks, or in bursts
		for _, load := range rows {
			w.fetch(load, poly.Const(bytesAhead))
		}
		return
	}
	if trips, _ := w.loop.ConstantTrips(); trips > 0 && trips <= cacheLine && w.loop.Code == ir.Reduce {
		w.fetchNextRows()
		return
	}
	// A stencil starts several rows at once. Prefetching slows it if they are in
	// the cache, so it is tied to the output being too large for that.
	stream := slices.IndexFunc(w.loop.Body().Ops, w.mayStream)
	if stream < 0 || len(rows) < 2 || !outer.Code.IsCounted() || !w.mask.IsInt(1) {
		return
	}
	w.When(cmp.Or(w.large, w.loop.Body().Ops[stream].Args[3]), func() {
		for _, load := range rows {
			if next, _, ok := w.polys.Of(load.Args[1]).Linear(outer.Index()); ok && len(next) > 0 {
				w.fetch(load, next)
			}
		}
	})
}

// fetchNextStructs serves a long body that starts by reading a struct. The
// processor sees no loads for a long time, and then more than it can have in flight.
func (w *widener) fetchNextStructs() {
	const longBody, widestStruct = 200, 2 * cacheLine // cycles, bytes
	if cycles(w.loop.Body()) < longBody {
		return
	}
	done := map[*ir.Value]bool{}
	for _, op := range w.loop.Body().Ops {
		if op.Code != ir.Load || done[op.Args[0]] || w.loop.Defines(op.Args[0]) || !w.isKnownAtTop(op.Args[1]) {
			continue
		}
		p, _ := w.progression(op.Args[1])
		if stride, ok := p.stride.Int(); ok && cacheLine/4 < stride && stride <= widestStruct {
			done[op.Args[0]] = true
			for at := 0; at < w.lanes*int(stride); at += cacheLine {
				w.Emit(ir.Prefetch, nil, op.Args[0], w.offset(op, w.lanes, at))
			}
		}
	}
}

// fetchRowsWritten serves a loop that writes many rows at once, as a transposition does.
func (w *widener) fetchRowsWritten() {
	const manyRows, linesAhead = 8, 2
	if !w.machine.SerialStoreMisses || !w.mask.IsInt(1) {
		return
	}
	if rows := w.rows(ir.Store); len(rows) >= manyRows {
		for _, store := range rows {
			w.fetch(store, poly.Const(linesAhead*cacheLine))
		}
	}
}

// fetchNextTiles serves a loop within a field's tile. The tiles that follow in
// memory are mostly the next to be visited, and so are those of its neighbours.
func (w *widener) fetchNextTiles() {
	const page = 4096
	loads := w.rows(ir.Load)
	stores := slices.DeleteFunc(w.rows(ir.Store), func(store *ir.Op) bool {
		return slices.ContainsFunc(loads, func(load *ir.Op) bool { return w.inOneRow(load, store) })
	})
	for _, access := range append(loads, stores...) {
		if b := access.Args[0].Def.Buffer; b != nil && b.Layout != nil && !b.Layout.IsPlain() {
			w.fetch(access, poly.Const(page))
		}
	}
}

// fetchNextRows serves short sums that read a piece of each of several rows in
// turn. Those rows end too soon for the processor to learn them.
func (w *widener) fetchNextRows() {
	pieces := w.loop.EnclosingLoop()
	rows := pieces.EnclosingLoop()
	if rows == nil || !rows.Code.IsCounted() || !pieces.Code.IsCounted() || len(w.loop.Results) < 2 {
		return
	}
	for _, load := range w.rows(ir.Load) {
		offset := w.polys.Of(load.Args[1])
		along, _, _ := offset.Linear(pieces.Index())
		if next, _, ok := offset.Linear(rows.Index()); ok && len(along) > 0 && len(next) > 0 {
			w.fetch(load, next)
		}
	}
}

// rows returns a contiguous Load or Store for each row of an argument that the body reaches so.
func (v *vectorizer) rows(code ir.Code) (rows []*ir.Op) {
	for _, op := range v.loop.Body().Ops {
		if op.Code != code || !alias.IsArgument(op.Args[0]) || v.loop.Defines(op.Args[0]) || !v.isKnownAtTop(op.Args[1]) {
			continue
		}
		if v.isAdjacent(op) && !slices.ContainsFunc(rows, func(row *ir.Op) bool { return v.inOneRow(row, op) }) {
			rows = append(rows, op)
		}
	}
	return rows
}

// isKnownAtTop reports whether an offset needs nothing that the loop computes but its index.
func (a *variance) isKnownAtTop(offset *ir.Value) bool {
	return !a.polys.Of(offset).Mentions(func(atom *ir.Value) bool { return a.loop.Defines(atom) && !a.isIndex(atom) })
}

func (a *variance) inOneRow(x, y *ir.Op) bool {
	const near = 8 * cacheLine // rows of a constant length are a constant apart too
	gap, isConstant := a.polys.Of(x.Args[1]).Sub(a.polys.Of(y.Args[1])).Int()
	return x.Args[0] == y.Args[0] && isConstant && -near < gap && gap < near
}

func (w *widener) fetch(access *ir.Op, distance poly.Poly) {
	for at := 0; at < w.lanes*access.AccessType().Size(); at += cacheLine {
		w.Emit(ir.Prefetch, nil, access.Args[0], w.Add(w.offset(access, 0, at), w.scalar(distance)))
	}
}
