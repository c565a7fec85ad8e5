package storage

// This file gives nodes to the slots that an inspector has marked. It goes in
// the order of the slots, so neighbouring blocks mostly get neighbouring nodes.

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/layout"
)

// supply reports whether any of the new nodes is a table, whose slots may be wanted next.
func (s *Store) supply(activate bool) (tables bool, err error) {
	if missing, err := s.hear(layout.Missing); !missing {
		return false, err
	}
	s.collected, s.trimmed = s.collected && activate, false
	for level := range slices.Backward(s.Plan.Tables) { // a level's growth moves the next one's marks
		isLast := level == len(s.Plan.Tables)-1
		err = cmp.Or(err, s.supplyLevel(level, activate && isLast))
		tables = tables || len(s.unsupplied) > 0 && !isLast
	}
	return tables, err
}

func (s *Store) supplyLevel(level int, activate bool) error {
	if err := s.fetch(layout.Wants(level)); err != nil {
		return err
	}
	table, linked, p := s.words(layout.Table(level)), s.pools[level].linked, &s.pools[level+1]
	if s.unsupplied = appendUnsupplied(s.unsupplied[:0], s.arrays[layout.Wants(level)].data, linked); len(s.unsupplied) == 0 {
		return nil
	}
	if short := len(s.unsupplied) - p.spare(); short > 0 {
		if err := s.extend(level+1, short); err != nil {
			return err
		}
	}
	if activate {
		if err := s.fetch(layout.Flags); err != nil {
			return err
		}
		s.arrays[layout.Flags].touch()
		s.listed = false
	}
	s.touchTable(level)
	flags := s.arrays[layout.Flags].data
	for _, slot := range s.unsupplied {
		node := p.take()
		linked.add(slot)
		if table[slot] = node; activate {
			flags[node] = 1
		}
	}
	return nil
}

// appendUnsupplied appends the slots that are marked and have no node.
func appendUnsupplied(slots []int, marks []byte, linked bitset) []int {
	for slot := 0; slot < len(marks); slot++ {
		if marks[slot] == 0 {
			gap := bytes.IndexByte(marks[slot:], 1)
			if slot += gap; gap < 0 {
				break
			}
		}
		if !linked.has(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}
