package ir

// This file is how compiled code calls back into Go: see [Request].

import "slices"

// RequestArgs are the arguments of a Request after the first.
type RequestArgs [4]uint64

// A Server carries out Requests. Its m is the memory of the GPU that the
// kernel runs on, or nil on a CPU.
type Server interface {
	Serve(m Memory, request int64, args RequestArgs) (result uint64, err error)
}

// Memory is a GPU's, for arrays that outlive calls.
type Memory interface {
	Alloc(bytes uint64) (address uint64, err error)
	Free(address uint64) error
	Clear(address uint64, bytes int) error
	Upload(address uint64, from []byte) error
	Download(to []byte, address uint64) error
}

// Serve carries out a Request, given its Imm and its arguments.
func Serve(m Memory, request int64, args []uint64) (result uint64, err error) {
	return ServerAt(args[0]).Serve(m, request, RequestArgs{args[1], args[2], args[3], args[4]}) // a wider copy would wait for the stores to args
}

// ServerAt returns the Server that the first argument of a Request names.
func ServerAt(address uint64) Server { return *(*Server)(Pointer(address)) }

func requestSig(op *Op) bool {
	if op.Name != "" {
		return op.Regions == nil && len(op.Args) > 0 && op.Args[0].Type == Ptr
	}
	return open(1)(op) && typed(op.Args, slices.Repeat(types{I64}, 1+len(RequestArgs{}))...)
}
