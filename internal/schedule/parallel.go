package schedule

// This file picks loops for threads and for vector lanes. The back end does the
// work; either is forbidden by any dependence that the loop carries.

import (
	"fmt"

	"github.com/weft-go/weft/internal/ir"
)

// maxLanes is the most that a directive may ask for. The back end takes fewer if it must.
const maxLanes = 256

func (s *scheduler) parallel(loop *ir.Op) error {
	err := s.independent(loop)
	if err == nil {
		loop.Flags |= ir.Threaded
	}
	return err
}

// vectorize sets a loop's lanes. One lane keeps it scalar.
func (s *scheduler) vectorize(o operands) error {
	loop, lanes := o.loops[0], int64(s.machine.VectorBytes/o.store.AccessType().Size())
	if len(o.numbers) > 0 {
		lanes = o.numbers[0]
	}
	if err := checkLanes(lanes); err != nil {
		return err
	}
	if lanes > 1 {
		if err := s.independent(loop); err != nil {
			return err
		}
		for _, other := range relatives(loop) {
			if other.Lanes > 1 {
				return fmt.Errorf("loop %s of the same nest is already vectorised", other.Name)
			}
		}
	}
	loop.Lanes = int(lanes)
	return nil
}

func checkLanes(lanes int64) error {
	if lanes&(lanes-1) != 0 || lanes > maxLanes {
		return fmt.Errorf("the lanes must be a power of two, up to %d", maxLanes)
	}
	return nil
}
