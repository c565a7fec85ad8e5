package ir

// A call that a Guard abandons starts again from the top, so nothing that the
// caller can see may have been written before it.

// GuardPoint returns the operation before which a Guard for op's sake should
// stand: as late as it can, so that other paths do not pay for it. That is op,
// or a loop around it, or the first operation on the way that may write.
func GuardPoint(op *Op) *Op {
	point := op
	for at := op; at != nil; at = at.Parent() {
		if at.Code.IsLoop() {
			point = at
		}
		for _, earlier := range at.Block.Ops {
			if earlier == at {
				break
			}
			if earlier.writesAndGoesOn() {
				point = earlier
				break
			}
		}
	}
	return point
}

// writesAndGoesOn reports whether the operations after op may run after it has written.
func (op *Op) writesAndGoesOn() bool {
	if op.Code != If {
		return op.Effects()&Writes != 0
	}
	for _, arm := range op.Regions {
		for _, inner := range arm.Ops {
			if inner.writesAndGoesOn() && arm.Terminator().Code == Yield {
				return true
			}
		}
	}
	return false
}

// lateGuard returns a Guard in b that surely comes too late, if there is one.
func lateGuard(b *Block) (late *Op) {
	var walk func(b *Block, inLoop, written bool) bool
	walk = func(b *Block, inLoop, written bool) bool {
		for _, op := range b.Ops {
			if op.Code == Guard && (inLoop || written) {
				late = op
			}
			before := written
			for _, region := range op.Regions {
				if walk(region, inLoop || op.Code.IsLoop(), before) && (op.Code != If || region.Terminator().Code == Yield) {
					written = true
				}
			}
			written = written || isVisible(op)
		}
		return written
	}
	walk(b, false, false)
	return late
}

// isVisible reports whether op writes to an argument or a result.
func isVisible(op *Op) bool {
	if op.Code != Store && op.Code != Update {
		return op.Code == Result
	}
	base := op.Args[0]
	for base.Is(Addr) {
		base = base.Arg(0)
	}
	return base.Is(Param) || base.Is(Load)
}
