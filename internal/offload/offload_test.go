package offload_test

import (
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/offload"
)

// outline spells the loops, writes and offloads of a block. The tests of package
// gpu run such programs.
func outline(block *ir.Block) string {
	var parts []string
	for _, op := range block.Ops {
		var inner string
		for _, region := range op.Regions {
			inner += outline(region)
		}
		switch {
		case op.Code == ir.Offload && op.Has(ir.Independent):
			parts = append(parts, "launch{"+inner+"}")
		case op.Code == ir.Offload:
			parts = append(parts, "single{"+inner+"}")
		case op.Code.IsLoop():
			parts = append(parts, op.Code.String()+"{"+inner+"}")
		case op.Code == ir.Store || op.Code == ir.Alloc || op.Code == ir.Load:
			parts = append(parts, op.Code.String())
		case inner != "":
			parts = append(parts, inner)
		}
	}
	return strings.Join(parts, " ")
}

func TestSplit(t *testing.T) {
	for _, c := range []struct{ why, body, want string }{
		{"a serial loop around a parallel one is the host's, or if that is short, one group's",
			"for t := range n { x[t] = y[1]; for i := range y { y[i] *= 3 } }",
			"launch{for{for{load store for{load store}}}}for{single{load store} launch{for{load store}}}"},
		{"serial loops and writes share a thread",
			"for i := 1; i < n; i++ { x[i] = x[i] * x[i/2] }; y[0] = 1",
			"single{for{load load store} store}"},
		{"the host reads what no kernel writes",
			"for i := range x[0] { y[i] = 1 }",
			"load launch{for{store}}"},
		{"the device reads what it has written, if the host has no use for it",
			"y[0] = 2; for i := range x { x[i]++ }; v := x[n]; for i := range x { x[i] *= v }",
			"single{store} launch{for{load store}} single{load} launch{for{load store}}"},
		{"a short loop is not worth a launch",
			"for i := range 40 { y[i] = x[i] }",
			"single{for{load store}}"},
		{"a load between the loops of a nest is repeated",
			"\n//weft:parallel\nfor i := range x { v := x[i]; for j := range n { y[i*n+j] = v } }",
			"launch{for{for{load store}}}"},
		{"memory that outlives an iteration is the host's to allocate",
			"for range n { z := make([]int, len(x))\n//weft:parallel\nfor i := range z { z[i] = x[i] + 1 }; x = z }; y[0] = x[0]",
			"for{alloc launch{for{load store}}} single{load store}"},
	} {
		source := frontendtest.Func(t, "package p\n//weft:kernel\nfunc f(x, y []int, n int) {"+c.body+"}")
		f, err := compile.Run(source, compile.Options{Machine: ptx.Typical().Machine, Through: compile.Middle})
		if err != nil {
			t.Fatal(err)
		}
		offload.Split(f)
		if err := ir.Verify(f); err != nil {
			t.Errorf("%s: %v", c.why, err)
		}
		if got := outline(f.Body); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}
