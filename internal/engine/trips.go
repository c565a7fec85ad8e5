package engine

// On the CPU a variant is two programs: calls whose loops have few trips get one
// of their own, compiled when the first is made. Each turns the other's calls away.

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/native"
)

// errOtherTrips is a kind of ErrGuard, so a call that both programs refused would still run.
var errOtherTrips = fmt.Errorf("%w: the call is for the other program", ir.ErrGuard)

type cpuVariant struct {
	many    *nativeProgram
	few     func() (*nativeProgram, error)
	first   atomic.Pointer[nativeProgram] // the one to try first
	refused falseStarts
}

// falseStarts counts the calls that began in the wrong place.
type falseStarts struct{ count atomic.Uint32 }

// callForChange counts one, and says whether calls should now start elsewhere. That is
// so at first and then seldom, or callers of both kinds would fight over a cache line.
func (f *falseStarts) callForChange() bool {
	const period = 16
	return f.count.Add(1)%period == 1
}

// CPU returns the back end for a machine whose code this processor can run.
func CPU(m machine.Machine) Backend {
	return func(source *ir.Func, o compile.Options) (Program, error) {
		if o.Machine = m; !o.EagerThreads {
			o.Assume.Trips = compile.ManyTrips
		}
		many, err := loadNative(source, o)
		if err != nil {
			return nil, err
		}
		o.Assume.Trips, o.Machine.Threads = compile.FewTrips, 1
		v := &cpuVariant{many: many, few: sync.OnceValues(func() (*nativeProgram, error) { return loadNative(source, o) })}
		v.first.Store(many)
		return v, nil
	}
}

func (v *cpuVariant) Run(record unsafe.Pointer) error {
	p := v.first.Load()
	return v.passOn(p, native.Start(&p.entry, record), record)
}

// passOn gives the other program a call that p has refused for its trips.
func (v *cpuVariant) passOn(p *nativeProgram, err error, record unsafe.Pointer) error {
	if err == nil || !errors.Is(err, errOtherTrips) {
		return err
	}
	other := v.many
	if p == v.many {
		if other, err = v.few(); err != nil {
			return err
		}
	}
	if v.refused.callForChange() {
		v.first.Store(other)
	}
	return native.Start(&other.entry, record)
}
