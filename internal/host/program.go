package host

// This file compiles a kernel's host program, and each task when it is first launched.

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

type program struct {
	device  *Device
	host    *ir.Func
	options compile.Options
	buffers []*ir.Buffer // the source's
	units   []int        // by buffer: the size of the smallest write to it, or 0

	// These grow as launches need them, with the device's turn held.
	tasks  map[*ir.Op]*task
	plan   *plan
	loaded functions
	sized  sized
}

// functions are kept by their text, which different tasks may share.
type functions map[string]Function

type task struct {
	*compile.Task
	variants []variant
}

type variant struct {
	facts gpu.Facts
	Function
}

func (t *task) find(facts gpu.Facts) Function {
	for _, v := range t.variants {
		if v.facts == facts {
			return v.Function
		}
	}
	return nil
}

// maxVariants bounds how often one task is compiled for another alignment.
const maxVariants = 8

// Compile is an engine.Backend.
func (d *Device) Compile(source *ir.Func, o compile.Options) (engine.Program, error) {
	o.Machine = d.driver.Dialect().Machine
	host, err := compile.Run(source, o)
	if err != nil {
		return nil, err
	}
	p := &program{device: d, host: host, options: o, buffers: source.Buffers, units: writeUnits(source)}
	p.tasks, p.plan, p.loaded = map[*ir.Op]*task{}, newPlan(host), functions{}
	p.sized = sized{source: source, offsets: sync.OnceValue(func() []int64 { return compile.SizeOffsets(source) })}
	runtime.AddCleanup(p, func(all functions) {
		go func() { _ = d.do(all.unload) }() // nobody is left to hear of an error
	}, p.loaded)
	return p, nil
}

func (all functions) unload() (err error) {
	for _, function := range all {
		err = errors.Join(err, function.Unload())
	}
	return err
}

func writeUnits(f *ir.Func) []int {
	aliases, units := alias.Analyze(f), make([]int, len(f.Buffers))
	for op := range f.Body.All() {
		if op.Code != ir.Store && op.Code != ir.Update {
			continue
		}
		size := op.AccessType().Size()
		for _, target := range aliases.Buffers(op.Args[0]) {
			for i, buffer := range f.Buffers {
				if (target == nil || target == buffer) && (units[i] == 0 || size < units[i]) {
					units[i] = size
				}
			}
		}
	}
	return units
}

// function returns the task of a launch, compiled for its arguments.
func (p *program) function(launch *ir.Op, args []uint64, largest uint64) (Function, error) {
	t := p.tasks[launch]
	if t == nil {
		t = &task{Task: compile.NewTask(p.host, launch, p.device.driver.Dialect(), p.options)}
		p.tasks[launch] = t
	}
	facts := t.Observe(args, largest)
	if len(t.variants) >= maxVariants && t.find(facts) == nil {
		facts.Arguments = ""
	}
	if function := t.find(facts); function != nil {
		return function, nil
	}
	f, text, err := t.Compile(facts)
	if err != nil {
		return nil, err
	}
	if p.loaded[text] == nil {
		function, err := p.device.driver.Load(f, text)
		if err != nil {
			return nil, err
		}
		p.loaded[text] = function
	}
	t.variants = append(t.variants, variant{facts, p.loaded[text]})
	return p.loaded[text], nil
}

// Run makes one call. The record may move with the stack, so the call works on a copy.
func (p *program) Run(record unsafe.Pointer) error {
	c := p.newCall()
	defer c.recycle()
	copy(bytesOf(c.record), unsafe.Slice((*byte)(record), p.host.RecordSize))
	if err := p.device.do(c.run); err != nil {
		return err
	}
	if c.stopped != nil {
		return c.stopped
	}
	for _, r := range c.results {
		r.op.Args[0].Type.Write(unsafe.Add(record, r.op.Imm), r.bits)
	}
	runtime.KeepAlive(c.returned)
	return nil
}

func bytesOf(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// alignedBytes returns zeroed memory that can hold a value of any type.
func alignedBytes(n uint64) []byte { return bytesOf(make([]uint64, n/8+1))[:n] }
