//go:build !go1.27

package closure

const (
	isSupported                  = true
	intRegisters, floatRegisters = 16, 16
	stackGap                     = 24 // the assembler's padding, and the caller's saved R30
)

var entry uintptr // the address of the assembly, which sets it
