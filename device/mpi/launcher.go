package mpi

// This file tells from the environment what has started the process, and so which
// library can serve. With another, each rank would take itself for the whole job.

import (
	"fmt"
	"strconv"
)

type launcher struct {
	name       string
	rank, size int      // the size is 0 if the launcher does not tell
	libraries  []string // in the order to try
	foreign    string   // the name of an ABI that surely cannot serve
}

func findLauncher(getenv func(string) string) (l launcher, found bool) {
	const openMPIFile, standardFile = "libmpi.so.40", "libmpi_abi.so.1"
	mpichFiles := []string{"libmpich.so.12", "libmpi.so.12"}
	for _, known := range []struct {
		rank, size string
		launcher
	}{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", launcher{name: "Open MPI's mpirun", libraries: []string{openMPIFile, standardFile}, foreign: mpich().name}},
		{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", launcher{name: "a PMIx launcher", libraries: append([]string{openMPIFile, standardFile}, mpichFiles...)}},
		{"PMI_RANK", "PMI_SIZE", launcher{name: "a PMI launcher, such as MPICH's mpirun", libraries: append(mpichFiles, standardFile, openMPIFile)}},
		{"PMI_ID", "PMI_SIZE", launcher{name: "MPICH's mpirun", libraries: append(mpichFiles, standardFile)}}, // with -pmi-port
		{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", launcher{name: "srun", libraries: append(mpichFiles, standardFile, openMPIFile)}},
	} {
		var err error
		l = known.launcher
		l.rank, err = strconv.Atoi(getenv(known.rank))
		l.size, _ = strconv.Atoi(getenv(known.size)) // 0 if it is not set
		// Batch scripts and shells on a compute node have a SLURM_PROCID too.
		if err == nil && (known.rank != "SLURM_PROCID" || l.size > 1) {
			return l, true
		}
	}
	return launcher{}, false
}

// check compares what a library says with what the launcher has said.
func (l launcher) check(file string, rank, size int) error {
	if rank != l.rank || l.size != 0 && size != l.size {
		return l.mismatch(file, fmt.Sprintf("it takes rank %d for rank %d of %d", l.rank, rank, size))
	}
	return nil
}

func (l launcher) mismatch(file, how string) error {
	return fmt.Errorf("the job was started by %s, which does not match %s: %s; use that library's launcher, or name the launcher's library in WEFT_MPI", l.name, file, how)
}
