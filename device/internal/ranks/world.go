// Package ranks runs kernels on processes that share no memory. Every rank runs
// the same program, and works out for itself what it must send and receive.
//
// A [World] is a device: it hands out distributed arrays, and compiles kernels
// with package distribute. Within a rank, their nests run on an ordinary back end.
package ranks

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/ir"
)

// A Network joins the ranks. It ends the job if it fails. Its calls come one at a time.
type Network interface {
	Rank() int
	Size() int
	// Send and Receive start a transfer, which owns data until Wait returns.
	// Those between two ranks are matched in order.
	Send(to int, data []byte)
	Receive(from int, data []byte)
	// Progress lets transfers advance, without waiting for them.
	Progress()
	Wait()
	// AllGather fills all with every rank's bytes, which are equally many.
	AllGather(mine, all []byte)
}

// Alone is the network of a single rank, which never sends or receives.
type Alone struct{ Network }

// Rank returns 0.
func (Alone) Rank() int { return 0 }

// Size returns 1.
func (Alone) Size() int { return 1 }

// Wait has nothing to wait for.
func (Alone) Wait() {}

// AllGather copies.
func (Alone) AllGather(mine, all []byte) { copy(all, mine) }

// Local is what a rank computes with.
type Local struct {
	CPU     engine.Backend
	GPU     *host.Device // if set, it holds the rank's parts and runs the nests
	Threads int
}

// A World is one rank's view of a job. It is a host.Space, and safe for
// concurrent use; but all ranks must make the calls that communicate in one order.
type World struct {
	net        Network
	rank, size int
	local      Local
	threads    int64 // the fewest that any rank has

	turn     sync.Mutex
	arrays   []*array // by address
	made     uint64   // arrays so far
	clock    uint64   // ticks at each call, write and exchange, alike on all ranks
	sent     int64
	growth   int64 // bytes in the arrays that were made since the collector was last run
	failure  error
	programs map[*ir.Func]*program
}

// NewWorld is called by all ranks together.
func NewWorld(net Network, local Local) *World {
	w := &World{net: net, rank: net.Rank(), size: net.Size(), local: local, programs: map[*ir.Func]*program{}}
	w.threads = int64(slices.Min(w.allGather([]uint64{uint64(max(local.Threads, 1))})))
	return w
}

// String describes the rank, for people to read.
func (w *World) String() string {
	within := host.DescribeCPU()
	if w.local.GPU != nil {
		within = w.local.GPU.String()
	}
	return fmt.Sprintf("rank %d of %d: %s", w.rank, w.size, within)
}

// Sent returns how many bytes of arrays and accumulators this rank has sent to single others.
func (w *World) Sent() int64 {
	w.turn.Lock()
	defer w.turn.Unlock()
	return w.sent
}

// Wait returns when all ranks have finished their calls so far.
func (w *World) Wait() error { return w.together(func() error { return w.meet("Wait") }) }

// Finish returns when all ranks are at the end of the program. If it fails, the
// others may be waiting for this one, and the job must be ended. No later call uses the network.
func (w *World) Finish() error {
	return w.together(func() error {
		w.failure = errors.New("the job has ended: use a world only within the function given to Run")
		return w.meet("the end of the program")
	})
}

func (w *World) meet(where string) error {
	if w.local.GPU != nil {
		if err := w.local.GPU.Wait(); err != nil {
			return err
		}
	}
	return w.agree(where)
}

// together runs a step that all ranks take. Once one has failed here, the others
// are at a place that this rank will never reach, so no further step is tried.
func (w *World) together(step func() error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.failure != nil {
		return w.failure
	}
	err := step()
	if err != nil && w.size > 1 {
		w.failure = errors.New("an earlier call failed: " + err.Error()) // as text, since it is not the later call's fault
	}
	return err
}

// agree fails on every rank unless all are at the same step, with the same arguments.
func (w *World) agree(step string, args ...uint64) error {
	mine := digest(step, args...)
	if other := slices.IndexFunc(w.allGather([]uint64{mine}), func(theirs uint64) bool { return theirs != mine }); other >= 0 {
		return fmt.Errorf("rank %d is at %s, but rank %d is elsewhere or has other arguments: all ranks must make the same calls", w.rank, step, other)
	}
	return nil
}

func digest(text string, words ...uint64) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(appendWords([]byte(text), words...)) // a hash never fails
	return h.Sum64()
}

func appendWords(to []byte, words ...uint64) []byte {
	for _, word := range words {
		to = binary.LittleEndian.AppendUint64(to, word)
	}
	return to
}

func (w *World) allGather(mine []uint64) []uint64 {
	all := make([]uint64, len(mine)*w.size)
	if len(all) > 0 {
		w.net.AllGather(bytesOf(mine), bytesOf(all))
	}
	return all
}

// broadcast returns one rank's words. The others give as many.
func (w *World) broadcast(from int, words []uint64) []uint64 {
	return w.allGather(words)[from*len(words):][:len(words)]
}

func (w *World) send(to int, data []byte) {
	w.sent += int64(len(data))
	w.net.Send(to, data)
}

func (w *World) tick() uint64 {
	w.clock++
	return w.clock
}

func bytesOf(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}
