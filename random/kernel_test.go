package random_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/random"
)

const source = `import "github.com/weft-go/weft/random"

//weft:kernel
func fill(seed uint64, a []uint64, b []int, c, d []float32, e, f []float64) {
	for i := range a {
		k := 6 * uint64(i)
		a[i], b[i] = random.Uint64(seed, k), random.IntN(seed, k+1, 10)
		c[i], d[i] = random.Float32(seed, k+2), random.Normal32(seed, k+3)
		e[i], f[i] = random.Float64(seed, k+4), random.Normal64(seed, k+5)
	}
}`

func fill(seed uint64, a []uint64, b []int, c, d []float32, e, f []float64) {
	for i := range a {
		k := 6 * uint64(i)
		a[i], b[i] = random.Uint64(seed, k), random.IntN(seed, k+1, 10)
		c[i], d[i] = random.Float32(seed, k+2), random.Normal32(seed, k+3)
		e[i], f[i] = random.Float64(seed, k+4), random.Normal64(seed, k+5)
	}
}

func TestInKernel(t *testing.T) {
	f := frontendtest.Func(t, source)
	k := difftest.FromIR(t, f.String(), fill, "seed a b c d e f", "a[n]; b[n]; c[n]; d[n]; e[n]; f[n]; near(d); near(f); apart()")
	difftest.Test(t, k)

	compiled, err := compile.Run(f, compile.Options{Machine: machine.AVX2})
	if err != nil {
		t.Fatal(err)
	}
	if remarks := fmt.Sprint(compiled.Remarks); !strings.Contains(remarks, "in.go:5:2 loop is vectorised") {
		t.Error(remarks)
	}
}
