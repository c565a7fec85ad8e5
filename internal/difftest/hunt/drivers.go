package main

import (
	_ "github.com/weft-go/weft/device/cuda"   // for -configs cuda
	_ "github.com/weft-go/weft/device/opencl" // for -configs opencl
	_ "github.com/weft-go/weft/device/opengl" // for -configs opengl
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/host/simulator"
)

// The simulated devices interpret what the two GPU dialects would print.
func init() {
	host.Register("cudasim", func() (host.Driver, error) { return simulator.New(ptx.Dialect(ptx.Ampere, 512)), nil })
	host.Register("openclsim", func() (host.Driver, error) { return simulator.New(clike.OpenCL(512, 256)), nil })
}
