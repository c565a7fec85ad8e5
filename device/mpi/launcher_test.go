package mpi

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindLauncher(t *testing.T) {
	for env, want := range map[string]string{
		"":                              "none",
		"SLURM_PROCID=0 SLURM_NTASKS=4": "none", // a batch script
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 PMIX_RANK=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1": "1 of 3, libmpi.so.40",
		"PMI_RANK=2 PMI_SIZE=8 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2":                                     "2 of 8, libmpich.so.12",
		"PMIX_RANK=3 SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4":                                               "3 of 4, libmpi.so.40",
		"SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4":                                                           "3 of 4, libmpich.so.12",
		"PMI_PORT=127.0.0.1:1 PMI_ID=1":                                                                   "1 of 0, libmpich.so.12",
		"PMIX_RANK=3":                                                                                     "3 of 0, libmpi.so.40",
	} {
		l, found := findLauncher(func(name string) string {
			_, rest, _ := strings.Cut(" "+env, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		got := "none"
		if found {
			got = fmt.Sprintf("%d of %d, %s", l.rank, l.size, l.libraries[0])
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", env, got, want)
		}
	}
}
