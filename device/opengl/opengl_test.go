package opengl

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/host"
)

func openForTest(t *testing.T) *driver {
	d, err := open()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return d.(*driver)
}

func configOf(d *driver) difftest.Config {
	return difftest.Config{Name: "opengl", Backend: host.NewDevice("opengl", d).Compile, Options: compile.Options{Verify: true}}
}

// What a device with fewer abilities gets must be right on any other.
func TestArithmeticInSoftware(t *testing.T) {
	d := openForTest(t)
	d.gl.Fuses, d.gl.Flushes, d.gl.Atomics64 = false, true, false
	difftest.Test(t, difftest.FromSource(t, `import "math"
		//weft:kernel
		func f(out, x, y []float32) {
			for i := range out {
				if out[i] = x[i]*y[i] + out[i]; x[i] < y[i] {
					out[i] = float32(math.Floor(float64(x[i]))) - y[i]
				}
			}
		}`)[0], configOf(d))
}

func TestDeepNestingIsRefused(t *testing.T) {
	body := "x[i]++"
	for k := range 90 {
		body = fmt.Sprintf("if x[i]++; x[i]%%%d != 0 { %s }", k+2, body)
	}
	k := difftest.FromSource(t, "\n//weft:kernel\nfunc f(x []int32) { for i := range x { "+body+" } }")[0]
	config := configOf(openForTest(t))
	config.Options.Unoptimized = true
	err := difftest.Check(k, []difftest.Config{config}, k.Spec.Calls(k.Signature, inputs.Limits{Calls: 4, Volume: 50}))
	if err == nil || !strings.Contains(err.Error(), "nested more than") {
		t.Errorf("got %v", err)
	}
}
