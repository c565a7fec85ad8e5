package weft

// This file chains the gradients of several kernels.

import "slices"

// A Tape records calls of kernels, to run their gradients in reverse order. The
// zero Tape is empty. It is not safe for concurrent use.
type Tape struct {
	steps []tapeStep
	saved []swap // for the next step
}

type tapeStep struct {
	grad  func()
	saved []swap
}

// A swap puts saved contents back, and returns what undoes that.
type swap func() swap

func contentsOf[T any](s []T) swap {
	contents := slices.Clone(s)
	return func() swap {
		undo := contentsOf(s)
		copy(s, contents)
		return undo
	}
}

// Save keeps the contents of slices that the next step overwrites. A gradient
// runs its kernel again, so it must find every slice as the kernel did.
func Save[T any](t *Tape, overwritten ...[]T) {
	for _, s := range overwritten {
		t.saved = append(t.saved, contentsOf(s))
	}
}

// Do calls run, and records grad, which calls the gradient of the same kernel
// on the same arguments.
func (t *Tape) Do(run, grad func()) {
	t.steps, t.saved = append(t.steps, tapeStep{grad, t.saved}), nil
	run()
}

// Backward calls the recorded gradients, last first, and empties the tape. Saved
// slices end as they were before Backward.
func (t *Tape) Backward() {
	var undos []swap
	for _, step := range slices.Backward(t.steps) {
		for _, restore := range step.saved {
			undos = append(undos, restore())
		}
		step.grad()
		for _, restore := range step.saved {
			restore()
		}
	}
	for _, undo := range slices.Backward(undos) {
		undo()
	}
	t.steps = nil
}
