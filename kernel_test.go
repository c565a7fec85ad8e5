package weft

import (
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/stamp"
)

// element is "func(x []int64, i int) int64 { if i == 7 { panic(i) }; return x[i] }".
var element = `func "element" #40 @"p.go":3:6 {
	buffer "x" slice 8 #0
	%x:ptr = param $0
	%n:i64 = param #8
	%i:i64 = param #24
	%ok:bool = ne %i, 7:i64
	check %ok, %i #` + fmt.Sprint(int(ir.FirstPanic)) + ` @4:14
	bounds %i, %n @5:10
	%offset:i64 = mul %i, 8:i64
	%v:i64 = load %x, %offset
	result %v #32
}`

//go:embed doc.go
var files embed.FS

func newPackage() *Package {
	return &Package{Format: stamp.Format, Path: "example.com/p", Name: "weft", Files: &files}
}

func newKernel() *Kernel { return &Kernel{Name: "element", Package: newPackage(), IR: element} }

type position int

// callElement is what weft gen would write, with -1 for the Go function.
func callElement(k *Kernel, x []int64, i int) int64 {
	var call struct {
		x      []int64
		i      int
		result int64
	}
	call.x, call.i = x, i
	if k.Call(unsafe.Pointer(&call), func(_ int, details []uint64) any { return position(details[0]) }) {
		return call.result
	}
	return -1
}

// outcome returns the result of a call, or what it panicked with.
func outcome(k *Kernel, i int) (value any) {
	defer func() {
		if r := recover(); r != nil {
			value = r
		}
	}()
	return callElement(k, []int64{10, 20}, i)
}

func setEnvironment(t *testing.T, device, strict string) (logged *strings.Builder) {
	t.Setenv("WEFT_DEVICE", device)
	t.Setenv("WEFT_STRICT", strict)
	logged = new(strings.Builder)
	log.SetOutput(logged)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return logged
}

func TestPanics(t *testing.T) {
	setEnvironment(t, "", "1")
	k := newKernel()
	if got := outcome(k, 7); got != position(7) {
		t.Errorf("panic(v) gave %#v", got)
	}
	const want = "runtime error: index out of range [2] with length 2 at p.go:5"
	if err, ok := outcome(k, 2).(runtime.Error); !ok || err.Error() != want {
		t.Errorf("got %v, want the runtime.Error %q", err, want)
	}
	if got := outcome(k, 1); got != int64(20) {
		t.Errorf("after two panics, got %v, want 20", got)
	}
}

func TestFallBacks(t *testing.T) {
	failing := func(err error) engine.Backend {
		return func(*ir.Func, compile.Options) (engine.Program, error) { return nil, err }
	}
	engine.Register("riscv", func() (engine.Backend, error) { return nil, engine.ErrNoNativeCode })
	engine.Register("locked", func() (engine.Backend, error) {
		return failing(fmt.Errorf("mprotect: %w", engine.ErrNoNativeCode)), nil
	})
	engine.Register("faulty", func() (engine.Backend, error) { return failing(errors.New("out of registers")), nil })
	edited := func(k *Kernel) { k.Stamps = []Stamp{{Names: "element", Hash: "00"}} }
	older := func(k *Kernel) { k.Package.Format-- }
	damaged := func(k *Kernel) { k.IR = k.IR[:60] }

	for _, c := range []struct {
		device, strict string
		edit           func(*Kernel)
		want, logs     string // want is the outcome: 20 from Weft, -1 from Go, or a panic
	}{
		{want: "20"},
		{device: "cpu", strict: "0", want: "20"},
		{device: "go", want: "-1"},
		{device: "go", strict: "1", edit: edited, want: "-1"},
		{device: "riscv", want: "-1"},
		{device: "locked", want: "-1"},
		{edit: edited, want: "-1", logs: "its source has changed; run go generate in example.com/p"},
		{edit: older, want: "-1", logs: "this version of Weft reads format"},

		{device: "riscv", strict: "1", want: "no native code"},
		{device: "locked", strict: "1", want: "mprotect"},
		{strict: "1", edit: edited, want: "weft: kernel element: generated code is stale"},
		{strict: "1", edit: older, want: "stale"},
		{device: "faulty", want: "out of registers"},
		{device: "cuda", want: "is not linked"},
		{device: "gpu", edit: edited, want: "unknown device"},
		{strict: "yes", want: "WEFT_STRICT"},
		{edit: damaged, want: "damaged"},
	} {
		logged := setEnvironment(t, c.device, c.strict)
		k := newKernel()
		if c.edit != nil {
			c.edit(k)
		}
		for range 2 {
			got := outcome(k, 1)
			if err, _ := got.(error); !strings.Contains(fmt.Sprint(got), c.want) || !errors.Is(err, k.Compile()) {
				t.Errorf("%+v: got %v, and from Compile %v", c, got, k.Compile())
			}
		}
		if lines := strings.Count(logged.String(), "\n"); lines != min(len(c.logs), 1) || !strings.Contains(logged.String(), c.logs) {
			t.Errorf("%+v: logged %q", c, logged)
		}
	}
}

func TestFirstCallsRace(t *testing.T) {
	setEnvironment(t, "", "1")
	k := newKernel()
	var calls sync.WaitGroup
	for i := range 64 {
		calls.Go(func() {
			if got, want := outcome(k, i%2), int64(10+i%2*10); got != want {
				t.Errorf("got %v, want %d", got, want)
			}
		})
	}
	calls.Wait()
}

type nothing struct{}

func (nothing) Run(unsafe.Pointer) error { return nil }

// idleKernel leaves only the cost of getting to compiled code.
func idleKernel(t testing.TB) *Kernel {
	engine.Register("idle", func() (engine.Backend, error) {
		return func(*ir.Func, compile.Options) (engine.Program, error) { return nothing{}, nil }, nil
	})
	t.Setenv("WEFT_DEVICE", "idle")
	return newKernel()
}

func TestOnlyArgumentsEscape(t *testing.T) {
	k, x := idleKernel(t), make([]int64, 8)
	if n := testing.AllocsPerRun(10, func() { callElement(k, x, 0) }); n != 0 {
		t.Errorf("a warm call allocates %v times", n)
	}
	if n := testing.AllocsPerRun(10, func() { callElement(k, make([]int64, 8), 0) }); n != 1 {
		t.Errorf("a fresh slice is allocated %v times, so it is not on the heap", n)
	}
}

func BenchmarkCall(b *testing.B) {
	k, x := idleKernel(b), make([]int64, 8)
	for b.Loop() {
		callElement(k, x, 0)
	}
}

func TestGenericInstances(t *testing.T) {
	type celsius float32
	type kelvin float32
	type tiny int8
	type vector []float32
	logged := setEnvironment(t, "", "0")
	g := &Generic{Name: "element", Package: newPackage(), Instances: []Instance{
		{Types: (*func(float32))(nil), IR: element},
		{Types: (*func(kelvin))(nil), IR: element},
		{Types: (*func([]float32))(nil), IR: element},
		{Types: (*func(position))(nil), IR: element},
		{Types: (*func(int8))(nil), Exact: true, IR: element},
	}}
	if err := g.Compile(); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		for types, want := range map[any]int{
			(*func(float32))(nil): 0, (*func(celsius))(nil): 0, (*func(kelvin))(nil): 1, (*func(vector))(nil): 2,
			(*func(int8))(nil): 4, (*func(tiny))(nil): -1,
			(*func(int))(nil): -1, (*func(float64))(nil): -1, (*func([]celsius))(nil): -1,
		} {
			if got, k := g.Find(types); got != want || want >= 0 && outcome(k, 1) != int64(20) {
				t.Errorf("%T has instance %d, want a working %d", types, got, want)
			}
		}
	}
	if text := logged.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "has no instance for (") {
		t.Errorf("logged %q", text)
	}
}
