package cpu

// The checker audits an allocation without trusting the allocator's lifetimes.
// It runs the code abstractly, tracking which virtual register each physical
// one holds, and requires every read to find its own value on every path.

import "fmt"

// holdings is what each physical register holds. Zero is nothing usable.
type holdings [numClasses][64]Reg

func checkAllocation(f *Func) error {
	entry := make([]*holdings, len(f.Blocks))
	entry[0] = &holdings{}
	for work := []*Block{f.Blocks[0]}; len(work) > 0; work = work[1:] {
		state := *entry[work[0].Index]
		for i := range work[0].Insts {
			if err := state.step(f, &work[0].Insts[i]); err != nil {
				return fmt.Errorf("wrong register allocation in block %d, instruction %d: %w", work[0].Index, i, err)
			}
		}
		for _, next := range f.successors(work[0]) {
			if entry[next.Index] == nil {
				entry[next.Index] = new(state)
			} else if !entry[next.Index].meet(&state) {
				continue
			}
			work = append(work, next)
		}
	}
	return nil
}

func (h *holdings) at(f *Func, r Reg) *Reg { return &h[f.Regs[r].Class][f.Regs[r].Physical] }

func (h *holdings) step(f *Func, in *Inst) (err error) {
	in.eachRead(func(r *Reg) {
		tied := r == &in.Src[0] && in.Traits&Destructive != 0
		switch held := h.at(f, *r); {
		case *held != *r:
			err = fmt.Errorf("it reads v%d, but finds v%d", *r, *held)
		case in.Traits&EarlyClobber != 0 && !tied && in.Dst != 0 && held == h.at(f, in.Dst):
			err = fmt.Errorf("it overwrites v%d before reading it", *r)
		}
	})
	if in.losesRegisters() {
		*h = holdings{}
	}
	if in.Dst != 0 {
		*h.at(f, in.Dst) = in.Dst
	}
	return err
}

// meet forgets what other does not agree with, and reports whether there was any.
func (h *holdings) meet(other *holdings) (changed bool) {
	for class := range h {
		for physical, r := range h[class] {
			if r != 0 && r != other[class][physical] {
				h[class][physical], changed = 0, true
			}
		}
	}
	return changed
}
