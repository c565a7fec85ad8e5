package ir

// This file has the questions that many passes ask of scalar IR.

// IsAccess reports whether op is a Load, a Store or an Update.
func (op *Op) IsAccess() bool { return op.Code == Load || op.IsWrite() }

// IsWrite reports whether op is a Store or an Update.
func (op *Op) IsWrite() bool { return op.Code == Store || op.Code == Update }

// IsCheck reports whether op is a Bounds or a Check.
func (op *Op) IsCheck() bool { return op.Code == Bounds || op.Code == Check }

// IsPanic reports whether op is a Check that stands for a call of panic, not a runtime error.
func (op *Op) IsPanic() bool { return op.Code == Check && FaultKind(op.Imm) >= FirstPanic }

// MayPanic reports whether op is or holds a call of panic.
func (op *Op) MayPanic() bool { return op.IsPanic() || op.Contains((*Op).IsPanic) }

// IsMath reports whether op is the Math with the given name.
func (op *Op) IsMath(name string) bool { return op.Code == Math && op.Name == name }

// IsLoop reports whether op may run its regions more than once.
func (op *Op) IsLoop() bool { return op.Code.IsLoop() }

// HasLoop reports whether there is a loop within op.
func (op *Op) HasLoop() bool { return op.Contains((*Op).IsLoop) }

// HasLoop reports whether there is a loop in b, at any depth.
func (b *Block) HasLoop() bool { return b.Contains((*Op).IsLoop) }

// ConstantTrips returns the trip count of op, if it is a counted loop with constant bounds.
func (op *Op) ConstantTrips() (trips int64, ok bool) {
	if !op.Code.IsCounted() {
		return 0, false
	}
	lo, okLo := op.Args[0].Int()
	hi, okHi := op.Args[1].Int()
	trips = max(lo, hi) - lo
	return trips, okLo && okHi && trips >= 0
}

// IsShort reports whether op is a counted loop with constant bounds and at most so many trips.
func (op *Op) IsShort(most int64) bool {
	trips, ok := op.ConstantTrips()
	return ok && trips <= most
}

// IsComparison reports whether c is Eq, Ne, Lt or Le.
func (c Code) IsComparison() bool { return c == Eq || c == Ne || c == Lt || c == Le }

// IsIndex reports whether v is the Index of a counted loop.
func (v *Value) IsIndex() bool {
	return v.owner != nil && v.owner.Parent != nil && v.owner.Parent.Code.IsCounted() && v == v.owner.Parent.Index()
}

// IsOrigin reports whether the pointer v comes straight from a Param, a Load or an Alloc.
func (v *Value) IsOrigin() bool { return v.Is(Param) || v.Is(Load) || v.Is(Alloc) }

// HasBuffer reports whether v is a pointer whose definition names its buffer.
func (v *Value) HasBuffer() bool { return v.Def != nil && v.Def.Buffer != nil }

// IsAbs reports whether op is max(x, -x) on signed integers.
func (op *Op) IsAbs() bool {
	return op.Code == Max && op.Args[0].Type.IsSigned() && op.Args[1].Is(Neg) && op.Args[1].Arg(0) == op.Args[0]
}
