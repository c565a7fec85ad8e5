package difftest

import (
	"errors"
	"fmt"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/machine"
)

// A Config is one way to compile and run a kernel.
type Config struct {
	Name    string
	Backend engine.Backend
	Options compile.Options
}

// Pair returns the optimised and the unoptimised configuration of a back end.
func Pair(name string, backend engine.Backend) []Config {
	return []Config{
		{name, backend, compile.Options{Verify: true}},
		{name + "-O0", backend, compile.Options{Verify: true, Unoptimized: true}},
	}
}

// Middle interprets what the optimiser and the scheduler make for a machine.
func Middle(m machine.Machine) Config {
	return Config{"middle", engine.Interpreter(compile.Middle), compile.Options{Verify: true, Machine: m}}
}

// Host returns the configurations that need only this machine's CPU.
func Host() []Config {
	configs := []Config{Middle(machine.AVX2)}
	if cpu, err := engine.Open("cpu"); !errors.Is(err, engine.ErrNoNativeCode) {
		configs = append(configs, Pair("cpu", cpu)...)
	}
	return configs
}

// Device returns the configurations of a device whose driver is linked.
func Device(name string) ([]Config, error) {
	backend, err := engine.Open(name)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", name, err)
	}
	return Pair(name, backend), nil
}
