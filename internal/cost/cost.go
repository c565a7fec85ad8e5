// Package cost guesses how long operations take on a CPU core. The guesses
// choose loops for vectors and threads; they need only be right within a small factor.
package cost

import "github.com/weft-go/weft/internal/ir"

// Guesses for loops whose length depends on data.
const (
	UnknownTrips = 32  // a counted loop
	UnknownSpins = 128 // any other
)

// FewTrips is the most that a loop with the flag ir.FewTrips has. One more can fill a vector, and tiles then pay.
const FewTrips = 15

// Cycles returns the share of a core's throughput that op takes, its regions
// apart. It holds for a scalar and for a whole vector register alike.
func Cycles(op *ir.Op) float64 {
	switch op.Code {
	case ir.Yield, ir.Scope, ir.Param, ir.Bitcast, ir.Alloc:
		return 0
	case ir.Div, ir.Rem, ir.Sqrt:
		if t := op.Result().Type; t.IsFloat() {
			return float64(t.Size())
		}
		return 10
	case ir.Update:
		return 1.5
	case ir.Store, ir.If, ir.Break, ir.Loop, ir.For, ir.Reduce, ir.Scan:
		return 0.8
	}
	if len(op.Results) == 1 && op.Result().Type == ir.I64 && op.Code != ir.Load {
		return 0.1 // most likely part of an address
	}
	return 0.4
}

// Latency returns the cycles from an operation's arguments to its results.
func Latency(op *ir.Op) float64 {
	switch {
	case op.Code == ir.Div || op.Code == ir.Rem || op.Code == ir.Sqrt:
		return 12
	case op.Code == ir.Load:
		return 5
	case op.Code == ir.Mul || op.Code == ir.MulHi || op.Results[0].Type.IsFloat():
		return 3.5
	}
	return 1
}

// Runs returns how many times one run of op runs the given region, or a guess.
func Runs(op *ir.Op, region *ir.Block) float64 {
	switch {
	case op.Code == ir.Loop:
		return UnknownSpins
	case op.Code == ir.Reduce && region != op.Body():
		return 0
	case op.Code.IsCounted():
		if trips, ok := op.ConstantTrips(); ok {
			return float64(trips)
		} else if op.Has(ir.FewTrips) {
			return FewTrips / 2
		}
		return UnknownTrips
	case region.IsUnlikely():
		return 0
	}
	return 1
}

// HasDataBounds reports whether a counted loop ends where an array's element says.
func HasDataBounds(loop *ir.Op) bool {
	hi := loop.Args[1]
	if hi.Is(ir.Sub) { // the length of s[at[i]:at[i+1]]
		hi = hi.Arg(0)
	}
	if hi.Is(ir.Convert) {
		hi = hi.Arg(0)
	}
	return hi.Is(ir.Load) && hi.Def.Parent() != nil
}
