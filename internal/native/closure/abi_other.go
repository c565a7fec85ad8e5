//go:build go1.27 || !(amd64 || arm64)

package closure

const (
	isSupported                            = false
	intRegisters, floatRegisters, stackGap = 0, 0, 0

	entry = 0
)
