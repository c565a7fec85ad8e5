package mpi_test

// This file starts jobs on this machine, whose ranks talk through shared memory.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft-go/weft"
)

// An installation is a launcher with its options, and variables for the job.
type installation struct {
	name, command string
	env           []string
}

const hydraOptions = " -launcher fork -hosts 127.0.0.1 -iface lo"

var (
	openMPI = installation{name: "OpenMPI", command: "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none" +
		" --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"}
	mpich = installation{"MPICH", "mpirun.mpich" + hydraOptions, []string{"UCX_TLS=self,sm"}}
)

// standardABI returns MPICH 5's, if WEFT_TEST_MPICH5 says where that is installed.
func standardABI() []installation {
	prefix := os.Getenv("WEFT_TEST_MPICH5")
	if prefix == "" {
		return nil
	}
	return []installation{{"ABI", filepath.Join(prefix, "bin", "mpiexec.hydra") + hydraOptions,
		append([]string{"WEFT_MPI=" + filepath.Join(prefix, "lib", "libmpi_abi.so.1")}, mpich.env...)}}
}

// run returns what a job prints. It skips a test if the launcher is not installed, unless in CI.
func (i installation) run(t *testing.T, ranks int, env []string, program ...string) (string, error) {
	t.Helper()
	words := strings.Fields(i.command)
	if _, err := exec.LookPath(words[0]); err != nil && (os.Getenv("CI") == "" || runtime.GOOS != "linux") {
		t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	job := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{"-n", fmt.Sprint(ranks)}, program)...)
	job.Env = slices.Concat(os.Environ(), i.env, env, []string{"WEFT_STRICT=1"})
	job.Cancel = func() error { return job.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	job.WaitDelay = 10 * time.Second
	output, err := job.CombinedOutput()
	if ctx.Err() != nil {
		t.Fatalf("the job hangs:\n%s", output)
	}
	return string(output), err
}

// expect runs one of the programs, which must print want.
func (i installation) expect(t *testing.T, ranks int, program string, succeeds bool, want string, env ...string) {
	t.Helper()
	output, err := i.run(t, ranks, append(env, "WEFT_TEST_PROGRAM="+program), must(os.Executable()))
	if (err == nil) != succeeds || !strings.Contains(output, want) {
		t.Errorf("%s on %d ranks: want %q, got error %v and\n%s", program, ranks, want, err, output)
	}
}

func each(t *testing.T, test func(*testing.T, installation), installations ...installation) {
	for _, i := range installations {
		t.Run(i.name, func(t *testing.T) { test(t, i) })
	}
}

func TestKernels(t *testing.T) {
	each(t, func(t *testing.T, i installation) { i.expect(t, 3, "kernels", true, "passed on 3 ranks") }, append(standardABI(), openMPI, mpich)...)
	openMPI.expect(t, 7, "kernels", true, "passed on 7 ranks")
}

// needDevice skips a test if a device is not installed. In CI, all but CUDA must be.
func needDevice(t *testing.T, name string) {
	if _, err := weft.Open(name); err != nil && (name == "cuda" || os.Getenv("CI") == "") {
		t.Skip(err)
	}
}

func TestCUDAWithinRanks(t *testing.T) {
	needDevice(t, "cuda")
	openMPI.expect(t, 3, "kernels", true, "passed on 3 ranks", "WEFT_DEVICE=cuda")
}

func TestHeat(t *testing.T) {
	heat := []string{filepath.Join(t.TempDir(), "heatmpi"), "-n", "19", "-steps", "6"}
	if output, err := exec.Command("go", "build", "-o", heat[0], "../../examples/heatmpi").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	_, want, found := strings.Cut(string(must(exec.Command(heat[0], heat[1:]...).Output())), "total heat")
	compare := func(t *testing.T, i installation, ranks int, env ...string) {
		if output, err := i.run(t, ranks, env, heat...); err != nil || !found || !strings.HasSuffix(output, want) {
			t.Errorf("%d ranks: want %s, got error %v and\n%s", ranks, want, err, output)
		}
	}
	each(t, func(t *testing.T, i installation) {
		for _, ranks := range []int{1, 2, 3, 7} {
			compare(t, i, ranks)
		}
	}, openMPI, mpich)
	for _, device := range []string{"go", "opencl"} {
		t.Run(device, func(t *testing.T) {
			needDevice(t, device)
			compare(t, openMPI, 2, "WEFT_DEVICE="+device)
		})
	}
}

func TestFailuresEndTheJob(t *testing.T) {
	each(t, func(t *testing.T, i installation) {
		i.expect(t, 2, "panic", false, "rank 1 of 2: panic: runtime error: invalid memory address")
		i.expect(t, 2, "fault", false, "rank 1 of 2: an earlier call failed: runtime error: index out of range [9] with length 3 at kernels_test.go:")
		i.expect(t, 2, "busy", false, "rank 1 of 2: it gives up")
	}, openMPI, mpich)
	mpich.expect(t, 1, "returned", false, "rank 0 of 1: libmpich.so.12 has failed: Invalid rank")
	mpich.expect(t, 2, "quit", false, "all ranks must make the same calls")
	mpich.expect(t, 2, "differ", false, "is at kernel blur, but rank")
}

func TestMPIStartsAndEndsOnce(t *testing.T) {
	mpich.expect(t, 1, "second", false, "other code in this process has started MPI", "WEFT_MPI=libmpich.so.12")
	mpich.expect(t, 2, "kernels", true, "the job has ended")
}

func TestWorkAfterRunIsNotCutShort(t *testing.T) {
	installations := append(standardABI(), openMPI, mpich)
	for _, i := range standardABI() { // as a profiler would have it
		i.name, i.command = "preloaded", i.command+" -genv LD_PRELOAD "+filepath.Join(os.Getenv("WEFT_TEST_MPICH5"), "lib", "libmpi_abi.so.1")
		installations = append(installations, i)
	}
	each(t, func(t *testing.T, i installation) {
		i.expect(t, 3, "outlive", true, "rank 0 has outlived the others")
	}, installations...)
}

func TestPagesAreNotLeftPinned(t *testing.T) {
	openMPI.expect(t, 1, "pinned", true, "pinned: false", "OMPI_MCA_mpi_leave_pinned=1")
}

func TestLibraryUnderAnotherName(t *testing.T) {
	renamed := func(file, name string) string {
		link := filepath.Join(t.TempDir(), name)
		check(os.Symlink(filepath.Join(os.Getenv("WEFT_TEST_MPICH5"), "lib", file), link))
		return "WEFT_MPI=" + link
	}
	each(t, func(t *testing.T, i installation) {
		libraries := "LD_LIBRARY_PATH=" + filepath.Join(os.Getenv("WEFT_TEST_MPICH5"), "lib")
		i.expect(t, 2, "kernels", true, "passed on 2 ranks", libraries, renamed("libmpi_abi.so.1", "libsite.so"))
		i.expect(t, 1, "kernels", false, "does not have version 1", libraries, renamed("libmpi.so.12", "libmpi_abi.so.0"))
	}, standardABI()...)
}

func TestWrongLibrary(t *testing.T) {
	openMPI.expect(t, 2, "kernels", false, "Open MPI's mpirun, which does not match libmpich.so.12", "WEFT_MPI=libmpich.so.12")
	mpich.expect(t, 2, "kernels", false, "does not match libmpi.so.40: it takes rank 1 for rank 0 of 1",
		"WEFT_MPI=libmpi.so.40", "OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self")
	mpich.expect(t, 1, "kernels", false, "no MPI library could be loaded", "WEFT_MPI=libmissing.so")
	mpich.expect(t, 1, "kernels", false, "libc.so.6 is not an MPI library", "WEFT_MPI=libc.so.6")
}

func TestMessageOver2GiB(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs over 2 GiB of memory")
	}
	openMPI.expect(t, 2, "huge", true, "sent 2 GiB")
}
