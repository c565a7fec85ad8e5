// Package weft is the run time of Weft, a compiler that turns ordinary Go
// functions into vector, multicore and GPU code.
//
// Mark a function and run go generate:
//
//	//go:generate go tool weft gen
//
//	//weft:kernel
//	func dot(x, y []float32) float32 {
//		var sum float32
//		//weft:parallel
//		for i := range x {
//			sum += x[i] * y[i]
//		}
//		return sum
//	}
//
// That writes weft_gen.go, which declares Dot with the same signature. Callers of
// Dot need not import this package. The first call compiles it for the machine at
// hand; to do that earlier, call weftDot.Compile, which is [Kernel.Compile].
//
// # Devices
//
// The file also declares DotOn, which runs on a [Device] from [Open], takes a
// [Buffer] for each slice and returns an error. Buffers stay on the device
// between calls.
//
// # Gradients
//
// A kernel with //weft:grad also gets DotGrad, DotTangent and DotHessian. A [Tape]
// chains the gradients of several kernels.
//
// # Generated code
//
// A program needs only the names above, and the Compile methods. [Kernel],
// [Generic], [Package], [Launch] and what goes with them are exported for the
// sake of weft_gen.go.
//
// # Environment
//
// WEFT_DEVICE says where kernels run: cpu (the default), go for the original
// function, or a GPU whose driver package the program imports, such as cuda.
//
// The original function also runs if the platform has no back end or refuses
// executable pages, and if the source has changed since weft gen ran, which
// logs one line. WEFT_STRICT=1 turns both into panics. Any other failure is
// always a panic.
package weft
