package compile

import (
	"github.com/weft-go/weft/internal/cpu"
	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/mathlib"
	"github.com/weft-go/weft/internal/opt"
	"github.com/weft-go/weft/internal/patterns"
	"github.com/weft-go/weft/internal/schedule"
	"github.com/weft-go/weft/internal/threads"
	"github.com/weft-go/weft/internal/vector"
)

// passes is the pipeline, in order.
var passes = append([]pass{
	{name: "derived", phase: Meaning, run: finishDerivative},
	{name: "bind", phase: Meaning, run: bindFields},
	{name: "clean", phase: Meaning, run: plain(opt.Clean)},
	{name: "fields", phase: Meaning, run: lowerFields},
	{name: "patterns", phase: Meaning, run: fallible(patterns.Recognize)},
	{name: "promises", phase: Meaning, run: fallible(depend.CheckParallel)},
	{name: "math", phase: Meaning, run: fallible(mathlib.Inline)},

	{name: "assume", phase: Middle, run: assume},
	{name: "optimize", phase: Middle, when: optimizing, run: plain(opt.Optimize)},
	{name: "guards", phase: Middle, when: guarding, run: plain(opt.HoistChecks)},
	{name: "independence", phase: Middle, run: markIndependent},
	{name: "trips", phase: Middle, when: dividingCalls, run: guardTrips},
	{name: "schedule", phase: Middle, when: scheduling, run: applySchedule},
	{name: "unroll", phase: Middle, when: optimizing, run: unroll},
	{name: "strides", phase: Middle, when: optimizingCPU, run: plain(opt.CopyForUnitStrides)},
	{name: "reoptimize", phase: Middle, when: optimizing, run: plain(opt.Optimize)},
	{name: "hoist", phase: Middle, when: optimizingCPU, run: plain(opt.HoistLoads)},
	{name: "hoist", phase: Middle, when: optimizingGPU, run: plain(opt.HoistLoadsForGPU)},
	{name: "bytes", phase: Middle, when: optimizingCPU, run: plain(opt.MergeBytes)},
	{name: "idioms", phase: Middle, when: optimizingCPU, run: plain(opt.ShortenLanes)},
	{name: "narrow", phase: Middle, when: optimizing, run: plain(opt.Narrow)},

	{name: "survivors", phase: Back, when: onCPU, run: plain(cpu.MarkSurvivors)},
	{name: "frame", phase: Back, when: optimizingCPU, run: plain(cpu.BoundAllocs)},
	{name: "lanes", phase: Back, when: optimizingCPU, run: planLanes},
	{name: "threads", phase: Back, when: onCPU, run: splitThreads},
	{name: "vectorize", phase: Back, when: onCPU, run: vectorize},
	{name: "clear", phase: Back, when: onCPU, run: plain(cpu.ClearAllocs)},
	{name: "tidy", phase: Back, when: optimizingCPU, run: plain(opt.Tidy)},
	{name: "chains", phase: Back, when: optimizingCPU, run: plain(opt.ShortenChains)},
	{name: "divider", phase: Back, when: optimizingCPU, run: relieveDivider},
	{name: "saturate", phase: Back, when: optimizingCPU, run: useSaturation},
	{name: "legalize", phase: Back, when: onCPU, run: legalize},
	{name: "addresses", phase: Back, when: optimizingCPU, run: plain(cpu.ShapeAddresses)},
	{name: "polish", phase: Back, when: optimizingCPU, run: plain(opt.Polish)},
	{name: "sink", phase: Back, when: optimizingCPU, run: plain(opt.Sink)},
	{name: "confirm", phase: Back, when: onCPU, run: confirmOverlap},
}, devicePasses...)

func unroll(f *ir.Func, o Options) error {
	if onGPU(o) {
		opt.UnrollLonger(f, gpu.UnrolledTrips)
	} else {
		opt.Unroll(f)
	}
	return nil
}

func planLanes(f *ir.Func, o Options) error {
	vector.Plan(f, o.Machine, isaOf(o.Machine).Selects)
	return nil
}

func splitThreads(f *ir.Func, o Options) error {
	threads.Split(f, o.Machine, o.EagerThreads)
	return nil
}

func vectorize(f *ir.Func, o Options) error {
	return plain(func(f *ir.Func) { vector.Vectorize(f, o.Machine, isaOf(o.Machine).Selects) })(f, o)
}

func relieveDivider(f *ir.Func, o Options) error {
	return plain(func(f *ir.Func) { vector.RelieveDivider(f, o.Machine, isaOf(o.Machine).Selects) })(f, o)
}

func useSaturation(f *ir.Func, o Options) error {
	return plain(func(f *ir.Func) {
		if vector.UseSaturation(f, isaOf(o.Machine).Selects) {
			opt.Polish(f) // the wide forms would count as uses
		}
	})(f, o)
}

func legalize(f *ir.Func, o Options) error {
	return plain(func(f *ir.Func) { vector.Legalize(f, o.Machine, isaOf(o.Machine).Selects) })(f, o)
}

func markIndependent(f *ir.Func, o Options) error {
	depend.MarkIndependent(f, guarding(o))
	return nil
}

func applySchedule(f *ir.Func, o Options) error { return schedule.Apply(f, o.Machine, guarding(o)) }

func dividingCalls(o Options) bool { return guarding(o) && o.Assume.Trips != AnyTrips }
func scheduling(o Options) bool    { return optimizing(o) && o.Assume.Trips != FewTrips }
func onCPU(o Options) bool         { return !o.Machine.GPU }
func optimizingCPU(o Options) bool { return onCPU(o) && optimizing(o) }
func optimizing(o Options) bool    { return !o.Unoptimized }
func guarding(o Options) bool      { return !o.Unoptimized && !o.Assume.Nothing }

// plain adapts a pass that cannot fail, and runs it on the tasks too.
func plain(run func(*ir.Func)) func(*ir.Func, Options) error {
	return func(f *ir.Func, _ Options) error {
		run(f)
		for _, task := range f.Tasks {
			run(task)
		}
		return nil
	}
}

func fallible(run func(*ir.Func) error) func(*ir.Func, Options) error {
	return func(f *ir.Func, _ Options) error { return run(f) }
}
