package gpu_test

import (
	"embed"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/gpu/clike"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/host/simulator"
)

//go:embed testdata
var testdata embed.FS

// A small device, so that small inputs take the paths that are meant for large ones.
const threads = 512

// simulators returns a device with warps, its driver, and a device without.
func simulators() (warps *simulator.Driver, configs []difftest.Config) {
	warps = simulator.New(ptx.Dialect(ptx.Hopper, threads))
	plain := simulator.New(clike.OpenCL(threads, 256))
	return warps, append(difftest.Pair("warps", host.NewDevice("simulator", warps).Compile),
		difftest.Config{Name: "no warps", Backend: host.NewDevice("simulator", plain).Compile, Options: compile.Options{Verify: true}})
}

// realDevices returns those that WEFT_TEST_DEVICES names, with spaces between.
// Their compilers are too slow for every run.
func realDevices(t *testing.T) []difftest.Config {
	configs, err := difftest.Named(strings.Fields(os.Getenv("WEFT_TEST_DEVICES"))...)
	if err != nil {
		t.Fatal(err)
	}
	return configs
}

// TestKernels runs the kernels in testdata on small inputs of all kinds, and once
// more for each //test:also comment, which adds to its //test:inputs. A
// //test:shape comment lists what some task must contain, on a device with warps.
func TestKernels(t *testing.T) {
	files, err := testdata.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		source, err := testdata.ReadFile("testdata/" + file.Name())
		if err != nil {
			t.Fatal(err)
		}
		notes := notesOf(t, source)
		for i, k := range difftest.FromSource(t, string(source)) {
			t.Run(k.IR.Name, func(t *testing.T) {
				t.Parallel()
				testKernel(t, k, notes[i])
			})
		}
	}
}

func testKernel(t *testing.T, k *difftest.Kernel, notes map[string][]string) {
	warps, configs := simulators()
	calls := slices.Collect(k.Spec.Calls(k.Signature, inputs.Limits{Calls: 8, Volume: 70}))
	if err := difftest.Check(k, append(configs, realDevices(t)...), slices.Values(calls)); err != nil {
		t.Fatal(err)
	}
	calls = nil
	for _, also := range notes["also"] {
		spec, err := inputs.Parse(strings.Join(append(notes["inputs"], also), ";"))
		if err != nil {
			t.Fatal(err)
		}
		calls = slices.AppendSeq(calls, spec.Calls(k.Signature, inputs.Limits{Calls: 1, Volume: 1}))
	}
	configs = slices.DeleteFunc(configs, func(c difftest.Config) bool { return c.Options.Unoptimized })
	if err := difftest.Check(k, append(configs, realDevices(t)...), slices.Values(calls)); err != nil {
		t.Fatal(err)
	}
	checkShape(t, warps, strings.Fields(strings.Join(notes["shape"], " ")))
	assemble(t, warps)
}

func TestMovedBytesStayInTheirWords(t *testing.T) {
	k := difftest.FromSource(t, "\n//weft:kernel\nfunc f(x []uint8, y []int8) { for i, v := range x { y[i] = int8(v) } }")[0]
	program, err := compile.Run(k.IR, compile.Options{Machine: ptx.Typical().Machine})
	if err != nil {
		t.Fatal(err)
	}
	texts, err := compile.DeviceText(program, ptx.Typical())
	if all := strings.Join(texts, ""); err != nil || !strings.Contains(all, "st.global.v4") || strings.Contains(all, "shl") {
		t.Errorf("got %v\n%s", err, all)
	}
}

// notesOf lists, for each kernel, the texts of its //test:NAME comments by name.
func notesOf(t *testing.T, source []byte) (all []map[string][]string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Text == "//weft:kernel" {
				all = append(all, map[string][]string{})
			} else if note, ok := strings.CutPrefix(comment.Text, "//test:"); ok {
				name, text, _ := strings.Cut(note, " ")
				all[len(all)-1][name] = append(all[len(all)-1][name], text)
			}
		}
	}
	return all
}

func checkShape(t *testing.T, d *simulator.Driver, words []string) {
	var listing strings.Builder
	for _, task := range d.Loaded {
		listing.WriteString(task.IR.Listing())
	}
	for _, word := range words {
		if !strings.Contains(listing.String(), word) {
			t.Errorf("no task has %q", word)
		}
	}
}

// assemble checks the PTX of a device's tasks, if NVIDIA's assembler is installed.
func assemble(t *testing.T, d *simulator.Driver) {
	ptxas, err := exec.LookPath("ptxas")
	if err != nil {
		return
	}
	dir, seen := t.TempDir(), map[string]bool{}
	for _, task := range d.Loaded {
		if seen[task.Text] {
			continue
		}
		seen[task.Text] = true
		file := filepath.Join(dir, "task.ptx")
		if err := os.WriteFile(file, []byte(task.Text), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command(ptxas, "-O0", "-arch=sm_90", "-o", filepath.Join(dir, "task.cubin"), file).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s\n%s", err, out, task.Text)
		}
	}
}
