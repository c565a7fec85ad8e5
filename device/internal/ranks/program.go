package ranks

// This file runs a host program. All ranks take the same path through it, as they
// start from the same arguments and are told whatever it reads from an array.

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/distribute"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/ranges"
	"github.com/weft-go/weft/internal/record"
)

type program struct {
	*World
	host        *ir.Func
	params      []*ir.Op
	launches    []*launch         // by nest
	temporaries map[*ir.Op]*array // kept from call to call, which saves the page faults
	scratch     []uint64          // the interpreter's
}

// Compile is an engine.Backend. One program serves however the arguments overlap.
func (w *World) Compile(source *ir.Func, o compile.Options) (engine.Program, error) {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.programs[source] == nil {
		plan, err := compile.Distribute(source)
		if err != nil {
			return nil, err
		}
		w.programs[source] = w.newProgram(plan)
	}
	p := w.programs[source]
	if w.size > 1 || w.local.GPU != nil {
		return p, nil
	}
	code, err := w.local.CPU(source, o)
	return whole{p, code}, err
}

func (w *World) newProgram(plan *distribute.Plan) *program {
	p := &program{World: w, host: plan.Host, temporaries: map[*ir.Op]*array{}}
	p.params = plan.Host.Body.Find(func(op *ir.Op) bool { return op.Code == ir.Param })
	for _, n := range plan.Nests {
		p.launches = append(p.launches, newLaunch(n))
	}
	return p
}

// whole runs a kernel on a rank that holds everything, where its loops may be scheduled together.
type whole struct {
	*program
	code engine.Program
}

func (p whole) Run(call unsafe.Pointer) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	for _, op := range p.params {
		if a, _ := p.arrayOf(op, call); a != nil {
			if err := p.split(a, anyRow); err != nil {
				return err
			}
		}
	}
	return p.code.Run(call)
}

func (p *program) arrayOf(param *ir.Op, call unsafe.Pointer) (*array, int64) {
	if param.Result().Type != ir.Ptr {
		return nil, 0
	}
	return p.find(ir.Ptr.Read(unsafe.Add(call, param.Imm)))
}

// A call is one run of a program.
type call struct {
	*program
	arguments []uint64                  // the record
	started   uint64                    // by the world's clock
	reached   []record.Array            // the arguments
	locals    map[*ir.Op][]record.Array // the arrays that every rank makes for itself
	alive     map[uint64]unsafe.Pointer // those, by address
}

// Run works on a copy of the record, which may move with the stack.
func (p *program) Run(original unsafe.Pointer) error {
	c := &call{program: p, arguments: make([]uint64, p.host.RecordSize/8+1)}
	copied := unsafe.Pointer(&c.arguments[0])
	copy(bytesOf(c.arguments), unsafe.Slice((*byte)(original), p.host.RecordSize))
	err := p.together(func() error {
		if err := p.agree("kernel "+p.host.Name, c.signature(copied)...); err != nil {
			return err
		}
		c.started, c.reached = p.tick(), record.Arrays(nil, p.host.Buffers, copied)
		return ir.Interpreter{Intercept: c.intercept, Scratch: &p.scratch}.Run(p.host, copied)
	})
	for _, op := range p.host.Body.Ops {
		if op.Code == ir.Result && err == nil {
			t := op.Args[0].Type
			t.Write(unsafe.Add(original, op.Imm), t.Read(unsafe.Add(copied, op.Imm)))
		}
	}
	runtime.KeepAlive(c)
	return err
}

// signature returns the arguments, in a form that is the same on all ranks.
func (c *call) signature(record unsafe.Pointer) (words []uint64) {
	for _, op := range c.params {
		if a, offset := c.arrayOf(op, record); a != nil {
			words = append(words, a.name, uint64(offset))
		} else if t := op.Result().Type; t != ir.Ptr {
			words = append(words, t.Read(unsafe.Add(record, op.Imm)))
		}
	}
	return words
}

func (c *call) intercept(op *ir.Op, args, results []uint64) (done bool, err error) {
	switch op.Code {
	case ir.Launch:
		var totals distribute.Tuple
		totals, err = c.launches[op.Imm].perform(c, args)
		copy(results, totals)
	case ir.Alloc:
		if results[0], err = c.alloc(op, args[0]); err != nil {
			err = fmt.Errorf("%v: %w", op.Pos, err)
		}
	case ir.Result:
		copy(bytesOf(c.arguments)[op.Imm:], bytesOf(args)[:op.Args[0].Type.Size()])
	case ir.Load, ir.Store, ir.Update:
		return c.access(op, args, results)
	default:
		return false, nil
	}
	return true, err
}

// access reads or writes one element. It leaves to the interpreter those that every rank has.
func (c *call) access(op *ir.Op, args, results []uint64) (done bool, err error) {
	t, address := op.AccessType(), args[0]+args[1]
	a, offset := c.find(args[0])
	if a == nil {
		return op.Has(ir.Streaming) && c.roomAt(address) < int64(t.Size()), nil
	}
	element, word := ranges.From(offset+int64(args[1]), int64(t.Size())), make([]uint64, 1)
	switch op.Code {
	case ir.Store:
		a.changed = c.tick()
		return true, c.keep(a, element, bytesOf(args[2:]))
	case ir.Update:
		return true, fmt.Errorf("%v: %s is distributed, so it can be updated only in a loop", op.Pos, op.Name)
	}
	err = errors.Join(c.split(a, anyRow), c.collect(a, element, bytesOf(word), c.size))
	results[0] = t.Normalize(word[0])
	return true, err
}

// roomAt returns how many bytes follow an address in memory that every rank has.
func (c *call) roomAt(address uint64) (bytes int64) {
	consider := func(arrays []record.Array) {
		for _, a := range arrays {
			if a.Start <= address && address < a.End() {
				bytes = max(bytes, int64(a.End()-address))
			}
		}
	}
	consider(c.reached)
	for _, arrays := range c.locals {
		consider(arrays)
	}
	return bytes
}

func (c *call) alloc(op *ir.Op, bytes uint64) (address uint64, err error) {
	if op.Has(ir.Shared) {
		return c.temporary(op, bytes)
	}
	start, err := host.AllocInGo(bytes)
	if c.locals == nil {
		c.locals, c.alive = map[*ir.Op][]record.Array{}, map[uint64]unsafe.Pointer{}
	}
	if !op.Has(ir.Escapes) && c.locals[op] != nil {
		delete(c.alive, c.locals[op][0].Start)
		c.locals[op] = nil
	}
	address = ir.Address(start)
	c.locals[op], c.alive[address] = append(c.locals[op], record.Array{Start: address, Bytes: bytes}), start
	return address, err
}

func (c *call) temporary(op *ir.Op, bytes uint64) (address uint64, err error) {
	a := c.temporaries[op]
	if a != nil && uint64(a.size) == bytes {
		if a.changed = c.tick(); !op.Has(ir.Uninitialized) {
			err = a.zero(c.rank)
		}
		return a.address(0), err
	}
	if delete(c.temporaries, op); a != nil {
		if err := c.drop(a); err != nil {
			return 0, err
		}
	}
	if a, err = c.newArray(bytes); err != nil {
		return 0, err
	}
	c.temporaries[op] = a
	return a.address(0), nil
}
