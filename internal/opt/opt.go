// Package opt holds the passes that make scalar code faster without
// rearranging its loops. docs/optimiser.md describes each, with examples.
package opt

import (
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt/guards"
	"github.com/weft-go/weft/internal/opt/rules"
)

// Clean brings the frontend's output into the form that later stages expect.
// It assumes nothing about aliasing, and keeps branches and checks.
func Clean(f *ir.Func) {
	simplify(f, cleaning, rules.Basic())
}

// Optimize simplifies f as far as it can while keeping its loop nests intact.
func Optimize(f *ir.Func) {
	simplify(f, optimizing, rules.All())
}

// HoistChecks replaces checks in loops by guards at entry.
func HoistChecks(f *ir.Func) {
	if hoistFields(f) {
		Optimize(f)
	}
	guards.Hoist(f)
	removeDead(f)
}

func HoistLoads(*ir.Func) {}

func Narrow(*ir.Func) {}

// Tidy is the cheap clean-up that follows a back-end stage. It accepts vectors
// and operations that it does not know, and keeps the form of loops and offsets.
func Tidy(f *ir.Func) { simplify(f, tidying, rules.Local()) }
