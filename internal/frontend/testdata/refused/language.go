package p

import (
	"fmt"
	"hash/crc32"
	"math/rand"
	"sync/atomic"
	"unsafe"
)

//weft:kernel
func usesMap(m map[int]int) int {
	return m[1] // ERROR 9 "cannot use a map; index a slice"
}

//weft:kernel
func makesMap() int {
	for range make(map[int]int) { // ERROR 12 "cannot use a map"
	}
	return 0
}

//weft:kernel
func receives(c chan int) int {
	return <-c // ERROR 9 "cannot use a channel"
}

//weft:kernel
func sends(c chan int) {
	c <- 1 // ERROR 2 "cannot use a channel"
}

//weft:kernel
func spawns() {
	go sends(nil) // ERROR 2 "cannot start a goroutine; mark a loop //weft:parallel"
}

//weft:kernel
func defers() {
	defer spawns() // ERROR 2 "cannot use defer"
}

type shape interface{ area() int }

//weft:kernel
func dispatches(s shape) int {
	return s.area() // ERROR 9 "cannot call area through the interface shape; use a concrete type"
}

//weft:kernel
func asserts(x any) int {
	return x.(int) // ERROR 9 "only if it has put the value there itself"
}

func odd(n int) bool { return n != 0 && even(n-1) } // ERROR 41 "cannot use recursion, and this calls even"

//weft:kernel
func even(n int) bool { return n == 0 || odd(n-1) }

//weft:kernel
func recursiveClosure(n int) {
	var f func(int)
	f = func(n int) {
		f(n - 1) // ERROR 3 "calls nest more than 64 deep"
	}
	f(n)
}

//weft:kernel
func prints(n int) {
	fmt.Println(n) // ERROR 2 "cannot call fmt.Println: it does no I/O"
}

//weft:kernel
func formats(n int) string {
	return fmt.Sprint(n) // ERROR 9 "only to make the value of a panic or an error"
}

//weft:kernel
func atomics(n *int64) {
	atomic.AddInt64(n, 1) // ERROR 2 "no access to the Go runtime"
}

//weft:kernel
func storesSlice(rows [][]int) {
	rows[0] = rows[1] // ERROR 2 "cannot store pointers in memory, and type \[\]int holds one"
}

var queue []int

//weft:kernel
func storesGlobalSlice() {
	queue = queue[1:] // ERROR 2 "cannot store pointers in memory"
}

type node struct {
	value int
	next  *node
}

//weft:kernel
func walksList(n *node) (sum int) {
	for ; n != nil; n = n.next { // ERROR 22 "follows a chain of more than 8 pointers"
		sum += n.value
	}
	return sum
}

//weft:kernel
func returnsNode(next *node) *node { // ERROR 6 "a local value of type node needs an address"
	return &node{1, next}
}

//weft:kernel
func callsArgument(f func() int) int {
	return f() // ERROR 9 "not known at compile time"
}

//weft:kernel
func outlivesCapture(n int) int {
	f := func() int { return 1 }
	if k := n - 1; k > 0 {
		j := k * k
		f = func() int { return j }
	}
	return f() // ERROR 9 "not known at compile time; .* the variables that it captures"
}

//weft:kernel
func carriesFunction(n int) (sum int) {
	f, g := func() int { return 1 }, func() int { return 2 }
	for range n {
		sum += f() // ERROR 10 "not known at compile time; .* an iteration"
		f, g = g, f
	}
	return sum
}

//weft:kernel
func reinterprets(x *float32) uint32 {
	return *(*uint32)(unsafe.Pointer(x)) // ERROR 20 "cannot use unsafe.Pointer; use math.Float64bits"
}

//weft:kernel
func reachesLibrary() int {
	return rand.Intn(3) // ERROR 9 "this call reaches math/rand/rand.go:"
}

//weft:kernel
func reachesPrivateState(b []byte) uint32 {
	return crc32.ChecksumIEEE(b) // ERROR 9 "this call reaches hash/crc32/"
}

func inAssembly(int) int

//weft:kernel
func callsAssembly() int {
	return inAssembly(1) // ERROR 9 "p.inAssembly is not written in Go"
}

var lastError error

//weft:kernel
func returnsVariableError() error { // ERROR 6 "this error does not come from the kernel"
	return lastError
}

//weft:kernel
func panicsWithSlice(x []int) {
	panic(fmt.Sprint("bad ", x)) // ERROR 27 "this \[\]int cannot be part of a panic's value"
}

//weft:kernel
func tooManyDetails(n int) error {
	return fmt.Errorf("%d %d %d %d %d", n, n, n, n, n) // ERROR 9 "needs 5 run-time numbers, and the limit is 4"
}

//weft:kernel
func entersLoop(n int) int {
	if n > 5 {
		goto middle
	}
top:
	n += 3
middle:
	if n--; n < 100 {
		goto top // ERROR 3 "goto top enters the middle of a loop"
	}
	return n
}

//weft:kernel
func instanceFails[T int | []int](x, y *T) {
	*x = *y // ERROR 2 "in instanceFails\[\[\]int\]: a kernel cannot store pointers"
}

//weft:kernel
func noInstances[T any](T) {} // ERROR 6 "there are no types to compile noInstances for"

//weft:kernel
func deadCodeIsFree(n int) {
	const debug = false
	if debug {
		fmt.Println(n)
	}
}
