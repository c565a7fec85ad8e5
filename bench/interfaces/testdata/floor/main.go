// This library shows what it costs to enter Go from C.
package main

import "C"

import "unsafe"

//export weft_empty
func weft_empty(unsafe.Pointer, C.int, unsafe.Pointer, C.size_t) C.int { return 0 }

func main() {}
