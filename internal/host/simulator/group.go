package simulator

// This file runs a group's threads as coroutines, which take turns where they must meet.

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"unsafe"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

type group struct {
	Task
	number   int
	memory   arrays
	shared   map[*ir.Op]uint64
	meetings map[place]*meeting
	progress bool
}

// A place is where a team meets: an operation, and the team's first thread.
type place struct {
	op    *ir.Op
	first int
}

type meeting struct {
	arrived int
	values  [][]uint64 // by lane
}

type thread struct {
	*group
	local   int
	private arrays
	arrays  map[*ir.Op]uint64
	pause   func(struct{}) bool
}

var errStuck = errors.New("some threads of a team wait at a barrier that the others do not reach")

func (g *group) run(threads int, args []uint64) (err error) {
	var running []func() (struct{}, bool)
	for _, local := range g.driver.order(threads) {
		resume, stop := iter.Pull(func(pause func(struct{}) bool) {
			t := &thread{group: g, local: local, pause: pause, arrays: map[*ir.Op]uint64{}}
			failure := ir.Interpreter{Intercept: t.intercept}.Run(g.IR, unsafe.Pointer(&args[0]))
			if g.progress = true; err == nil {
				err = failure
			}
		})
		defer stop()
		running = append(running, resume)
	}
	for len(running) > 0 && err == nil {
		waiting := running[:0]
		g.progress = false
		for _, resume := range running {
			if _, paused := resume(); paused {
				waiting = append(waiting, resume)
			}
		}
		if running = waiting; !g.progress {
			return errStuck
		}
	}
	return err
}

func (t *thread) intercept(op *ir.Op, args, results []uint64) (done bool, err error) {
	switch op.Code {
	case ir.Addr, ir.Distance:
		return false, nil
	case ir.Thread:
		results[0] = uint64(t.local)
	case ir.Group:
		results[0] = uint64(t.number)
	case ir.Alloc:
		addresses, memory := t.arrays, &t.private
		if op.Has(ir.Shared) {
			addresses, memory = t.shared, &t.memory
		}
		if addresses[op] == 0 {
			addresses[op] = memory.add(args[0])
		}
		results[0] = addresses[op]
	case ir.Barrier:
		_, err = t.meet(op, int(op.Imm), nil)
	case ir.Exchange:
		var values [][]uint64
		if values, err = t.meet(op, int(op.Imm), args); err == nil {
			results[0] = values[args[1]][0]
		}
	case ir.MatrixFMA:
		err = t.multiply(op, args, results)
	case ir.Load, ir.Peek, ir.LoadWide, ir.Store, ir.StoreWide, ir.Atomic, ir.CompareSwap:
		err = t.access(op, args, results)
	default:
		err = fmt.Errorf("%v: a device cannot run %v", op.Pos, op.Code)
	}
	return true, err
}

// meet waits for the thread's team, and returns what each member brought.
func (t *thread) meet(op *ir.Op, size int, value []uint64) ([][]uint64, error) {
	at := place{op, t.local / size * size}
	m := t.meetings[at]
	if m == nil {
		m = &meeting{values: make([][]uint64, size)}
		t.meetings[at] = m
	}
	m.values[t.local%size], t.progress = slices.Clone(value), true
	if m.arrived++; m.arrived == size {
		delete(t.meetings, at)
	}
	for m.arrived < size {
		if !t.pause(struct{}{}) {
			return m.values, errStuck
		}
	}
	return m.values, nil
}

func (t *thread) multiply(op *ir.Op, args, results []uint64) error {
	const depth = ir.MatrixDepth
	lanes, err := t.meet(op, ir.ReduceLanes, args)
	if err != nil {
		return err
	}
	row, pair := t.local%ir.ReduceLanes/depth, t.local%depth
	for cell, sum := range args[3:] {
		for k := range depth {
			sum = addProduct(op, lanes[row*depth+k][cell/2], lanes[(2*pair+cell%2)*depth+k][2], sum)
		}
		results[cell] = sum
	}
	return nil
}

// addProduct is one step of a MatrixFMA.
func addProduct(op *ir.Op, x, y, sum uint64) uint64 {
	t := op.Results[0].Type
	if t.IsFloat() {
		return ir.Eval(ir.FMA, t, t, x, y, sum)
	}
	xs, ys := ir.IntType(1, op.Args[0].Type.IsSigned()), ir.IntType(1, op.Args[2].Type.IsSigned())
	for shift := 0; shift < t.Bits(); shift += 8 {
		sum += xs.Normalize(x>>shift) * ys.Normalize(y>>shift)
	}
	return t.Normalize(sum)
}

func (t *thread) access(op *ir.Op, args, results []uint64) error {
	values := op.Results
	if len(values) == 0 {
		values = op.Args[2:]
	}
	typ, address := values[0].Type, args[0]+args[1]
	bytes := uint64(len(values) * typ.Size())
	if address%bytes != 0 || t.private.at(address, bytes) == nil && t.memory.at(address, bytes) == nil && t.driver.memory.at(address, bytes) == nil {
		return fmt.Errorf("%v: %v of %d bytes at %#x, which is misaligned or in no array", op.Pos, op.Code, bytes, address)
	}
	for k := range values {
		p := ir.Pointer(address + uint64(k*typ.Size()))
		if len(results) > 0 {
			results[k] = typ.Read(p)
		}
		switch op.Code {
		case ir.Store, ir.StoreWide:
			typ.Write(p, args[2+k])
		case ir.Atomic:
			typ.Write(p, flushed(op, ir.Eval(ir.Code(op.Imm), typ, typ, flushed(op, results[0]), flushed(op, args[2]), 0)))
		case ir.CompareSwap:
			if results[0] == args[2] {
				typ.Write(p, args[3])
			}
		}
	}
	return nil
}

// flushed takes a subnormal for zero, if a device may in op.
func flushed(op *ir.Op, bits uint64) uint64 {
	const sign, exponent = 1 << 31, 0xff << 23
	if gpu.MayFlush(op) && bits&exponent == 0 {
		return bits & sign
	}
	return bits
}
