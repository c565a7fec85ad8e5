package kernels

// The originals, to be timed.
var (
	PlainScale   = scale
	PlainDot     = dot
	PlainFilter  = filter
	PlainSmooth  = smooth
	PlainAdvance = advance
	PlainRaise   = raise[float32]
	PlainAdded   = added
	PlainApply   = (&Gain{2}).apply
)
