package gpu_test

import (
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/opt"
)

func TestDelayStores(t *testing.T) {
	f := frontendtest.Func(t, `
//weft:kernel
func take(a, b, c []float32) {
	for i := range a {
		v := a[i]
		a[i] = 0
		b[i] = v
		c[i] = a[i/2]
	}
}`)
	opt.Optimize(f)
	gpu.DelayStores(f)
	var order []string
	for _, op := range f.Body.Find((*ir.Op).IsAccess) {
		order = append(order, op.Name)
	}
	if want := []string{"a[i]", "b[i]", "a[i]", "a[i/2]", "c[i]"}; !slices.Equal(order, want) {
		t.Errorf("the accesses are %v, want %v", order, want)
	}
}
