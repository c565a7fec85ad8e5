package kernels

// The originals, to be timed.
var (
	PlainScale, PlainFilter, PlainSmooth = scale, filter, smooth
	PlainDot, PlainAdvance, PlainAdded   = dot, advance, added
	PlainRaise, PlainApply               = raise[float32], (&Gain{2}).apply
)
