package weft

// This file keeps a kernel's code for each Device that it has run on.

import (
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
)

// A deviceCode is a link in the list of a kernel's code for each Device.
type deviceCode struct {
	device *Device
	next   *deviceCode

	compiled     *engine.Kernel // nil if the Go function runs
	err          error
	makesResults bool // the slices that it returns are new, and in the device's memory
}

func (k *Kernel) codeOn(d *Device) *deviceCode {
	c := k.onDevices.Load()
	for c != nil && c.device != d {
		c = c.next
	}
	return c
}

func (k *Kernel) compileOn(d *Device) *deviceCode {
	k.addingDevice.Lock()
	defer k.addingDevice.Unlock()
	if k.codeOn(d) == nil {
		c := &deviceCode{device: d, next: k.onDevices.Load()}
		c.compile(k)
		k.onDevices.Store(c)
	}
	return k.codeOn(d)
}

func (c *deviceCode) compile(k *Kernel) {
	env, err := readEnvironment()
	if c.err = err; err != nil {
		return
	}
	isGPU := c.device.gpu != nil // whose memory the Go function cannot reach
	c.compiled, c.err = k.build(environment{device: c.device.name, strict: env.strict || isGPU})
	if c.compiled != nil && !isGPU {
		c.compiled.UndoMisfits() // a GPU does this by itself
		c.makesResults = k.makesResults()
	}
}

// makesResults reports whether every pointer that k returns comes from make.
func (k *Kernel) makesResults() bool {
	source, _ := ir.Parse(k.IR) // it has been compiled
	aliases := alias.Analyze(source)
	isOld := func(origin *ir.Value) bool { return !origin.Is(ir.Alloc) }
	return !source.Body.Contains(func(op *ir.Op) bool {
		return op.Code == ir.Result && op.Args[0].Type == ir.Ptr && slices.ContainsFunc(aliases.Origins(op.Args[0]), isOld)
	})
}
