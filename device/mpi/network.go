package mpi

// This file carries bytes between ranks. All messages have one tag, so MPI
// matches those between two ranks in the order in which they start.

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
)

// A network is a ranks.Network.
type network struct {
	*api
	rank, size int32

	turn     sync.Mutex // held during each transfer's calls, for abort to see
	requests []byte     // of the transfers under way
	data     [][]byte   // which is kept alive until they end
	spare    uint64     // where MPI writes a request or a flag
}

func (n *network) Rank() int { return int(n.rank) }
func (n *network) Size() int { return int(n.size) }

func (n *network) Send(to int, data []byte)      { n.start(n.isend, to, data) }
func (n *network) Receive(from int, data []byte) { n.start(n.irecv, from, data) }

// maxMessage is what one call of MPI's moves, whose counts are 32-bit.
const maxMessage = 1 << 30

func (n *network) start(transfer library.Func, peer int, data []byte) {
	const tag = 0
	n.turn.Lock()
	defer n.turn.Unlock()
	n.data = append(n.data, data)
	for piece := range slices.Chunk(data, maxMessage) {
		n.check(transfer.Call(uintptr(unsafe.Pointer(&piece[0])), uintptr(len(piece)), uintptr(n.byte),
			uintptr(peer), tag, uintptr(n.world), uintptr(unsafe.Pointer(&n.spare))))
		n.requests = append(n.requests, unsafe.Slice((*byte)(unsafe.Pointer(&n.spare)), n.requestBytes)...)
	}
}

func (n *network) pending() uintptr { return uintptr(len(n.requests) / n.requestBytes) }

func (n *network) Progress() {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.pending() > 0 {
		n.check(n.testall.Call(n.pending(), uintptr(unsafe.Pointer(&n.requests[0])), uintptr(unsafe.Pointer(&n.spare)), n.statusesIgnore))
	}
}

func (n *network) Wait() {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.pending() > 0 {
		n.check(n.waitall.Call(n.pending(), uintptr(unsafe.Pointer(&n.requests[0])), n.statusesIgnore))
	}
	clear(n.data)
	n.requests, n.data = n.requests[:0], n.data[:0]
}

func (n *network) AllGather(mine, all []byte) {
	n.turn.Lock()
	defer n.turn.Unlock()
	count := uintptr(len(mine))
	n.check(n.allgather.Call(uintptr(unsafe.Pointer(&mine[0])), count, uintptr(n.byte), uintptr(unsafe.Pointer(&all[0])), count, uintptr(n.byte), uintptr(n.world)))
}
