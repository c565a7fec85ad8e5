package mpi

// This file loads an MPI library. The functions are the same in all of them, but
// handles and constants are not.

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
)

// An abi has the values of one family's mpi.h.
type abi struct {
	name             string
	world, byte      library.Func // MPI_COMM_WORLD and MPI_BYTE
	statusesIgnore   uintptr
	threadSerialized int32
	requestBytes     int
}

func mpich() abi {
	return abi{name: "MPICH", world: 0x44000000, byte: 0x4c00010d, statusesIgnore: 1, threadSerialized: 2, requestBytes: 4}
}

func standard() abi {
	return abi{name: "the MPI 5 ABI", world: 0x101, byte: 0x247, threadSerialized: 2048, requestBytes: 8}
}

// openMPI fails for any other library: its handles are the addresses of its own variables.
func openMPI(file string) (abi, error) {
	a := abi{name: "Open MPI", threadSerialized: 2, requestBytes: 8}
	err := library.Load(file, map[string]*library.Func{"ompi_mpi_comm_world": &a.world, "ompi_mpi_byte": &a.byte})
	return a, err
}

// standardVersion returns a library's major version of the standard ABI, or -1 if it has an ABI of its own.
func standardVersion(file string) int32 {
	var ask library.Func
	major, minor := int32(-1), int32(-1)
	if library.Load(file, map[string]*library.Func{"MPI_Abi_get_version": &ask}) == nil {
		ask.Call(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	}
	return major
}

func abiOf(file string) (abi, error) {
	switch version := standardVersion(file); {
	case version == 1:
		return standard(), nil
	case version > 0 || strings.HasPrefix(filepath.Base(file), "libmpi_abi."): // drafts have that name, and other constants
		return abi{}, fmt.Errorf("%s does not have version 1 of the MPI 5 ABI", file)
	}
	if a, err := openMPI(file); err == nil {
		return a, nil
	}
	return mpich(), nil
}

type api struct {
	abi
	file string

	initialized, init, finalize, abort, errorString, commRank, commSize library.Func
	isend, irecv, testall, waitall, allgather                           library.Func
}

// load opens the first of some libraries that is installed.
func load(files []string) (*api, error) {
	var errs []error
	for _, file := range files {
		err := library.Share(file)
		if err == nil {
			return bind(file)
		}
		errs = append(errs, err)
	}
	return nil, fmt.Errorf("no MPI library could be loaded; add its directory to LD_LIBRARY_PATH, or name it in WEFT_MPI:\n%w", errors.Join(errs...))
}

func bind(file string) (*api, error) {
	a := &api{file: file}
	err := library.Load(file, map[string]*library.Func{
		"MPI_Initialized": &a.initialized, "MPI_Init_thread": &a.init, "MPI_Finalize": &a.finalize,
		"MPI_Abort": &a.abort, "MPI_Error_string": &a.errorString, "MPI_Comm_rank": &a.commRank, "MPI_Comm_size": &a.commSize,
		"MPI_Isend": &a.isend, "MPI_Irecv": &a.irecv, "MPI_Testall": &a.testall, "MPI_Waitall": &a.waitall,
		"MPI_Allgather": &a.allgather,
	})
	if err != nil {
		return nil, fmt.Errorf("%s is not an MPI library: %w", file, errors.Unwrap(err))
	}
	a.abi, err = abiOf(file)
	return a, err
}
