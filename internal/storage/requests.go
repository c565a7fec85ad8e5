package storage

// This file serves the requests of a kernel that has the field on loan.

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// Serve makes s an ir.Server. The requests are those of package layout.
func (s *Store) Serve(m ir.Memory, request int64, args ir.RequestArgs) (result uint64, err error) {
	if m != nil {
		s.memory = m
		defer func() { s.memory = nil }()
	}
	switch request {
	case layout.Size:
		result = uint64(s.size(layout.Array(args[0])))
	case layout.Open:
		var device Device
		if m != nil {
			device = s.copies.device
		}
		return s.open(device, layout.Array(args[1]), args[2] != 0)
	case layout.List:
		err = s.list()
		result = uint64(len(s.words(layout.Tiles)) / s.Plan.TileWords())
	case layout.Collect:
		err = s.collect()
	case layout.Supply:
		again, err := s.supply(args[0] != 0)
		return number(again), err
	case layout.Covers:
		result = number(s.covers(ir.ServerAt(args[0]).(*Store)))
	case layout.Reserve:
		err = s.reserve(&layout.Point{int(args[0]), int(args[1]), int(args[2]), int(args[3])})
	case layout.Reset:
		s.reset()
	case layout.Expect:
		err = s.expect(int(args[0]))
	case layout.Admit:
		err = s.admit()
	}
	return result, err
}

func (s *Store) size(id layout.Array) int {
	if p := &s.pools[len(s.pools)-1]; id == layout.Cells || id == layout.Flags {
		return p.used * p.shares[id].bytes
	}
	return len(s.arrays[id].data)
}

func number(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}
