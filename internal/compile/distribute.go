package compile

import (
	"github.com/weft-go/weft/internal/distribute"
	"github.com/weft-go/weft/internal/fields"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt"
	"github.com/weft-go/weft/internal/schedule"
)

// IsDistributed reports whether source has a schedule for ranks.
func IsDistributed(source *ir.Func) bool { return schedule.IsDistributed(source) }

// Distribute splits source for ranks. The kernels of the plan's nests are sources
// for Run. What cannot be distributed is an *ir.Error.
func Distribute(source *ir.Func) (plan *distribute.Plan, err error) {
	if !IsDistributed(source) {
		return nil, ir.Errorf(source.Pos, "no loop is distributed: add a line such as //weft:schedule mpi distribute(i)")
	}
	if fields.Any(source) {
		return nil, ir.Errorf(source.Pos, "a kernel that uses fields cannot be distributed; use slices")
	}
	f, err := Run(source, Options{Through: Meaning})
	if err != nil {
		return nil, err
	}
	split := pass{name: "distribute", run: fallible(func(f *ir.Func) error {
		named, err := schedule.Distributed(f)
		if err == nil {
			plan, err = distribute.Split(f, named)
		}
		if err == nil {
			opt.Tidy(plan.Host) // it is interpreted in every time step
		}
		return err
	})}
	return plan, split.apply(f, Options{})
}
