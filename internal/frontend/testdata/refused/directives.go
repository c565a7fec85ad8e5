package p

//weft:kernal // ERROR 1 "unknown directive //weft:kernal"
func misspelt() {}

//weft:kernel // ERROR 1 "must be in the comment just before a function"
var notAFunction int

//weft:kernel // ERROR 1 "would also be called Exported"
func Exported() {}

//weft:kernel two words // ERROR 15 "cannot name a function"
func badName() {}

//weft:kernel
//weft:kernel Again // ERROR 1 "already has a //weft:kernel"
func twice() {}

//weft:schedule cpu out.unroll(i) // ERROR 1 "applies only to a kernel"
func unmarked() {}

//weft:kernel
func misplaced(x []int) {
	//weft:parallel // ERROR 2 "just before a for statement"
	x[0] = 1
	for range x { //weft:parallel // ERROR 16 "on a line of its own"
		for range x {
		}
	}
	//weft:parallel 8 // ERROR 18 "takes no arguments"
	for range x {
	}
}

//weft:kernel
func uncounted(n int) {
	//weft:parallel
	for i := 1; i < n; i *= 2 { // ERROR 2 "needs a count that is known when it starts, but its condition"
	}
}

//weft:kernel
func boundChanges(x []int) {
	//weft:parallel
	for i := 0; i < x[0]; i++ { // ERROR 2 "copy the bound to a variable"
		x[i] = 0
	}
}

//weft:kernel
func wrongWay(x []int) {
	//weft:parallel
	for i := uint(len(x)) - 1; i < uint(len(x)); i-- { // ERROR 2 "its variable wraps around"
		x[i] = 0
	}
}

//weft:kernel
func overRunes(s string) {
	//weft:parallel
	for range s { // ERROR 2 "range over an integer, a slice or an array"
	}
}

//weft:associative
func lopsided(a int, b int8) int { return a + int(b) }

//weft:kernel
func callsLopsided() int {
	return lopsided(1, 2) // ERROR 9 "must take two values of one type"
}
