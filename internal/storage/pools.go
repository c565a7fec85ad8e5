package storage

// This file gives out nodes and takes them back. It works on Go's copy of the
// tables, which is always current, as compiled code only reads them.

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/machine"
)

// ErrExhausted is in the error of a field that cannot have the memory that it needs.
var ErrExhausted = errors.New("the field's memory is exhausted")

// A pool is the nodes of one level. Those from used on, and those in free, are zero.
type pool struct {
	used, capacity int
	shares         [2]share       // its slots and their marks, or in the last pool its cells and their flags
	digits         []layout.Digit // see digitsOf
	linked         bitset         // the slots that have a node, so that a walk need not look at the others
	free           []int32
}

func (p *pool) spare() int { return p.capacity - p.used + len(p.free) }

func (p *pool) nodeBytes() int { return p.shares[0].bytes + p.shares[1].bytes }

// width returns the slots of a node, or in the last pool its bytes of flags.
func (p *pool) width() int { return p.shares[1].bytes }

// A share is the bytes that each node of a pool has in one array.
type share struct {
	array layout.Array
	bytes int
}

func sharesOf(plan *layout.Plan, level int) [2]share {
	if level < len(plan.Tables) {
		slots := layout.Count(plan.Tables[level])
		return [2]share{{layout.Table(level), 4 * slots}, {layout.Wants(level), slots}}
	}
	cells := plan.NodeCells
	return [2]share{{layout.Cells, cells * plan.Size}, {layout.Flags, cells / plan.Unit * plan.FlagSize()}}
}

// extend makes room for so many more nodes in a pool, and for a quarter more
// than it had if the limit allows.
func (s *Store) extend(level, nodes int) error {
	p := &s.pools[level]
	shares, nodeBytes := p.shares, p.nodeBytes()
	room := min(math.MaxInt32-p.capacity, math.MaxInt/2/nodeBytes-p.capacity)
	if s.Spec.Limit > 0 {
		room = min(room, (s.Spec.Limit-s.poolBytes())/nodeBytes)
	}
	capacity := p.capacity + max(nodes, min(p.capacity/4, room/2))
	switch needed := float64(s.poolBytes()) + float64(nodes)*float64(nodeBytes); {
	case nodes > room && s.Spec.Limit > 0:
		return fmt.Errorf("%w: it needs %.0f bytes, and its limit is %d", ErrExhausted, needed, s.Spec.Limit)
	case nodes > room || !machine.Grants(uint64(capacity*nodeBytes)):
		return fmt.Errorf("%w: the system refuses %.0f bytes", ErrExhausted, needed)
	}
	if err := errors.Join(s.fetch(shares[0].array), s.fetch(shares[1].array)); err != nil {
		return err
	}
	for _, share := range shares {
		s.arrays[share.array].grow(capacity * share.bytes)
	}
	if level < len(s.Plan.Tables) {
		p.linked = p.linked.grown(capacity * p.width())
	}
	p.used, p.capacity = max(p.used, 1), capacity
	return nil
}

func (s *Store) poolBytes() (total int) {
	for _, p := range s.pools {
		total += p.capacity * p.nodeBytes()
	}
	return total
}

// take returns a spare node of a pool.
func (p *pool) take() int32 {
	if last := len(p.free) - 1; last >= 0 {
		node := p.free[last]
		p.free = p.free[:last]
		return node
	}
	p.used++
	return int32(p.used - 1)
}

// link gives a slot a spare node, and returns that.
func (s *Store) link(level, slot int) int {
	node := s.pools[level+1].take()
	s.words(layout.Table(level))[slot] = node
	s.pools[level].linked.add(slot)
	s.touchTable(level)
	return int(node)
}

func (s *Store) touchTable(level int) {
	s.arrays[layout.Table(level)].touch()
	s.coverage = coverage{}
}

// reserve gives a cell the nodes that it lacks.
func (s *Store) reserve(x *layout.Point) error {
	if s.firstGap(x) == len(s.pools) {
		return nil
	}
	if err := s.makeRoom(x); err != nil {
		return err
	}
	node := 0
	for level, digits := range s.Plan.Tables {
		slot := layout.Pack(node, digits, x)
		if node = int(s.words(layout.Table(level))[slot]); node == 0 {
			node = s.link(level, slot)
		}
	}
	return nil
}

// firstGap returns the first pool in which a cell has no node, or the number of pools.
func (s *Store) firstGap(x *layout.Point) int {
	node := 0
	for level, digits := range s.Plan.Tables {
		if node = int(s.words(layout.Table(level))[layout.Pack(node, digits, x)]); node == 0 {
			return level + 1
		}
	}
	return len(s.pools)
}

// makeRoom sees to a spare node in each pool where a cell has none. Collecting
// visits every node, so a pool that it leaves nearly full grows as well.
func (s *Store) makeRoom(x *layout.Point) error {
	if !slices.ContainsFunc(s.pools[s.firstGap(x):], func(p pool) bool { return p.spare() == 0 }) {
		return nil
	}
	if err := s.collect(); err != nil {
		return err
	}
	for level := s.firstGap(x); level < len(s.pools); level++ {
		if p := &s.pools[level]; p.spare() <= p.capacity/8 {
			if err := s.extend(level, 1); err != nil && p.spare() == 0 {
				return err
			}
		}
	}
	return nil
}

// collect frees the nodes in which nothing is active.
func (s *Store) collect() error {
	if err := s.catchUp(); err != nil || s.collected && s.trimmed {
		return err
	}
	s.prune(0, 0)
	s.collected, s.trimmed = true, true
	return nil
}

// prune frees the empty nodes below one, and reports whether it is empty itself.
func (s *Store) prune(level, node int) (empty bool) {
	if level == len(s.Plan.Tables) {
		return isZero(s.flagsOf(node))
	}
	p, table := &s.pools[level], s.words(layout.Table(level))
	first, areInUse := node*p.width(), s.collected && level == len(s.Plan.Tables)-1
	empty = true
	for i := range p.linked.from(first, p.width()) {
		switch {
		case areInUse:
			return false
		case s.prune(level+1, int(table[first+i])):
			s.unlink(level, first+i)
		default:
			empty = false
		}
	}
	return empty
}

func (s *Store) unlink(level, slot int) {
	table, below := s.words(layout.Table(level)), &s.pools[level+1]
	table[slot], below.free = 0, append(below.free, table[slot])
	s.pools[level].linked.remove(slot)
	s.touchTable(level)
	s.arrays[layout.Wants(level)].wipe()
}

func (s *Store) flagsOf(node int) []byte {
	n := s.pools[len(s.pools)-1].width()
	return s.arrays[layout.Flags].data[node*n:][:n]
}

// reset frees every node of the last pool, whose cells are zero. The tables
// above it stay until a collection, as the next writes mostly want them again.
func (s *Store) reset() {
	s.arrays[layout.Flags].wipe()
	s.arrays[layout.News].wipe()
	if last := len(s.Plan.Tables); last > 0 {
		s.arrays[layout.Table(last-1)].wipe()
		clear(s.pools[last-1].linked)
		s.arrays[layout.Wants(last-1)].wipe()
		s.pools[last].used, s.pools[last].free = 1, s.pools[last].free[:0]
	}
	s.collected, s.trimmed, s.listed, s.coverage = true, true, false, coverage{}
}

func isZero(data []byte) bool {
	return len(data) == 0 || data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1])
}
