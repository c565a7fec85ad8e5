package schedule

// This tactic fuses pipelines: nests that hand arrays on to one another.
//
//  1. Flat loops get the rows of their neighbours.
//  2. A producer is inlined if computing a cell at each read costs less than storing it.
//  3. Neighbours that walk the same arrays in step become one nest.
//  4. The remaining producers move into their consumer. It runs in strips, one
//     to a thread, and a window of each producer's rows slides down the strip.
//
// A consumer takes a few rows at a time, jammed, so that they share what they read.

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

const (
	// maxStages keeps the analysis of a huge kernel near linear.
	maxStages = 32
	// stripRows is so many that the rows which two strips both compute hardly count.
	stripRows = 128
	// flatTiles is how many tiles of a pipeline without rows fit the first cache.
	flatTiles = 8
	// maxFusedSize is the most operations in a body that was made of several.
	maxFusedSize = 1000
)

func (s *scheduler) fusePipelines() {
	var blocks []*ir.Block
	for op := range s.f.Body.All() {
		if op.Code == ir.Yield && len(s.stagesOf(op.Block)) > 1 {
			blocks = append(blocks, op.Block)
		}
	}
	for _, block := range blocks[:min(len(blocks), maxStages)] {
		s.shareRows(block)
		for _, nest := range s.stagesOf(block) {
			s.inlineIfCheap(nest)
		}
		s.fuseNeighbours(block)
		if !s.machine.GPU {
			for _, nest := range slices.Backward(s.stagesOf(block)) {
				s.gatherProducers(block, nest)
			}
		}
	}
}

// stagesOf returns the long loops of block that no directive has dealt with.
func (s *scheduler) stagesOf(block *ir.Block) (nests []*ir.Op) {
	for _, op := range block.Ops {
		if op.Code.IsCounted() && !isShort(op) && len(nests) < maxStages && !s.isManual(op) {
			nests = append(nests, op)
		}
	}
	return nests
}

// temporariesOf returns one store for each temporary that nest writes.
func temporariesOf(nest *ir.Op) (stores []*ir.Op) {
	for op := range nest.Nested() {
		if op.IsWrite() && isTemporary(op.Args[0]) && !nest.Defines(op.Args[0]) &&
			!slices.ContainsFunc(stores, func(other *ir.Op) bool { return other.Args[0] == op.Args[0] }) {
			stores = append(stores, op)
		}
	}
	return stores
}

func isTemporary(base *ir.Value) bool { return base.Is(ir.Alloc) && !base.Def.Has(ir.Escapes) }

// share reports whether two nests access one array that passes the test.
func share(nest, other *ir.Op, test func(base *ir.Value) bool) bool {
	bases := map[*ir.Value]bool{}
	for _, op := range nest.Find((*ir.Op).IsAccess) {
		bases[op.Args[0]] = test(op.Args[0])
	}
	return other.Contains(func(op *ir.Op) bool { return op.IsAccess() && bases[op.Args[0]] })
}

// shareRows unflattens each loop that shares a temporary with a deeper nest, or within a time loop, any array.
func (s *scheduler) shareRows(block *ir.Block) {
	for changed := true; changed; {
		changed = false
		nests := s.stagesOf(block)
		for k := range nests {
			for _, other := range nests {
				if loop := s.takeRows(nests[k], other); loop != nil {
					nests[k], changed = loop.AncestorIn(block), true
				}
			}
		}
	}
}

// takeRows splits nest's innermost loop as other's at that depth, and returns it, or nil.
func (s *scheduler) takeRows(nest, other *ir.Op) *ir.Op {
	if nest == other || other.Position() < 0 {
		return nil
	}
	mine, theirs, store := spine(nest), spine(other), storeIn(nest)
	isSweep := nest.Parent() != nil && nest.Parent().Code == ir.For && !isFree(nest.Parent())
	if mine == nil || len(theirs) <= len(mine) || store == nil || !share(nest, other, func(base *ir.Value) bool { return isSweep || isTemporary(base) }) {
		return nil
	}
	flat, rows := mine[len(mine)-1], theirs[len(mine)-1]
	if height, _ := s.rowsOf(flat, rows); height == nil && !isWholeArray(flat) {
		return nil
	}
	if model := storeIn(rows); model != nil && flat.Encloses(store.Block) && s.issue(store, "unflatten", flat, model, rows) {
		return flat
	}
	return nil
}

// isWholeArray reports whether loop runs through a slice from end to end, as a range or a copy does.
func isWholeArray(loop *ir.Op) bool {
	isLength := func(v *ir.Value) bool { return v.Def != nil && v.Def.Has(ir.Length) }
	hi := loop.Args[1]
	return isLength(hi) || hi.Is(ir.Min) && slices.ContainsFunc(hi.Def.Args, isLength)
}

// fuseNeighbours merges nests with the same bounds that share an array, if all their loops stay independent.
func (s *scheduler) fuseNeighbours(block *ir.Block) {
	var first *ir.Op
	for _, nest := range s.stagesOf(block) {
		if first == nil || !s.fuseIfFree(first, nest) {
			first = nest
		}
	}
}

func (s *scheduler) fuseIfFree(first, second *ir.Op) bool {
	firsts, seconds := spine(first), spine(second)
	if firsts == nil || len(firsts) != len(seconds) || first.Size()+second.Size() > maxFusedSize {
		return false
	}
	deepest := firsts[len(firsts)-1]
	model, store := storeIn(deepest), storeIn(seconds[len(seconds)-1])
	if model == nil || store == nil || !s.machine.GPU && !worthFusing(first, second) {
		return false
	}
	scope := s.deps.Within(first, second)
	for k, loop := range firsts {
		for side := range 2 {
			if !scope.Poly(loop.Args[side]).Equal(scope.Poly(seconds[k].Args[side])) {
				return false
			}
		}
	}
	for _, a := range scope.Accesses {
		for _, leaf := range []*ir.Op{deepest, seconds[len(seconds)-1]} {
			if step, _, _ := a.Offset.Linear(leaf.Index()); step.Mentions(anything) {
				return false // it walks down columns, which other tactics deal with
			}
		}
	}
	f, err := pairLoops(deepest, store)
	if err != nil || s.checkFusion(f) != nil {
		return false
	}
	for level := range firsts {
		if !f.staysIndependent(level) {
			return false
		}
	}
	return s.issue(store, "fuse", model, deepest)
}

// worthFusing is false for nests that share no array, and where a producer would be tied to an output.
func worthFusing(first, second *ir.Op) bool {
	return share(first, second, anything) && (temporariesOf(first) == nil) == (temporariesOf(second) == nil)
}

// gatherProducers computes within sink the temporaries that only it reads, then those that only they read.
func (s *scheduler) gatherProducers(block *ir.Block, sink *ir.Op) {
	loops := s.filterLoops(sink)
	if sink.Block != block || loops == nil || storeIn(loops[len(loops)-1]) == nil {
		return
	}
	store := storeIn(loops[len(loops)-1])
	if len(loops) == 1 && slices.ContainsFunc(loopsAround(sink), isFree) {
		return // one row of many, which is in the cache already
	}
	var steps *ir.Op // the loop in which producers are computed
	for _, nest := range slices.Backward(s.stagesOf(block)) {
		top := sink.AncestorIn(block)
		stores := temporariesOf(nest)
		if nest.Position() >= top.Position() || stores == nil || s.filterLoops(nest) == nil || !share(nest, top, isTemporary) {
			continue
		}
		if steps == nil {
			if steps = s.makeRoom(store, loops, stores[0]); steps == nil {
				continue
			}
		}
		s.placeProducer(stores[0], store, steps, len(loops) > 1 && steps.Block != block)
	}
	if steps == nil {
		return
	}
	if len(loops) > 1 && steps != sink {
		s.issue(store, "unroll", sink)
		// The first producer reads from memory, so it gains most from sharing rows.
		if first := slices.IndexFunc(steps.Body().Ops, isSpine); first >= 0 {
			s.jamRows(steps.Body().Ops[first], 2)
		}
	}
	s.peelBorders(steps.AncestorIn(block))
}

// filterLoops is spine, but also allows a filter whose radius is not a constant:
// inner loops that only move a window in the directions of the others.
func (s *scheduler) filterLoops(nest *ir.Op) []*ir.Op {
	all := append([]*ir.Op{nest}, longLoops(nest)...)
	n := slices.IndexFunc(all, func(loop *ir.Op) bool { return !isFree(loop) })
	if n <= 0 {
		return spine(nest)
	}
	loops, scope := all[:n], s.deps.Within(nest)
	for _, taps := range all[n:] {
		if !isChain(loops) || !loops[n-1].Encloses(taps.Block) || len(taps.Results) == 0 {
			return nil
		}
		for _, a := range scope.In(taps) {
			stride := func(loop *ir.Op) poly.Poly {
				bytes, _, _ := unclamped(scope, a.Offset, scope.Varies).Linear(loop.Index())
				return bytes
			}
			moves := func(loop *ir.Op) bool { return len(stride(loop)) > 0 }
			alike := func(loop *ir.Op) bool { return stride(loop).Equal(stride(taps)) }
			if moves(taps) && slices.ContainsFunc(loops, moves) && !slices.ContainsFunc(loops, alike) {
				return nil
			}
		}
	}
	return loops
}

// makeRoom splits the outermost of a sink's loops, if the producer can move
// into it, and returns the loop that it should move to.
func (s *scheduler) makeRoom(store *ir.Op, loops []*ir.Op, producer *ir.Op) *ir.Op {
	sink := loops[0]
	p, err := s.planPlacement(producer, sink)
	if err != nil || p.checkSlides() != nil {
		return nil
	}
	if len(loops) == 1 {
		s.issue(store, "split", sink, max(s.machine.L1/flatTiles/store.AccessType().Size(), 1))
		return sink.Parent()
	}
	if len(loops) > 2 && p.windows[p.nest].length.Equal(one) {
		return sink // a batch of images, which may be too few for strips
	}
	rows := s.rowsToJam(sink, stencilRows)
	s.issue(store, "strips", sink, stripRows)
	if rows == 1 {
		return sink
	}
	s.issue(store, "split", sink, rows)
	return sink.Parent()
}

func (s *scheduler) placeProducer(producer, consumer, steps *ir.Op, slides bool) {
	p, err := s.planPlacement(producer, steps)
	if err != nil || p.windows[p.nest] == nil {
		return
	}
	if slides {
		if p.checkSlides() != nil {
			return
		}
		s.issue(producer, "store_at", consumer, steps.Parent())
	} else if len(s.filterLoops(p.nest)) > 1 && !p.windows[p.nest].length.Equal(one) {
		return // each image would be computed several times
	}
	s.issue(producer, "compute_at", consumer, steps)
	s.manual[sliceName(consumer)] = true
}
