package tune

// This file lists the schedules that are one change away from a given one. It
// knows nothing of what is legal: the scheduler refuses the rest.

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/weft-go/weft/internal/schedule"
)

// neighbors come in order of promise: other numbers, fewer steps, then more steps.
func neighbors(steps schedule.Steps, stages []schedule.Stage, target string, random *rand.Rand) []schedule.Steps {
	groups := [][]schedule.Steps{renumbered(steps), shortened(steps), extended(steps, stages, target)}
	for _, group := range groups {
		random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
	}
	return slices.Concat(groups...)
}

// renumbered changes one number. It also changes all that equal it, as a tile
// and the vector that covers it must grow together.
func renumbered(steps schedule.Steps) (list []schedule.Steps) {
	for i, step := range steps {
		for k, arg := range step.Args {
			n, err := strconv.Atoi(arg)
			if err != nil {
				continue
			}
			for _, other := range []int{n / 4, n / 2, n * 3 / 4, n * 3 / 2, n * 2, n * 4} {
				list = append(list,
					replaced(steps, other, func(j, l int) bool { return j == i && l == k }),
					replaced(steps, other, func(j, l int) bool { return steps[j].Args[l] == arg }))
			}
		}
	}
	return list
}

func replaced(steps schedule.Steps, n int, where func(step, arg int) bool) schedule.Steps {
	out := slices.Clone(steps)
	for i := range out {
		out[i].Args = slices.Clone(out[i].Args)
		for k := range out[i].Args {
			if where(i, k) {
				out[i].Args[k] = strconv.Itoa(n)
			}
		}
	}
	return out
}

// shortened leaves out one step, or all from some step on.
func shortened(steps schedule.Steps) (list []schedule.Steps) {
	for i := range steps {
		list = append(list, slices.Concat(steps[:i], steps[i+1:]), steps[:i])
	}
	return list
}

// extended adds one step.
func extended(steps schedule.Steps, stages []schedule.Stage, target string) (list []schedule.Steps) {
	for _, stage := range stages {
		add := func(command string, args ...string) {
			list = append(list, slices.Concat(steps, schedule.Steps{{Stage: stage.Name, Command: command, Args: args}}))
		}
		for depth, i := range stage.Loops {
			onLoop(add, i, target)
			for _, slice := range stage.Reads {
				add("cache", slice, i)
			}
			for _, j := range stage.Loops[depth+1:] {
				onPair(add, i, j, target)
			}
		}
		add("inline")
	}
	return list
}

type adder func(command string, args ...string)

func onLoop(add adder, i, target string) {
	add("split", i, "256")
	for _, n := range []string{"2", "4", "8"} {
		add("unroll", i, n)
	}
	if target == "cpu" {
		add("parallel", i)
		for _, n := range []string{"16", "32", "64"} {
			add("vectorize", i, n)
		}
	}
}

func onPair(add adder, i, j, target string) {
	add("interchange", i, j)
	add("coalesce", i, j)
	if target == "cpu" {
		add("tile", i, j, "32", "256")
	} else {
		add("gpu_tile", i, j, "16", "16")
	}
}
