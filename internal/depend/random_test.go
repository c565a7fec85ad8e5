package depend_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/depend/nesttest"
	"github.com/weft-go/weft/internal/ir"
)

// A touch is the first and the last iteration of one run of a loop that reach a cell.
type touch struct {
	first, last uint64
	written     bool
}

// watch runs f, and adds to dependent each loop that it sees carry a dependence.
func watch(t *testing.T, f *ir.Func, call *nesttest.Call, dependent map[ir.Pos]bool) {
	// Math operations, put before each loop and in it, report its progress.
	f = f.Clone()
	ir.Rewrite(f, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code == ir.For {
			b.Emit(ir.Math, nil).Target = op
			body := op.Body()
			body.Ops = append([]*ir.Op{{Code: ir.Math, Args: []*ir.Value{op.Index()}, Target: op, Block: body}}, body.Ops...)
		}
		return nil, false
	})
	now, cells := map[*ir.Op]uint64{}, map[*ir.Op]map[uint64]touch{}
	err := call.Run(ir.Interpreter{Intercept: func(op *ir.Op, args, _ []uint64) (bool, error) {
		switch {
		case op.Code == ir.Math && len(args) == 0:
			cells[op.Target] = map[uint64]touch{}
		case op.Code == ir.Math:
			now[op.Target] = args[0]
		case op.Code == ir.Load || op.Code == ir.Store:
			for loop := op.Parent(); loop != nil; loop = loop.Parent() {
				if loop.Code != ir.For {
					continue
				}
				c, seen := cells[loop][args[0]+args[1]]
				if !seen {
					c.first = now[loop]
				}
				c.last, c.written = now[loop], c.written || op.Code == ir.Store
				cells[loop][args[0]+args[1]] = c
				dependent[loop.Pos] = dependent[loop.Pos] || c.written && c.first != c.last
			}
		}
		return op.Code == ir.Math, nil
	}}, f)
	if err != nil && !errors.Is(err, ir.ErrGuard) {
		t.Fatal(err)
	}
}

func TestRandomNestsAgainstTraces(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var independent, proved int
	for trial := range 800 {
		f := nesttest.Random(r)
		var line int
		for op := range f.Body.All() {
			line++
			op.Pos.Line = line
		}
		depend.MarkIndependent(f, trial%2 == 0)
		if err := ir.Verify(f); err != nil {
			t.Fatalf("%v\n%s", err, f.Listing())
		}
		dependent := map[ir.Pos]bool{}
		for seed := range uint64(8) {
			watch(t, f, nesttest.NewCall(uint64(trial)*8+seed), dependent)
		}
		for op := range f.Body.All() {
			switch seen, ran := dependent[op.Pos]; {
			case op.Code != ir.For:
			case seen && op.Has(ir.Independent):
				t.Fatalf("the loop on line %d has a dependence:\n%s", op.Pos.Line, f)
			case ran && !seen && op.Has(ir.Independent):
				independent, proved = independent+1, proved+1
			case ran && !seen:
				independent++
			}
		}
	}
	t.Logf("proved %d of the %d loops that showed no dependence", proved, independent)
	if proved < independent*7/10 { // many of the others have one at larger sizes
		t.Error("that is too few")
	}
}
