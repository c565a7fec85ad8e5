package mpi

import (
	"os"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
)

func call(file, name string, args ...uintptr) uintptr {
	var f library.Func
	if err := library.Load(file, map[string]*library.Func{name: &f}); err != nil {
		panic(err)
	}
	return f.Call(args...)
}

// StartElsewhere starts the library in WEFT_MPI, as other code in the process might.
func StartElsewhere() error {
	err := library.Share(os.Getenv("WEFT_MPI"))
	call(os.Getenv("WEFT_MPI"), "MPI_Init", 0, 0)
	return err
}

// SendToNobody makes a call fail, under MPICH with a handler that returns.
func (w *World) SendToNobody() {
	const errorsReturn = 0x54000001
	n := w.network.(*network)
	call(n.file, "MPI_Comm_set_errhandler", uintptr(n.world), errorsReturn)
	n.Send(n.Size(), []byte{1})
}

// IsInMPI reports whether a goroutine is.
func (w *World) IsInMPI() bool {
	turn := &w.network.(*network).turn
	if turn.TryLock() {
		turn.Unlock()
		return false
	}
	return true
}

// LeavesPinned returns the setting that Open MPI has taken.
func (w *World) LeavesPinned() bool {
	var setting library.Func
	err := library.Load(w.network.(*network).file, map[string]*library.Func{"opal_leave_pinned": &setting})
	return err != nil || **(**int32)(unsafe.Pointer(&setting)) != 0
}
