// Package simulator is a GPU for tests. It interprets tasks, and is as unkind as
// a device may be: fresh memory holds junk, and one thread runs as far as it can
// before the next starts, in an order that changes from launch to launch. It
// reports stray or misaligned accesses, and barriers that a team does not all reach.
package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

// A Driver is a host.Driver.
type Driver struct {
	// Loaded holds every task that has been compiled, with its text.
	Loaded []Task
	// Launches counts the grids, and Live the bytes that are allocated.
	Launches int
	Live     uint64

	dialect gpu.Dialect
	memory  arrays
}

// A Task is a host.Function.
type Task struct {
	IR     *ir.Func
	Text   string
	driver *Driver
}

// New returns a device that takes the given dialect.
func New(dialect gpu.Dialect) *Driver { return &Driver{dialect: dialect} }

// arrays are pieces of memory, each aligned for the widest access.
type arrays [][]byte

const (
	junk     = 0xa5
	widest   = 16
	capacity = 1 << 28
)

func (a *arrays) add(n uint64) uint64 {
	array := bytes.Repeat([]byte{junk}, int(n+widest))
	array = array[-ir.AddressOf(array)%widest:][:n]
	*a = append(*a, array)
	return ir.AddressOf(array)
}

// at returns the n bytes at an address, or nil if no array has them.
func (a arrays) at(address, n uint64) []byte {
	for _, array := range slices.Backward(a) {
		if offset := address - ir.AddressOf(array); offset < uint64(len(array)) && n <= uint64(len(array))-offset {
			return array[offset:][:n]
		}
	}
	return nil
}

func (*Driver) String() string { return "a simulator" }

// Dialect implements host.Driver.
func (d *Driver) Dialect() gpu.Dialect { return d.dialect }

// Capacity implements host.Driver.
func (*Driver) Capacity() uint64 { return capacity }

// Do implements host.Driver.
func (*Driver) Do(f func() error) error { return f() }

// Wait implements host.Driver.
func (*Driver) Wait() error { return nil }

// Alloc implements host.Driver.
func (d *Driver) Alloc(n uint64) (uint64, error) {
	if d.Live+n > capacity {
		return 0, fmt.Errorf("%w, with %d bytes in use", host.ErrOutOfMemory, d.Live)
	}
	d.Live += n
	return d.memory.add(n), nil
}

// Free implements host.Driver.
func (d *Driver) Free(address uint64) error {
	i := slices.IndexFunc(d.memory, func(array []byte) bool { return ir.AddressOf(array) == address })
	if i < 0 {
		return fmt.Errorf("%#x is not allocated", address)
	}
	d.Live -= uint64(len(d.memory[i]))
	d.memory = slices.Delete(d.memory, i, i+1)
	return nil
}

func (d *Driver) with(address uint64, n int, f func(memory []byte)) error {
	memory := d.memory.at(address, uint64(n))
	if memory == nil {
		return fmt.Errorf("the %d bytes at %#x are not allocated", n, address)
	}
	f(memory)
	return nil
}

// Clear implements host.Driver.
func (d *Driver) Clear(address, n uint64) error {
	return d.with(address, int(n), func(memory []byte) { clear(memory) })
}

// Copy implements host.Driver.
func (d *Driver) Copy(to, from, n uint64) error {
	data := make([]byte, n)
	return errors.Join(d.Download(data, from), d.Upload(to, data))
}

// Upload implements host.Driver.
func (d *Driver) Upload(address uint64, from []byte) error {
	return d.with(address, len(from), func(memory []byte) { copy(memory, from) })
}

// Download implements host.Driver.
func (d *Driver) Download(to []byte, address uint64) error {
	return d.with(address, len(to), func(memory []byte) { copy(to, memory) })
}

// Load implements host.Driver.
func (d *Driver) Load(task *ir.Func, text string) (host.Function, error) {
	t := Task{task, text, d}
	d.Loaded = append(d.Loaded, t)
	return t, nil
}

// Unload implements host.Function.
func (Task) Unload() error { return nil }

// Launch implements host.Function.
func (t Task) Launch(groups, threads int, args []uint64) error {
	if groups <= 0 || threads > t.driver.dialect.Machine.GroupThreads {
		return fmt.Errorf("%s: cannot launch %d groups of %d", t.IR.Name, groups, threads)
	}
	t.driver.Launches++
	for _, number := range t.driver.order(groups) {
		g := &group{Task: t, number: number, shared: map[*ir.Op]uint64{}, meetings: map[place]*meeting{}}
		if err := g.run(threads, args); err != nil {
			return fmt.Errorf("%s: %w", t.IR.Name, err)
		}
	}
	return nil
}

// order lists the numbers below n, backwards in some launches.
func (d *Driver) order(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	if d.Launches%3 == 1 {
		slices.Reverse(numbers)
	}
	return numbers
}
