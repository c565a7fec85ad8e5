package golden_test

import (
	"embed"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	_ "github.com/weft-go/weft/device/cuda"   // for WEFT_TEST_CONFIGS
	_ "github.com/weft-go/weft/device/opencl" // likewise
	_ "github.com/weft-go/weft/device/opengl" // likewise
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/golden"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

//go:embed testdata
var testdata embed.FS

// A testCase is one file of testdata.
type testCase struct {
	path    string
	archive *txtar.Archive
	kernels []*difftest.Kernel
	err     error // from the frontend
}

func (c *testCase) section(name string) (text string, ok bool) {
	i := slices.IndexFunc(c.archive.Files, func(f txtar.File) bool { return f.Name == name })
	if i < 0 {
		return "", false
	}
	return string(c.archive.Files[i].Data), true
}

func (c *testCase) lines(section string) []string {
	text, _ := c.section(section)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func loadCases(t *testing.T) (cases []*testCase) {
	paths, err := fs.Glob(testdata, "testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		cases = append(cases, loadCase(t, path))
	}
	return cases
}

func loadCase(t *testing.T, path string) *testCase {
	data, err := testdata.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c := &testCase{path: path, archive: txtar.Parse(data)}
	source, _ := c.section("in.go")
	c.kernels, c.err = difftest.Load(source)
	return c
}

func (c *testCase) name() string {
	return strings.TrimSuffix(strings.TrimPrefix(c.path, "testdata/"), ".txtar")
}

func TestGolden(t *testing.T) {
	cases, configs := loadCases(t), difftest.Configured(t)
	var kernels []*difftest.Kernel
	for _, c := range cases {
		kernels = append(kernels, c.kernels...)
	}
	difftest.AddGo(t, kernels...)
	for _, c := range cases {
		t.Run(c.name(), func(t *testing.T) {
			t.Parallel()
			if want := c.lines("error"); len(want) > 0 {
				c.checkRefused(t, want[0])
			} else if c.err != nil {
				t.Fatal(c.err)
			} else {
				c.checkRuns(t, configs)
			}
		})
	}
}

// checkRefused wants an error that starts with a position and holds the other words.
func (c *testCase) checkRefused(t *testing.T, want string) {
	err := c.err
	if err == nil {
		_, err = difftest.NewChecker(c.kernels[0], []difftest.Config{difftest.Middle(machine.AVX2)})
		if refusal, ok := errors.AsType[*ir.Error](err); ok {
			err = refusal
		}
	}
	position, words, _ := strings.Cut(want, " ")
	if err == nil || !strings.HasPrefix(err.Error(), position) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s", err, want)
	}
}

// checkRuns makes the calls that the file lists, and a series of random ones.
func (c *testCase) checkRuns(t *testing.T, configs []difftest.Config) {
	lines := c.lines("run")
	for _, k := range c.kernels {
		checker, err := difftest.NewChecker(k, configs)
		if err != nil {
			t.Fatal(err)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool {
			run, err := golden.Parse(line)
			if err == nil && run.Kernel != k.IR.Name {
				return false
			} else if err == nil {
				err = run.Check(k, checker)
			}
			if err != nil {
				t.Error(err)
			}
			return true
		})
		for input := range k.Spec.Calls(k.Signature, inputs.Limits{Calls: 13, Volume: 9000}) {
			if _, err := checker.Check(input); err != nil {
				t.Fatalf("%s: %v", k.IR.Name, err)
			}
		}
	}
	for _, line := range lines {
		t.Errorf("no kernel for %q", line)
	}
}
