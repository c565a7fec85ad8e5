package offload

// This file moves a stretch of operations into an Offload. What later code uses
// becomes a result. A Break that leaves the stretch becomes a numbered exit,
// which the host takes again:
//
//	S; if c { break x ^outer }; T
//	=>  exit, v = offload { scope { S; if c { break 1, x }; T; yield 0, 0 } }
//	    if exit == 1 { break v ^outer }

import (
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A stretch is consecutive serial operations, on their way to the device.
type stretch struct {
	ops       []*ir.Op
	members   map[*ir.Op]bool
	forDevice bool // the host has no use for its results
}

func (s *stretch) add(op *ir.Op) {
	if s.members == nil {
		s.members = map[*ir.Op]bool{}
	}
	s.ops, s.members[op] = append(s.ops, op), true
}

// feeds reports whether op uses a value that the stretch computes.
func (s *stretch) feeds(op *ir.Op) bool {
	return slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return s.members[v.Def] })
}

func (s *splitter) wrap(b *ir.Builder, ops []*ir.Op) *ir.Op {
	offload := &ir.Op{Code: ir.Offload, Pos: ops[0].Pos, Block: b.Block}
	body := s.f.NewBlock()
	offload.AddRegion(body)
	body.Append(ops...)
	inside := &ir.Builder{Func: s.f, Block: body, Pos: offload.Pos}
	inside.Yield(s.export(offload)...)
	hoist(b, offload)
	b.Block.Append(offload)
	if exits := exitsFrom(offload); exits != nil {
		numberExits(b, offload, exits)
	}
	return offload
}

// export makes the values that are used after offload its own results, and
// returns those that replace them within it.
func (s *splitter) export(offload *ir.Op) []*ir.Value {
	body, inside := offload.Body(), usesIn(offload.Body())
	var yields []*ir.Value
	renamed := map[*ir.Value]*ir.Value{}
	for _, op := range body.Ops {
		for i, v := range op.Results {
			if inside[v] < s.uses[v.ID] {
				inner := s.f.NewValue(v.Type)
				inner.Def, inner.Name, op.Results[i] = op, v.Name, inner
				v.Def, offload.Results = offload, append(offload.Results, v)
				renamed[v], yields = inner, append(yields, inner)
			}
		}
	}
	body.Substitute(renamed)
	return yields
}

func usesIn(block *ir.Block) map[*ir.Value]int {
	uses := map[*ir.Value]int{}
	for op := range block.All() {
		for _, arg := range op.Args {
			uses[arg]++
		}
	}
	return uses
}

func exitsFrom(offload *ir.Op) []*ir.Op {
	return offload.Find(func(op *ir.Op) bool { return op.Code == ir.Break && !offload.Encloses(op.Target.Block) })
}

func numberExits(b *ir.Builder, offload *ir.Op, exits []*ir.Op) {
	f, number := b.Func, len(offload.Results)
	f.AddResult(offload, ir.I32)
	first := map[*ir.Op]int{} // for each target, where its values start among the results
	for _, exit := range exits {
		target := exit.Target
		if first[target] != 0 {
			continue
		}
		first[target] = len(offload.Results)
		for _, v := range target.Results {
			f.AddResult(offload, v.Type)
		}
		b.When(b.Eq(offload.Results[number], f.Int(ir.I32, int64(first[target]))), func() {
			b.Break(target, offload.Results[first[target]:]...)
		})
	}
	zeros := f.Zeros(offload.Results)
	scope := enclose(f, offload)
	for _, exit := range exits {
		args := slices.Clone(zeros)
		args[number] = f.Int(ir.I32, int64(first[exit.Target]))
		copy(args[first[exit.Target]:], exit.Args)
		exit.Target, exit.Args = scope, args
	}
	end := scope.Body().Terminator()
	end.Args = append(end.Args, zeros[number:]...)
}

// enclose puts offload's region into a new Scope with the same results.
func enclose(f *ir.Func, offload *ir.Op) (scope *ir.Op) {
	body, b := offload.Body(), &ir.Builder{Func: f, Pos: offload.Pos}
	offload.Regions = nil
	b.Region(offload, nil, func([]*ir.Value) []*ir.Value {
		scope = b.Emit(ir.Scope, ir.Types(offload.Results))
		scope.AddRegion(body)
		return scope.Results
	})
	return scope
}
