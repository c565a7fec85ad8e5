package autodiff

// This file sums in a variable what a loop of changing length adds to one cell.
// The one update that is left lies outside that loop, and can be gathered.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/promote"
)

// carrySums has each loop of changing length carry what it adds to one cell. It reports whether there was one.
func (s *supply) carrySums() bool {
	groups := map[string][]*depend.Access{}
	var keys []string
	loops := map[string]*ir.Op{}
	for _, a := range s.Accesses {
		around := s.loopsOf(a.Op.Block)
		i := slices.IndexFunc(around, func(loop *ir.Op) bool { return !s.isRectangular(loop) })
		if a.Op.Code != ir.Update || i < 0 || around[i].Defines(a.Base) || a.Offset.Mentions(around[i].Defines) ||
			s.Find([]*depend.Access{a}, s.In(around[i]), possible) != nil {
			continue
		}
		key := fmt.Sprint(around[i].Index().ID, a.Base.ID, a.Op.AccessType(), a.Offset)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key], loops[key] = append(groups[key], a), around[i]
	}
	for _, key := range keys {
		carrySum(s.f, loops[key], groups[key])
	}
	return keys != nil
}

// carrySum also counts the updates, as the cell may be out of range if there is none.
func carrySum(f *ir.Func, loop *ir.Op, updates []*depend.Access) {
	var total, count promote.Cell
	first, t := updates[0], updates[0].Op.AccessType()
	for _, a := range updates {
		f.After(a.Op, func(b *ir.Builder) {
			count.Accesses = append(count.Accesses, emitLike(b, a.Op, a.Base, a.Op.Args[1], f.Float(t, 1)))
		})
		total.Accesses = append(total.Accesses, a.Op)
	}
	sums := promote.Carry(f, loop, []promote.Cell{total, count}, []*ir.Value{f.Identity(ir.Add, t), f.Zero(t)})
	f.After(loop, func(b *ir.Builder) {
		b.When(b.Lt(f.Zero(t), sums[1]), func() { emitLike(b, first.Op, first.Base, first.Offset.Emit(b), sums[0]) })
	})
}
