package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/cost"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
)

func onCPU(t testing.TB, f *ir.Func, o compile.Options) *engine.Kernel {
	t.Helper()
	backend, err := engine.Open("cpu")
	if errors.Is(err, engine.ErrNoNativeCode) {
		t.Skip(err)
	}
	k, err := engine.New(f, backend, o)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func kernel(t *testing.T, src string) *engine.Kernel {
	t.Helper()
	return onCPU(t, frontendtest.Func(t, "package p\n//weft:kernel\n"+src), compile.Options{Verify: true})
}

// onHeap keeps a slice off the stack, as generated code does.
func onHeap[T any](s []T) []T {
	sink.Store(&sinkValue{s})
	return s
}

type sinkValue struct{ any }

var sink atomic.Pointer[sinkValue]

// The kernel spins until it is released, and that happens only after a
// collection. If the collector waited for the kernel, this would never end.
func TestCollectorDoesNotWait(t *testing.T) {
	k := onCPU(t, ir.MustParse(`func "spin" #24 {
		buffer "flags" slice 4 #0
		%flags:ptr = param $0
		loop ^0 {
			store %flags, 0:i64, 1:i32
			%released:i32 = load %flags, 4:i64
			%go:bool = ne %released, 0:i32
			if %go {
				break ^0
			} {
			}
		}
	}`), compile.Options{Unoptimized: true})
	flags := onHeap(make([]int32, 2))
	done := make(chan error)
	go func(record []int32) { done <- k.Run(unsafe.Pointer(&record)) }(flags)
	for atomic.LoadInt32(&flags[0]) == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	atomic.StoreInt32(&flags[1], 1)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

const sumSource = `func sum(x []int64) (s int64) {
	//weft:parallel
	for _, v := range x { s += v }
	return s
}`

type sumCall struct {
	x   []int64
	sum int64
}

func counting(n int) []int64 {
	x := onHeap(make([]int64, n))
	for i := range x {
		x[i] = int64(i + 1)
	}
	return x
}

func TestShortCallsDoNotAllocate(t *testing.T) {
	k, call := kernel(t, sumSource), &sumCall{x: counting(8)}
	if n := testing.AllocsPerRun(100, func() { _ = k.Run(unsafe.Pointer(call)) }); n != 0 || call.sum != 36 {
		t.Errorf("%v allocations, sum %d", n, call.sum)
	}
}

// Each kernel outlasts a brief call for large n, and some must then leave the stack.
func TestCallsOfUnknownLength(t *testing.T) {
	for name, body := range map[string]string{
		"while":            `for k := x[0]; k <= int64(len(x)); k += x[0] { s += k }`,
		"data bounds":      `for i := range x { for j := x[i] - 1; j < x[i]; j++ { s += x[j] } }`,
		"local array":      `var t [64]int64; for k := x[0]; k <= int64(len(x)); k += x[0] { t[k&63] += k }; for _, v := range t { s += v }`,
		"two local arrays": `var a, b [64]int64; p, q := a[:], b[:]; for k := x[0]; k <= int64(len(x)); k += x[0] { p[k&63] += k; p, q = q, p }; for i := range a { s += a[i] + b[i] }`,
		"rows for a task": `var t [8][8]int64
			//weft:parallel
			for i := range 8 { for k := x[0] + int64(i); k <= int64(len(x)); k += 8 * x[0] { t[i][k>>3&7] += k } }
			for i := range 64 { s += t[i/8][i%8] }`,
		"scratch":       `t := make([]int64, len(x)); for i, v := range x { t[len(x)-int(v)] = x[i] }; for _, v := range t { s += v }`,
		"known scratch": `t := make([]int64, len(x)); for i := range x { t[len(x)-1-i] = x[i] }; for i := range t { s += t[x[i]-1] }`,
		"spare arrays":  `t := make([]int64, 64); for _, v := range x { u := make([]int64, 64); u[v&63] += t[(v-1)&63] + v; t = u }; s = t[len(x)&63]`,
		"fresh arrays":  `t := make([]int64, 1); for _, v := range x { u := make([]int64, 1+v&3); u[0] = t[0] + v; t = u }; s = t[0]`,
	} {
		k := kernel(t, "func f(x []int64) (s int64) { "+body+"; return }")
		var callers sync.WaitGroup
		for _, n := range []int{1, 7, 9, 300, 5000, 100_000} {
			callers.Go(func() { // on a small stack, which grows during the call
				call := sumCall{x: counting(n)}
				if err := k.Run(ir.Pointer(ir.Address(unsafe.Pointer(&call)))); err != nil || call.sum != int64(n*(n+1)/2) {
					t.Errorf("%s: sum to %d = %d, %v", name, n, call.sum, err)
				}
			})
		}
		runtime.GC()
		callers.Wait()
	}
}

func TestManyCallersUnderACollector(t *testing.T) {
	k := kernel(t, sumSource)
	var callers sync.WaitGroup
	for g := range 16 {
		callers.Go(func() {
			n := 1 << (g + 3)
			x := counting(n)
			for range 20 {
				call := sumCall{x: x}
				if err := k.Run(ir.Pointer(ir.Address(unsafe.Pointer(&call)))); err != nil || call.sum != int64(n*(n+1)/2) {
					t.Errorf("sum to %d = %d, %v", n, call.sum, err)
				}
				if g == 0 {
					runtime.GC()
				}
			}
		})
	}
	callers.Wait()
}

func TestEarliestFaultWins(t *testing.T) {
	k := kernel(t, `func pick(out, index []int64) {
		//weft:parallel
		for i, j := range index { out[i] = index[j] }
	}`)
	const n = 1 << 18
	call := struct{ out, index []int64 }{onHeap(make([]int64, n)), onHeap(make([]int64, n))}
	for i := n / 3; i < n; i++ {
		call.index[i] = int64(-i)
	}
	for range 20 {
		fault, ok := errors.AsType[*ir.Fault](k.Run(unsafe.Pointer(&call)))
		if !ok || int64(fault.Details[0]) != -n/3 {
			t.Fatalf("got %v, want the fault of iteration %d", fault, n/3)
		}
	}
}

func TestSlicesCarriedBetweenIterations(t *testing.T) {
	k := kernel(t, `func steps(n, size int) byte {
		cur := make([]byte, size)
		for range n {
			next := make([]byte, size)
			next[7] += cur[7] + 1
			cur = next
		}
		return cur[7]
	}`)
	call := struct {
		n, size int
		result  byte
	}{n: 200, size: 1 << 20}
	if err := k.Run(unsafe.Pointer(&call)); err != nil || call.result != 200 {
		t.Errorf("got %d, %v", call.result, err)
	}
}

// BenchmarkCall times each way through the engine on a loop that is next to nothing.
func BenchmarkCall(b *testing.B) {
	for _, way := range []struct {
		name, source string
		eager        bool
	}{
		{"brief", sumSource, false},
		{"metered", "func sum(x []int64) (s int64) { for s < x[3] { s += x[s] }; return s }", false},
		{"scratch", "func sum(x []int64) int64 { t := make([]int64, len(x)); t[x[1]] = 1; return t[x[2]] }", false},
		{"metered scratch", "func sum(x []int64) int64 { t := make([]int64, x[7]); for t[x[1]] < x[2] { t[x[1]] += x[0] }; return t[x[2]] }", false},
		{"fresh", "func sum(x []int64) int64 { t := x; for i := range x[0] { t = append(t[:0:0], t[i]) }; return t[0] }", false},
		{"threads", sumSource, true},
	} {
		b.Run(way.name, func(b *testing.B) {
			k := onCPU(b, frontendtest.Func(b, "package p\n//weft:kernel\n"+way.source), compile.Options{EagerThreads: way.eager})
			call := &sumCall{x: counting(64)}
			for b.Loop() {
				_ = k.Run(unsafe.Pointer(call))
			}
		})
	}
}

func TestShortNestsGetAProgramOfTheirOwn(t *testing.T) {
	source := frontendtest.Func(t, `package p
		//weft:kernel
		func f(a []int32, n int) { for i := range n { for j := range i { a[i*n+j]++ } } }`)
	passes := map[string]int{}
	k := onCPU(t, source, compile.Options{After: func(pass string, _ *ir.Func, _ time.Duration) { passes[pass]++ }})
	for _, step := range []struct{ n, programs int }{{40, 1}, {5, 2}, {40, 2}, {cost.FewTrips, 2}, {cost.FewTrips + 1, 2}} {
		call := struct {
			a []int32
			n int
		}{onHeap(make([]int32, step.n*step.n)), step.n}
		if err := k.Run(unsafe.Pointer(&call)); err != nil {
			t.Fatal(err)
		}
		for at, got := range call.a {
			if below := at%step.n < at/step.n; got > 1 || (got == 1) != below {
				t.Fatalf("n = %d: a[%d] is %d", step.n, at, got)
			}
		}
		if passes["trips"] != step.programs || passes["schedule"] != 1 {
			t.Fatalf("n = %d: %d programs, %d of them scheduled; want %d and 1", step.n, passes["trips"], passes["schedule"], step.programs)
		}
	}
}

func TestSizesThatFitAreNotCopiedAgain(t *testing.T) {
	k := kernel(t, "func f(x []int64, n int) { for i := range n { if x[i] < 0 { break }; x[i]++ } }")
	k.UndoMisfits()
	call := &struct {
		x []int64
		n int
	}{append(counting(1000), -1), 2000} // too long, but it stops in time
	run := func() error { return k.Run(unsafe.Pointer(call)) }
	if n := testing.AllocsPerRun(9, func() { _ = run() }); n != 0 || call.x[0] != 11 {
		t.Errorf("%v allocations, and x[0] is %d", n, call.x[0])
	}
	if call.x = call.x[:1000]; run() == nil || call.x[0] != 11 {
		t.Errorf("a slice that is too short has %d in x[0], or no fault", call.x[0])
	}
}

// Such values are not followed from block to block, but kept in memory.
func TestValuesThatLiveVeryLong(t *testing.T) {
	var makes, reads strings.Builder
	const arrays = 400
	for i := range arrays {
		fmt.Fprintf(&makes, "a%[1]d := make([]int64, x[1]); a%[1]d[x[0]] = x[%[1]d]\n", i)
		fmt.Fprintf(&reads, "s += a%d[x[1]-1]\n", i)
	}
	k, call := kernel(t, "func f(x []int64) (s int64) {\n"+makes.String()+reads.String()+"return }"), &sumCall{x: counting(arrays)}
	if err := k.Run(unsafe.Pointer(call)); err != nil || call.sum != arrays*(arrays+1)/2 {
		t.Errorf("got %d, %v", call.sum, err)
	}
}

func TestSmallResultsOutliveTheCall(t *testing.T) {
	k := kernel(t, "func f(n int) []int64 { t := make([]int64, n); for i := range t { t[i] = int64(n + i) }; return t }")
	var calls [5]struct {
		n      int
		result []int64
	}
	for n := range calls {
		if calls[n].n = n; k.Run(unsafe.Pointer(&calls[n])) != nil {
			t.Fatalf("the call for %d has failed", n)
		}
	}
	runtime.GC()
	for n, call := range calls {
		if want := counting(2 * n)[max(n-1, 0):][:n]; !slices.Equal(call.result, want) {
			t.Errorf("got %v, want %v", call.result, want)
		}
	}
}

// Calls start in whichever program has lately been wanted, which must not matter.
func TestCallsOfAllKindsInTurn(t *testing.T) {
	k := kernel(t, "func f(out, x []int32, n int) { for i := range n { for j := range n { out[i*n+j] = x[i*n+j] + 1 } } }")
	r := rand.New(rand.NewPCG(1, 2))
	out, x := onHeap(make([]int32, 1601)), onHeap(make([]int32, 1601))
	for range 100 {
		call := &struct {
			out, x []int32
			n      int
		}{out[1:], [][]int32{x, out[1:], out[1:1600], x[:3]}[r.IntN(4)], []int{3, 39}[r.IntN(2)]}
		for range 1 + r.IntN(40) {
			want := call.x[2] + 1
			if err := k.Run(unsafe.Pointer(call)); (err != nil) != (len(call.x) == 3) || err == nil && call.out[2] != want {
				t.Fatalf("n = %d and %d elements: got %d and %v, want %d", call.n, len(call.x), call.out[2], err, want)
			}
		}
	}
}
