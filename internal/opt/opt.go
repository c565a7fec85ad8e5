// Package opt holds the passes that make scalar code faster without
// rearranging its loops. docs/optimiser.md describes each, with examples.
package opt

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt/guards"
	"github.com/weft-go/weft/internal/opt/rules"
)

// Clean brings the frontend's output into the form that later stages expect.
// It assumes nothing about aliasing, and keeps branches and checks.
func Clean(f *ir.Func) { simplify(f, cleaning, cleaningRules) }

const cleaningRules = rules.Logic | rules.Conversions | rules.Regrouping

// CleanForDerivative is Clean, but it moves no float operation to a path that
// lacked it: there its derivative could add 0 times infinity.
// It also tells apart arrays that a time loop swaps.
func CleanForDerivative(f *ir.Func) {
	if simplify(f, pinning, cleaningRules); unrollSwaps(f) {
		simplify(f, pinning, cleaningRules)
	}
}

// Optimize simplifies f as far as it can while keeping its loop nests intact.
func Optimize(f *ir.Func) {
	for range maxRounds {
		simplify(f, optimizing, rules.All)
		if changed := []bool{promoteArrays(f), readOriginals(f), removeDeadStores(f), shareBranches(f), unrollSwaps(f), findBuffersOfRows(f)}; !slices.Contains(changed, true) {
			return
		}
	}
}

// HoistChecks replaces checks in loops by guards at entry.
func HoistChecks(f *ir.Func) {
	specializeStages(f)
	if hoistFields(f) {
		Optimize(f)
	}
	if assumeRectangles(f) {
		Optimize(f)
	}
	guards.Hoist(f)
	checkCorners(f)
	Polish(f)
}

// HoistLoads moves out of scheduled loops what they need not repeat, effects included.
func HoistLoads(f *ir.Func) { hoistLoads(f, false) }

// HoistLoadsForGPU is HoistLoads, but it leaves a table of constants for the threads to read.
func HoistLoadsForGPU(f *ir.Func) { hoistLoads(f, true) }

func hoistLoads(f *ir.Func, forGPU bool) {
	if hoistEffects(f, forGPU) {
		Optimize(f)
	}
	if !unswitch(f) {
		return
	}
	if Optimize(f); hoistEffects(f, forGPU) {
		Optimize(f)
	}
}

// Narrow is the last scalar pass. It picks narrow integer types, turns divisions
// into multiplications, and regroups offsets. It leaves each value in the branch that needs it.
func Narrow(f *ir.Func) {
	joinChecks(f)
	narrow(f)
	simplify(f, optimizing, rules.All&^rules.Widening)
	if splitExits(f) {
		removeDead(f)
	}
	sink(f, false)
}

// Tidy is the cheap clean-up that follows a back-end stage. It accepts vectors
// and operations that it does not know, and keeps the form of loops and offsets.
func Tidy(f *ir.Func) { simplify(f, tidying, rules.Logic|rules.Algebra) }

// Polish is Tidy without the rules, for code in which a back end has already
// replaced the operations that its machine lacks.
func Polish(f *ir.Func) { simplify(f, tidying, 0) }
