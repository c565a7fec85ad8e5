package host

// This file runs a host program. Every pointer in it is a device address.

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

type call struct {
	*program
	record  []uint64
	scratch []uint64 // the interpreter's
	arrays  []record.Array
	regions []region
	blocks  []*block // that the call owns
	largest uint64   // the bytes in an array

	temporaries *[][]byte
	taken       int // of those

	plannable bool // so far, the host program has only launched tasks
	launched  bool
	backups   []backup
	window    block // what was last read from the device, until the next launch

	results  []result
	returned map[*block][]byte // copies of the kernel's own memory that results point to
	stopped  error             // a fault or a failed guard, which is no error of the device's
}

type result struct {
	op   *ir.Op
	bits uint64
}

// calls are reused for their slices, as allocating takes as long as the rest of a short call.
var calls = sync.Pool{New: func() any { return new(call) }}

func (p *program) newCall() *call {
	c := calls.Get().(*call)
	c.program, c.record = p, append(c.record, make([]uint64, p.host.RecordSize/8+1)...)
	return c
}

func (c *call) recycle() {
	clear(c.regions) // they refer to copies of the arguments
	*c = call{record: c.record[:0], scratch: c.scratch, arrays: c.arrays[:0], regions: c.regions[:0]}
	calls.Put(c)
}

func (c *call) run() (err error) {
	defer func() {
		for _, b := range c.blocks {
			err = errors.Join(err, c.device.pool.put(b))
		}
	}()
	if err := c.placeArguments(); err != nil {
		return err
	}
	err = c.execute()
	if _, faulted := errors.AsType[*ir.Fault](err); faulted || errors.Is(err, ir.ErrGuard) {
		c.stopped = err
		return c.undo()
	}
	for i, r := range c.results {
		if err == nil && r.op.Args[0].Type == ir.Ptr {
			c.results[i].bits, err = c.bringBack(r.bits)
		}
	}
	if err != nil || !c.launched {
		return err
	}
	return c.copyBack()
}

func (c *call) intercept(op *ir.Op, args, results []uint64) (done bool, err error) {
	switch op.Code {
	case ir.Launch:
		err = c.launch(op, args)
	case ir.Load:
		results[0], err = c.load(op.Result().Type, args[0]+args[1])
	case ir.Alloc:
		results[0], err = c.alloc(op, args[0])
	case ir.Request:
		results[0], err = c.request(op, args)
	case ir.Reclaim:
		err = c.reclaim(args)
	case ir.Insist:
		if args[0] == 0 {
			err = ir.ErrGuard
		}
	case ir.Result:
		c.results = append(c.results, result{op, args[0]})
	case ir.Store, ir.Update:
		err = fmt.Errorf("%v: internal error: the host program writes memory", op.Pos)
	case ir.Check:
		for k, detail := range op.Args {
			if err == nil && args[0] == 0 && detail.Type == ir.Ptr {
				args[k], err = c.bringBack(args[k])
			}
		}
		return false, err
	default:
		return false, nil
	}
	c.note(op, args)
	return true, err
}

func (c *call) newBlock(bytes uint64) (*block, error) {
	b, err := c.device.pool.get(bytes)
	if err == nil {
		c.blocks = append(c.blocks, b)
	}
	return b, err
}

func (c *call) alloc(op *ir.Op, bytes uint64) (address uint64, err error) {
	b, err := c.newBlock(bytes)
	if err != nil {
		return 0, fmt.Errorf("%v: %w", op.Pos, err)
	}
	b.maker, c.largest, c.window.image = op, max(c.largest, bytes), nil
	if !op.Has(ir.Uninitialized) && bytes > 0 {
		err = c.device.driver.Clear(b.address, bytes)
	}
	return b.address, err
}

func (c *call) reclaim(kept []uint64) (err error) {
	maker := findBlock(c.blocks, kept[0]).maker
	c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool {
		dead := b.maker == maker && !slices.ContainsFunc(kept, b.holds)
		if dead {
			err = errors.Join(err, c.device.pool.put(b))
		}
		return dead
	})
	return err
}

// prepare comes before a call's first launch.
func (c *call) prepare() error {
	for _, b := range c.blocks {
		if err := c.device.upload(b.address, b.image); err != nil {
			return err
		}
	}
	if c.options.Assume.Nothing {
		return c.backUp()
	}
	return nil
}

func (c *call) launch(op *ir.Op, args []uint64) error {
	if !c.launched {
		if err := c.prepare(); err != nil {
			return err
		}
	}
	c.launched, c.window.image = true, nil
	function, err := c.function(op, args, c.largest)
	if err != nil {
		return err
	}
	groups := (int(args[0]) + op.Lanes - 1) / op.Lanes
	if len(args) <= gpu.MaxArguments {
		return function.Launch(groups, op.Lanes, args)
	}
	spilled, err := c.device.pool.get(uint64(8 * len(args)))
	if err != nil {
		return err
	}
	if err = c.device.upload(spilled.address, bytesOf(args)); err == nil {
		err = function.Launch(groups, op.Lanes, []uint64{spilled.address})
	}
	return errors.Join(err, c.device.pool.put(spilled))
}

// windowBytes are read at once, since the wait for the device is what takes the time.
const windowBytes = 512

func (c *call) load(t ir.Type, address uint64) (uint64, error) {
	end := address + uint64(t.Size())
	b := findBlock(c.blocks, address)
	if b == nil {
		b = findBlock(c.device.resident, address)
	}
	if b == nil || !b.holds(end) {
		return 0, fmt.Errorf("internal error: the host program reads %#x, which is in no array", address)
	}
	if b.image == nil || b.written && c.launched {
		if w := &c.window; w.image == nil || !w.holds(address) || !w.holds(end) {
			w.address = address
			w.bytes = min(windowBytes, b.address+b.bytes-address)
			w.image = alignedBytes(w.bytes)
			if err := c.device.download(w.image, address); err != nil {
				return 0, err
			}
		}
		b = &c.window
	}
	var word uint64
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&word)), t.Size()), b.image[address-b.address:])
	return t.Read(unsafe.Pointer(&word)), nil
}

// bringBack returns the address in Go's memory for one on the device.
func (c *call) bringBack(address uint64) (uint64, error) {
	for _, r := range c.regions {
		if offset := address - r.address(); offset <= r.bytes {
			return r.start + offset, nil
		}
	}
	b := findBlock(c.blocks, address)
	if b == nil { // a nil pointer
		return address, nil
	}
	if c.returned == nil {
		c.returned = map[*block][]byte{}
	}
	if c.returned[b] == nil {
		c.returned[b] = alignedBytes(b.bytes)
		if err := c.device.download(c.returned[b], b.address); err != nil {
			return 0, err
		}
	}
	return ir.AddressOf(c.returned[b]) + address - b.address, nil
}
