package golden_test

// These hazards need more than a call and its result.

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

func compiled(t *testing.T, source *ir.Func) *ir.Func {
	f, err := compile.Run(source, compile.Options{Machine: machine.AVX2, Verify: true})
	if err != nil {
		t.Error(err)
		return source
	}
	return f
}

func TestCodeDoesNotGrowWithALocalArray(t *testing.T) {
	size := func(n int) int {
		source, _ := loadCase(t, "testdata/hazards/large_local_array.txtar").section("in.go")
		source = strings.NewReplacer("64", strconv.Itoa(n), "63", strconv.Itoa(n-1)).Replace(source)
		return measure(compiled(t, difftest.FromSource(t, source)[0].IR))["ops"]
	}
	small := size(8)
	for _, n := range []int{64, 512} {
		if large := size(n); large > 2*max(small, 100) {
			t.Errorf("%d operations for [%d][%[2]d]int32, but %d for [8][8]int32", large, n, small)
		}
	}
}

func TestCompilationsShareNothing(t *testing.T) {
	var sources []*ir.Func
	var alone []string
	summary := func(source *ir.Func) string {
		f := compiled(t, source)
		return fmt.Sprint(measure(f), f.Remarks, f)
	}
	for _, name := range []string{"softmax", "blur"} {
		source := loadCase(t, "testdata/bench/"+name+".txtar").kernels[0].IR
		sources, alone = append(sources, source), append(alone, summary(source))
	}
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			if source := sources[i%2]; summary(source) != alone[i%2] {
				t.Errorf("%s compiles differently beside other kernels", source.Name)
			}
		})
	}
	group.Wait()
}

// huge keeps the array off the stack. Only a few of its pages are ever touched.
var huge []uint8

func TestOffsetsPast32Bits(t *testing.T) {
	if strconv.IntSize < 64 || testing.Short() {
		t.Skip("needs 2.5 GB of address space")
	}
	k := difftest.FromSource(t, `
//weft:kernel
func corner(a []uint8, n, from int) {
	//weft:parallel
	for i := from; i < n; i++ {
		for j := from; j < n; j++ {
			a[i*n+j] += a[j*n+from-1] + 1
		}
	}
}`)[0]
	n := 50000
	huge = make([]uint8, n*n)
	huge[(n-1)*n+n-71] = 2
	for _, config := range difftest.Host() {
		kernel, err := engine.New(k.IR, config.Backend, config.Options)
		if err != nil {
			t.Fatal(err)
		}
		huge[n*n-1] = 0
		record := struct {
			a       []uint8
			n, from int
		}{huge, n, n - 70}
		if err := kernel.Run(unsafe.Pointer(&record)); err != nil || huge[n*n-1] != 3 {
			t.Errorf("%s: the last element is %d and the error %v, want 3 and none", config.Name, huge[n*n-1], err)
		}
	}
	huge = nil
}
