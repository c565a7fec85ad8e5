package autodiff

// This file is reverse mode. The kernel runs, and then each block that ran is
// walked backwards, passing the adjoint of each result on to its arguments. The
// adjoint of memory is its shadow: a load adds to that, and a store takes what
// is there and leaves zero.

import (
	"cmp"
	"slices"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/promote"
)

// Adjoint makes f compute, after all else, the derivatives by its named inputs.
func Adjoint(f *ir.Func) error {
	return derive(f, "Grad", func(d *derivation) {
		d.findActivity()
		d.clampCapacities()
		removeJumps(f)
		r := &reverser{derivation: d, independent: map[*ir.Op]bool{}, straight: map[*ir.Op]bool{}}
		r.survey()
		r.splitTimeLoops()
		r.findWinners()
		r.tagPointers()
		r.survey()
		r.function()
	})
}

type reverser struct {
	*derivation
	*facts
	checkpoints map[*ir.Op]*checkpoint // by the loop over segments
	contests    map[*ir.Value]*contest // by the carried value, and by the next
	tags        companions
	arenaSize   *ir.Value // see pointers.go

	straight    map[*ir.Op]bool // loops that cannot turn
	variables   []*variable
	independent map[*ir.Op]bool // emitted loops whose iterations only add to common cells
}

// A frame is the backward walk of one block.
type frame struct {
	*reverser
	b      *ir.Builder
	outer  *frame
	sweep  *sweep
	source *ir.Block

	primals, shadows map[*ir.Value]*ir.Value // of the block's own values
	adjoints         map[*ir.Value]*ir.Value // what the block has added so far
	touched          []*ir.Value             // the keys of adjoints, in order
}

func (r *reverser) newFrame(outer *frame, s *sweep, source *ir.Block) *frame {
	return &frame{
		reverser: r, b: &ir.Builder{Func: r.f, Block: r.f.NewBlock(), Pos: r.f.Pos}, outer: outer, sweep: s, source: source,
		primals: map[*ir.Value]*ir.Value{}, shadows: map[*ir.Value]*ir.Value{}, adjoints: map[*ir.Value]*ir.Value{},
	}
}

func (fr *frame) enter(source *ir.Block) *frame { return fr.newFrame(fr, fr.sweep, source) }

// walk returns the backward walk of the whole kernel.
func (r *reverser) walk() *frame {
	source, straight, buffers := r.f.Body, len(r.straight), len(r.f.Buffers)
	fr := r.newFrame(nil, r.newSweep(source), source)
	fr.sweep.turn = r.turningLoop(source)
	for _, op := range source.Ops {
		if op.Code == ir.Result && op.Args[0].Type.IsFloat() {
			fr.add(op.Args[0], fr.b.Param(op.Args[0].Type, r.inShadow(op.Imm)))
		}
	}
	if fr.backwards(); len(r.straight) == straight {
		return fr
	}
	r.f.Buffers, r.variables = r.f.Buffers[:buffers], nil
	r.mirror = newMirror(r.derivation)
	return r.walk()
}

func (r *reverser) function() {
	fr := r.walk()
	body := fr.sweep.finish(fr.sweep.forward(nil), fr.b.Block)
	results := slices.DeleteFunc(slices.Clone(body.Ops), func(op *ir.Op) bool { return op.Code != ir.Result })
	body.Ops = slices.DeleteFunc(body.Ops, func(op *ir.Op) bool { return op.Code == ir.Result })
	body.Append(results...)
	r.f.Body, fr.b.Block = body, body
	fr.returnInputs()
	fr.b.Yield()
	promote.Locals(r.f, mapped(r.variables, func(v *variable) promote.Cell { return v.Cell }))
	r.gather()
	expandUpdates(r.f)
}

// returnInputs writes the derivatives by the named scalars.
func (fr *frame) returnInputs() {
	totals := map[int64]*ir.Value{}
	var offsets []int64
	for _, v := range fr.touched {
		if v.Is(ir.Param) {
			if totals[v.Def.Imm] == nil {
				offsets = append(offsets, v.Def.Imm)
			}
			totals[v.Def.Imm] = sum(fr.b, totals[v.Def.Imm], fr.adjoints[v])
		}
	}
	for _, offset := range offsets {
		fr.b.Result(fr.inShadow(offset), totals[offset])
	}
}

// add adds d, which may be nil, to the adjoint of v.
func (fr *frame) add(v, d *ir.Value) {
	if d == nil || !v.Type.IsFloat() || !fr.isActive(v) {
		return
	}
	if fr.adjoints[v] == nil {
		fr.touched = append(fr.touched, v)
	}
	fr.adjoints[v] = sum(fr.b, fr.adjoints[v], d)
}

func (fr *frame) adjoint(v *ir.Value) *ir.Value { return cmp.Or(fr.adjoints[v], fr.f.Zero(v.Type)) }

// outside lists the values of enclosing blocks whose adjoints the block adds to.
func (fr *frame) outside() []*ir.Value {
	return slices.DeleteFunc(slices.Clone(fr.touched), func(v *ir.Value) bool { return v.Block() == fr.source })
}

func (fr *frame) backwards() {
	for _, op := range slices.Backward(fr.source.Ops) {
		switch fr.b.Pos = op.Pos; {
		case op.Regions != nil && !fr.matters(op):
			if op == fr.sweep.turn {
				fr.keepStraight(op)
			}
		case fr.contestAt(op) != nil:
			fr.award(fr.contestAt(op))
		case op.Code == ir.If:
			fr.branch(op)
		case op.IsLoop():
			fr.loop(op)
		case fr.isShadowedStore(op):
			fr.store(op)
		case len(op.Results) == 0 || fr.adjoints[op.Result()] == nil || fr.accumulating[op]:
		case op.Code == ir.Load:
			base, offset := fr.shadowCell(op)
			update := fr.b.Emit(ir.Update, nil, base, offset, fr.adjoints[op.Result()])
			update.Imm = int64(ir.Add)
			describe(update, "d"+op.Name, op)
		default:
			fr.arithmetic(op)
		}
	}
}

// matters reports whether an operation with regions has an adjoint.
func (fr *frame) matters(op *ir.Op) bool {
	return slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return fr.adjoints[v] != nil }) || op.Contains(fr.isShadowedStore)
}

func (fr *frame) arithmetic(op *ir.Op) {
	d := fr.adjoints[op.Result()]
	for k, arg := range op.Args {
		if passesOn(op, k) && fr.isActive(arg) {
			fr.add(arg, fr.b.Convert(arg.Type, site{fr.b, op, fr.primal, fr.factor, fr.inverse}.chain(k, d)))
		}
	}
}

// describe names an access, which meets other iterations only if the one that it comes from does.
func describe(access *ir.Op, name string, origin *ir.Op) {
	access.Name, access.Flags = name, origin.Flags&ir.Unordered
}

func (fr *frame) store(op *ir.Op) {
	base, offset := fr.shadowCell(op)
	t := op.AccessType()
	if fr.isActive(op.Stored()) {
		d := fr.b.Load(t, base, offset)
		describe(d.Def, "d"+op.Name, op)
		fr.add(op.Stored(), d)
	}
	if !fr.accumulating[op] && !fr.isFirstStore(op) {
		describe(fr.b.Store(base, offset, fr.f.Zero(t)), "d"+op.Name, op)
	}
}

func (fr *frame) branch(op *ir.Op) {
	var arms [2]*frame
	for k, region := range op.Regions {
		arms[k] = fr.enter(region)
		for i, v := range region.Terminator().Args {
			arms[k].add(v, fr.adjoints[op.Results[i]])
		}
		arms[k].backwards()
	}
	var differing []*ir.Value
	for _, v := range arms[0].outside() {
		if arms[0].adjoints[v] == arms[1].adjoints[v] {
			fr.add(v, arms[0].adjoints[v])
		} else {
			differing = append(differing, v)
		}
	}
	differing = append(differing, slices.DeleteFunc(arms[1].outside(), func(v *ir.Value) bool { return arms[0].adjoints[v] != nil })...)
	reversed := fr.b.Emit(ir.If, ir.Types(differing), fr.primal(op.Args[0]))
	reversed.Flags = op.Flags
	for _, arm := range arms {
		arm.b.Yield(mapped(differing, arm.adjoint)...)
		reversed.AddRegion(arm.b.Block)
	}
	for i, v := range differing {
		fr.add(v, reversed.Results[i])
	}
}

// expandUpdates spells each Update as the frontend would, for dependence
// analysis to decide which may run in any order.
func expandUpdates(f *ir.Func) {
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.Update {
			old := b.Load(op.AccessType(), op.Args[0], op.Args[1])
			describe(old.Def, op.Name, op)
			describe(b.Store(op.Args[0], op.Args[1], sum(b, old, op.Stored())), op.Name, op)
		}
		return nil, op.Code == ir.Update
	})
}
