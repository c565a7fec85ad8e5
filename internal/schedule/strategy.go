package schedule

// This file runs the automatic strategy: a list of tactics, each of which looks
// for one kind of nest and issues commands.

import (
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// automate runs the tactics in order, and reports what they chose.
func (s *scheduler) automate() {
	s.eachNest(s.divideFlatLoops)
	s.eachNest(s.joinChannels)
	s.fusePipelines()
	s.eachNest(s.separateTotals)
	if s.machine.GPU {
		s.eachNest(s.privatizeScratch)
		s.eachNest(s.splitAtPivots)
		s.eachCore(s.separateSums)
		s.eachCore(s.separateRowSums)
		s.eachCore(s.sinkSums)
		s.eachCore(s.runInWaves)
		s.eachNest(s.suggestTiles)
		s.report()
		return // its back end does the rest
	}
	s.eachNest(s.scheduleStencils)
	s.eachNest(s.privatizeScratch)
	s.eachNest(s.splitAtPivots)
	s.eachCore(s.separateSums)
	s.eachCore(s.blockTriangle)
	s.eachCore(s.blockElimination)
	s.eachCore(s.blockContraction)
	s.eachCore(s.alignWindows)
	s.eachCore(s.packRecords)
	s.eachCore(s.gatherRows)
	s.eachCore(s.addRowsTogether)
	s.eachCore(s.jamSums)
	s.eachCore(s.tileTransposition)
	s.eachCore(s.walkRows)
	s.eachCore(s.sumRowsTogether)
	s.eachCore(s.interleaveSums)
	s.eachCore(s.joinRows)
	s.eachCore(s.runInWaves)
	for _, op := range slices.Clone(s.f.Body.Ops) {
		s.promoteWithin(op)
	}
	s.carryRecurrences()
	s.streamOutputs()
	s.report()
}

// eachNest calls tactic with each outermost loop that no directive has dealt with.
func (s *scheduler) eachNest(tactic func(nest *ir.Op)) {
	isNest := func(op *ir.Op) bool { return op.Code.IsCounted() && len(loopsAround(op)) == 0 && !s.isManual(op) }
	for _, nest := range s.f.Body.Find(isNest) {
		tactic(nest)
	}
}

func (s *scheduler) isManual(nest *ir.Op) bool {
	return nest.Contains(func(op *ir.Op) bool { return op.IsWrite() && s.manual[sliceName(op)] })
}

// issue applies a command to the stage of store, and records it if it is legal.
// Its arguments are loops, numbers, a store of another stage or a slice's name.
func (s *scheduler) issue(store *ir.Op, name string, args ...any) bool {
	o, stage := operands{store: store}, s.stageOf(store)
	var words []string
	for _, arg := range args {
		text := fmt.Sprint(arg)
		switch arg := arg.(type) {
		case int64:
			o.numbers = append(o.numbers, arg)
		case int:
			o.numbers = append(o.numbers, int64(arg))
		case string:
			o.slice = arg
		case *ir.Op:
			if arg.IsWrite() {
				o.other, text = arg, s.stageOf(arg)
			} else {
				o.loops, text = append(o.loops, arg), arg.Name
			}
		}
		words = append(words, text)
	}
	if cmd, _ := commandNamed(name); cmd.apply(s, o) != nil {
		return false
	}
	s.chosen = append(s.chosen, Step{stage, name, words})
	return true
}

// report remarks on the strategy's choices, as a directive.
func (s *scheduler) report() {
	if len(s.chosen) > 0 {
		s.f.Remarkf(s.f.Pos, "%s%s %v", choiceRemark, s.target(), s.chosen)
	}
}
