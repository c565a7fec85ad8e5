package mpi

// This file starts MPI and ends it.

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
)

// join starts MPI, with the given library if there is one.
func join(l launcher, file string) (*network, error) {
	if file != "" {
		l.libraries = []string{file}
	}
	if err := forbidPinCaches(); err != nil {
		return nil, err
	}
	n := &network{}
	return n, library.KeepingSignals(func() (err error) {
		if n.api, err = load(l.libraries); err != nil {
			return fmt.Errorf("the job was started by %s, but %w", l.name, err)
		}
		if n.name == l.foreign {
			return l.mismatch(n.file, "that has the ABI of "+n.name)
		}
		return n.begin(l)
	})
}

// forbidPinCaches stops the layers under MPI from keeping pages pinned for a network
// card between messages. They learn that pages have gone by hooks in the C library,
// which Go bypasses, and so would send from and receive into the old ones.
func forbidPinCaches() (err error) {
	for _, setting := range [][2]string{{"OMPI_MCA_mpi_leave_pinned", "0"}, {"UCX_MEM_EVENTS", "no"}, {"FI_MR_CACHE_MAX_COUNT", "0"}} {
		err = errors.Join(err, os.Setenv(setting[0], setting[1]))
	}
	return err
}

func (n *network) begin(l launcher) error {
	var begun, granted int32
	if n.initialized.Call(uintptr(unsafe.Pointer(&begun))); begun != 0 {
		return errors.New("other code in this process has started MPI, which cannot start twice")
	}
	if code := int32(n.init.Call(0, 0, uintptr(n.threadSerialized), uintptr(unsafe.Pointer(&granted)))); code != 0 {
		return fmt.Errorf("%s does not start: MPI error %d", n.file, code)
	}
	n.check(n.commRank.Call(uintptr(n.world), uintptr(unsafe.Pointer(&n.rank))))
	n.check(n.commSize.Call(uintptr(n.world), uintptr(unsafe.Pointer(&n.size))))
	err := l.check(n.file, n.Rank(), n.Size())
	if granted < n.threadSerialized {
		err = fmt.Errorf("%s does not grant MPI_THREAD_SERIALIZED, which goroutines need", n.file)
	}
	switch {
	case err != nil && n.size > 1: // the others may be waiting for this rank
		n.abort(err)
	case err != nil:
		return errors.Join(err, n.leave())
	}
	return err
}

// leave ends MPI. Newer MPICH takes leave of its launcher only in an exit handler;
// without that, the first rank to exit counts as crashed, and the others are killed.
func (n *network) leave() error {
	return library.KeepingSignals(func() error {
		n.finalize.Call()
		return library.RunExitHandlers(n.file)
	})
}

// check ends the job unless a call has succeeded. MPI's error handler mostly
// does that first, but a launcher can choose one that returns.
func (n *network) check(code uintptr) {
	if int32(code) == 0 {
		return
	}
	const maxErrorString = 1024 // more than any of the ABIs has
	text, length := make([]byte, maxErrorString), int32(0)
	n.errorString.Call(code, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&length)))
	n.exit(fmt.Errorf("%s has failed: %s", n.file, text[:length]), true)
}

// abort ends the job. While another goroutine is in MPI no call may be made, and
// the launcher must see to the other ranks.
func (n *network) abort(cause error) { n.exit(cause, n.turn.TryLock()) }

func (n *network) exit(cause error, mayCall bool) {
	fmt.Fprintf(os.Stderr, "rank %d of %d: %v\n", n.rank, n.size, cause)
	time.Sleep(100 * time.Millisecond) // launchers drop output that they have not read
	if mayCall {
		n.api.abort.Call(uintptr(n.world), 1)
	}
	os.Exit(1)
}
