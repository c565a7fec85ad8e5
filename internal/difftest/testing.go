package difftest

// This file is the harness as a test uses it.

import (
	"cmp"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/difftest/gorun"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/ir"
)

// FromIR returns the kernel with the given IR text. The parameters and results
// of the function fn lay out its call record, and names lists them, with
// spaces between. Unless fn is nil, the oracle is compared with it. Package
// inputs says how to write spec, which may be empty.
func FromIR(t testing.TB, text string, fn any, names, spec string) *Kernel {
	t.Helper()
	f, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	k := &Kernel{IR: f, Signature: call.Target{Func: fn}.Signature(strings.Fields(names)...)}
	if k.Spec, err = inputs.Parse(spec); err != nil {
		t.Fatal(err)
	}
	if !reflect.ValueOf(fn).IsNil() {
		k.Go = func(c *call.Call) (*call.Outcome, error) { return c.Run(k.Signature, call.Target{Func: fn}.Call), nil }
	}
	return k
}

// FromSource is Load for a test. If source has no package clause, it gets one
// on its first line.
func FromSource(t testing.TB, source string) []*Kernel {
	t.Helper()
	if !strings.Contains("\n"+source, "\npackage ") {
		source = "package p; " + source
	}
	kernels, err := Load(source)
	if err != nil {
		t.Fatal(err)
	}
	return kernels
}

// AddGo gives kernels from source their Go functions, if this machine has Go.
// It takes about a second, for one kernel or for a hundred.
func AddGo(t testing.TB, kernels ...*Kernel) {
	t.Helper()
	if !gorun.Available() {
		t.Log("no go command: nothing is compared with the Go function")
		return
	}
	stop, err := StartGo(kernels)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
}

// Configured returns those of Host, or the configurations that the environment
// variable WEFT_TEST_CONFIGS lists: see Named.
func Configured(t testing.TB) []Config {
	t.Helper()
	configs, err := Named(strings.Split(cmp.Or(os.Getenv("WEFT_TEST_CONFIGS"), "host"), ",")...)
	if err != nil {
		t.Fatal(err)
	}
	return configs
}

// Test checks k on a dozen calls, in the given configurations or else in those
// of Host.
func Test(t testing.TB, k *Kernel, configs ...Config) {
	t.Helper()
	if configs == nil {
		configs = Host()
	}
	if err := Check(k, configs, k.Spec.Calls(k.Signature, inputs.Limits{Calls: 12, Volume: 4000})); err != nil {
		t.Errorf("%s: %v", k.IR.Name, err)
	}
}
