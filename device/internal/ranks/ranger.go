package ranks

// This file runs a share in pieces: the interior while its halos are fetched, and then the rest.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/distribute"
	"github.com/weft-go/weft/internal/ranges"
)

// A ranger is the worker for all nests but a Tree.
type ranger struct {
	*launch
	totals distribute.Tuple
}

// headStart is the part of the interior after which messages are looked after.
// Most networks move a long one only once both sides have done that.
const headStart = 8

func (r *ranger) work() error {
	all, interior := r.placed.all, r.placed.interior
	if interior.IsEmpty() {
		if err := r.finish(); err != nil {
			return err
		}
		return r.piece(all, all.Range)
	}
	first := ranges.From(interior.Lo, interior.Len()/headStart)
	_, second := around(interior.Range, first)
	before, after := around(all.Range, interior.Range)
	if err := r.piece(interior, first); err != nil {
		return err
	}
	r.net.Progress()
	if err := cmp.Or(r.piece(interior, second), r.finish()); err != nil {
		return err
	}
	if err := r.piece(all, after); err != nil { // its neighbours are still in the cache
		return err
	}
	return r.piece(all, before)
}

func (r *ranger) piece(s stretch, iterations ranges.Range) (err error) {
	if iterations.IsEmpty() {
		return nil
	}
	r.record.SetOperands(r.totals, nil)
	switch err = r.run(r.Task, s, iterations); {
	case err != nil:
	case r.Kind == distribute.Relay:
		r.totals = r.record.Results()
	case r.Kind == distribute.Exact:
		r.totals, err = r.combine(r.totals, r.record.Results())
	}
	return err
}

func (r *ranger) handOver(from int) {
	if r.Kind == distribute.Relay {
		r.totals = r.broadcast(from, r.totals)
	}
}

func (r *ranger) results() (totals distribute.Tuple, err error) {
	if r.Kind != distribute.Exact {
		return r.totals, nil
	}
	totals = r.Initial
	for theirs := range slices.Chunk(r.allGather(r.totals), len(r.totals)) {
		if totals, err = r.combine(totals, theirs); err != nil {
			break
		}
	}
	return totals, err
}
