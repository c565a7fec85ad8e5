//go:build !go1.27

package closure

const (
	isSupported                  = true
	intRegisters, floatRegisters = 9, 15
	stackGap                     = 16 // the saved BP and the return address
)

var entry uintptr // the address of the assembly, which sets it
