package difftest

// This file says when two outcomes are the same.

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/record"
)

type comparison struct {
	*Kernel
	input  *call.Call
	withGo bool // what is wanted came from the Go function
}

func (c comparison) outcomes(got, want *call.Outcome) error {
	if got.Panic != nil || want.Panic != nil {
		return c.panics(got.Panic, want.Panic)
	}
	for i := range want.Results {
		if err := c.result(c.Signature.Names[c.Signature.Inputs()+i], got.Results[i], want.Results[i]); err != nil {
			return err
		}
	}
	for i, array := range c.input.Arrays {
		if err := c.array(array, got.Memory[i], want.Memory[i]); err != nil {
			return err
		}
	}
	return nil
}

// panics accepts any runtime error for another, from a line that can raise
// one: of several that a loop holds, vectors and threads may meet any first.
func (c comparison) panics(got, want *call.Panic) error {
	switch {
	case got == nil || want == nil || got.Runtime != want.Runtime:
	case got.Runtime && c.canFault(got) && (!c.withGo || c.canFault(want)):
		return nil
	case !got.Runtime && (c.withGo && got.Line == want.Line || got.Value == want.Value):
		return nil
	}
	return fmt.Errorf("%s, want %s", panicText(got), panicText(want))
}

func (c comparison) canFault(p *call.Panic) bool {
	if p.File != c.IR.Pos.File && c.withGo {
		return true // Weft has its own code for some of the standard library
	}
	for op := range c.IR.Body.All() {
		if op.Code.OwnEffects()&ir.Faults != 0 && op.Pos.Line == p.Line {
			return true
		}
	}
	return false
}

func panicText(p *call.Panic) string {
	if p == nil {
		return "no panic"
	}
	return fmt.Sprintf("panic %q from line %d", p.Value, p.Line)
}

// untouched checks that a call changed only arrays that the kernel can write.
func (k *Kernel) untouched(input *call.Call, got *call.Outcome, reached []record.Array) error {
	written := alias.Written(k.IR)
	reached = slices.DeleteFunc(reached, func(a record.Array) bool { return !written[a.Buffer.Index] })
	for i := 1; i < len(input.Arrays); i++ {
		after := slices.Clone(got.Memory[i])
		for _, a := range reached {
			if at := a.Start - got.Addresses[i]; at < uint64(len(after)) {
				copy(after[at:at+a.Bytes], input.Arrays[i].Data[at:])
			}
		}
		if err := (comparison{Kernel: k}).array(input.Arrays[i], after, input.Arrays[i].Data); err != nil {
			return fmt.Errorf("after a panic, %w", err)
		}
	}
	return nil
}

func (c comparison) result(name string, got, want []call.Scalar) error {
	for i := range min(len(got), len(want)) {
		if c.same(name, got[i], want[i]) {
			continue
		}
		if len(want) > 1 {
			name = fmt.Sprintf("scalar %d of %s", i, name)
		}
		return fmt.Errorf("%s = %v, want %v", name, got[i], want[i])
	}
	return nil // lengths are among the scalars
}

func (c comparison) array(a call.Array, got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	size, leaves := int(a.Elem().Size()), call.Leaves(a.Elem())
	for at := 0; at < len(want); at += size {
		for _, leaf := range leaves {
			if !leaf.IsScalar() {
				leaf.Type = reflect.TypeFor[uintptr]()
			}
			if x, y := leaf.Read(got[at:]), leaf.Read(want[at:]); x != y && !c.same(a.Name+leaf.Path, x, y) {
				return fmt.Errorf("%s[%d]%s = %v, want %v", a.Name, (at-a.Origin)/size, leaf.Path, x, y)
			}
		}
	}
	return nil
}

// Matches reports whether a scalar of the named argument or result is as close
// to the true value as k's Spec asks.
func (k *Kernel) Matches(name string, got, want call.Scalar) bool {
	return k.Spec.Accuracy(name) != inputs.Free && comparison{Kernel: k, withGo: true}.same(name, got, want)
}

func (c comparison) same(name string, got, want call.Scalar) bool {
	accuracy := c.Spec.Accuracy(name)
	if got == want || accuracy == inputs.Free && c.withGo {
		return true
	}
	x, isFloat := got.Float()
	y, _ := want.Float()
	if !isFloat || math.IsNaN(x) || math.IsNaN(y) {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	loose := accuracy == inputs.Unordered || accuracy == inputs.Near && c.withGo
	return loose && !math.IsInf(y, 0) && math.Abs(x-y) <= tolerance(want.Kind)*max(1, math.Abs(y))
}

// tolerance allows for a sum of thousands of terms in another order.
func tolerance(kind reflect.Kind) float64 {
	if kind == reflect.Float32 {
		return 1e-3
	}
	return 1e-10
}
