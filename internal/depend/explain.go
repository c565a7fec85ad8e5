package depend

// This file puts dependences into words.

import (
	"fmt"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/poly"
)

// Explain says what B does to the cell that A touched in an earlier iteration
// of loop, the scope.
func (p *Pair) Explain(loop *ir.Op) string {
	when := "an earlier iteration"
	if !p.Possible(p.Distance(loop).Sub(poly.Const(2))) {
		when = "the previous iteration"
	}
	return p.sentence(when, p.certain(loop))
}

// String says what B may do to a cell that A touched first.
func (p *Pair) String() string { return p.sentence("an earlier step", false) }

func (p *Pair) sentence(when string, certain bool) string {
	does, did := "read", "stored in"
	if p.B.Writes() {
		does = "overwrite"
	}
	if !p.A.Writes() {
		did = "read from"
	}
	if certain {
		does += "s"
	} else {
		does = "may " + does
	}
	return fmt.Sprintf("%v %s what %s %s %v", p.B, does, when, did, p.A)
}

func (j *judge) remark(p *Pair) {
	verdict, advice := "loop stays scalar", ""
	if len(j.loops) > 1 {
		verdict = "loop stays in order"
	}
	switch {
	case j.overlaps([]*Access{p.A, p.B}):
		advice = ", as the arguments overlap"
	case j.loop.Has(ir.Parallel) && p.B.Op.AccessType().IsFloat() && j.asUpdate(p.B) != nil:
		advice = ", and float updates keep their order"
	case !j.loop.Has(ir.Parallel) && !p.certain(j.loop) && (p.gaps == nil || j.dataDependent(p.A.Op) || j.dataDependent(p.B.Op)):
		advice = "; if it never does, or only updates it, add //weft:parallel"
	}
	j.f.Remarkf(j.loop.Pos, "%s: %s%s", verdict, p.Explain(j.loop), advice)
}
