// Package machine describes the processor that a kernel is compiled for, in
// the terms that cost models need.
package machine

// A Machine is a CPU or a GPU.
type Machine struct {
	Name string // as weft emit -target spells it
	GPU  bool

	VectorBytes              int // in one vector register
	VectorRegisters          int
	BlockBytes               int     // of a register, within which lanes move cheaply
	FastGather               bool    // gathering beats loading lane by lane
	WideningLoads            bool    // one instruction loads lanes and extends them
	SerialStoreMisses        bool    // stores that miss the cache wait for one another
	StreamingStores          bool    // a store can bypass the cache
	RootCycles, DivideCycles float64 // for which a register of float32 holds the divider; 0 if that is no bottleneck
	L1, L2, L3               int     // bytes of data cache: the first two per core, the last shared
	Threads                  int     // that run at once

	// On a GPU, L1 is the shared memory of a group.
	Warp         int  // threads that exchange values without memory and never starve one another; 0 if none do
	GroupThreads int  // the most in one group
	Matrices     bool // it has ir.MatrixFMA on floats
	ByteMatrices bool // ... on bytes
}

// The CPUs that Weft emits code for, with the caches of a modest model.
var (
	AVX2 = Machine{
		Name: "amd64", VectorBytes: 32, VectorRegisters: 16, BlockBytes: 16, WideningLoads: true, StreamingStores: true,
		L1: 32 << 10, L2: 512 << 10, L3: 16 << 20, Threads: 4,
	}
	AVX512 = Machine{
		Name: "avx512", VectorBytes: 64, VectorRegisters: 32, BlockBytes: 64, WideningLoads: true, StreamingStores: true,
		L1: 32 << 10, L2: 1 << 20, L3: 16 << 20, Threads: 4,
	}
	NEON = Machine{
		Name: "arm64", VectorBytes: 16, VectorRegisters: 32, BlockBytes: 16,
		L1: 64 << 10, L2: 1 << 20, L3: 16 << 20, Threads: 4,
	}
)
