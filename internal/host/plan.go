package host

// This file spares most calls the interpreter. If a run of the host program only
// launched tasks, the next one with the same sizes would launch the same tasks. Only
// the arguments that come straight from the call record, such as arrays, can differ.

import (
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
)

// maxPlanned bounds the arguments that a plan holds.
const maxPlanned = 1 << 16

// A plan is what the last run of a host program did.
type plan struct {
	steering []*ir.Value // the Params that the host itself works with
	values   []uint64    // of those

	launches []*ir.Op
	args     []uint64 // of them all
	valid    bool     // the run did nothing else
}

func newPlan(host *ir.Func) *plan {
	p := new(plan)
	for op := range host.Body.All() {
		for k, v := range op.Args {
			if passed := op.Code == ir.Launch && k > 0; v.Is(ir.Param) && !passed && !slices.Contains(p.steering, v) {
				p.steering = append(p.steering, v)
			}
		}
	}
	p.values = make([]uint64, len(p.steering))
	return p
}

func (c *call) param(v *ir.Value) uint64 {
	return v.Type.Read(unsafe.Add(unsafe.Pointer(&c.record[0]), v.Def.Imm))
}

// execute follows the plan if it suits the call, and otherwise makes a new one.
func (c *call) execute() error {
	p, suits := c.plan, c.plan.valid
	for k, v := range p.steering {
		value := c.param(v)
		suits, p.values[k] = suits && value == p.values[k], value
	}
	if suits {
		return c.follow(p)
	}
	p.launches, p.args, p.valid, c.plannable = p.launches[:0], p.args[:0], false, true
	err := ir.Interpreter{Intercept: c.intercept, Scratch: &c.scratch}.Run(c.host, unsafe.Pointer(&c.record[0]))
	p.valid = c.plannable && err == nil
	return err
}

// note adds to the plan an operation that the host program has asked for.
func (c *call) note(op *ir.Op, args []uint64) {
	switch p := c.plan; {
	case op.Code == ir.Launch && c.plannable && len(p.args) < maxPlanned:
		p.launches, p.args = append(p.launches, op), append(p.args, args...)
	case op.Code != ir.Insist:
		c.plannable = false
	}
}

func (c *call) follow(p *plan) error {
	args := p.args
	for _, op := range p.launches {
		for k, v := range op.Args {
			if v.Is(ir.Param) {
				args[k] = c.param(v)
			}
		}
		if err := c.launch(op, args[:len(op.Args)]); err != nil {
			return err
		}
		args = args[len(op.Args):]
	}
	return nil
}
