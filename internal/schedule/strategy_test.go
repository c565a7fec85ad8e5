package schedule_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// compiled returns f as the schedule pass leaves it.
func compiled(f *ir.Func, m machine.Machine) (g *ir.Func, err error) {
	_, err = compile.Run(f, compile.Options{Machine: m, Through: compile.Middle, Verify: true, After: func(pass string, f *ir.Func, _ time.Duration) {
		if pass == "schedule" {
			g = f.Clone()
		}
	}})
	return g, err
}

// withSchedule returns a copy of f with a directive whose text starts at line 1, column 1.
func withSchedule(f *ir.Func, text string) *ir.Func {
	g := f.Clone()
	g.Directives = []ir.Directive{{Name: "schedule", Text: text, Pos: ir.Pos{File: "in.go", Line: 1, Col: 1}}}
	return g
}

// loopTree returns f's code from its first loop on. That leaves out the guards
// of plans that were given up, so values lose their numbers too.
func loopTree(f *ir.Func) string {
	_, text, _ := strings.Cut(f.Listing(), "for ")
	return regexp.MustCompile(`%[\w.]+|\$\d+`).ReplaceAllString(text, "%")
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile("testdata/" + name + ".go")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// Each kernel in the files must get the schedule in its "want" comment, give
// the same code when that is pasted back, and keep its results.
func TestStrategy(t *testing.T) {
	for _, file := range []string{"strategy", "pipelines", "iterated", "ordered", "spelled"} {
		testStrategyOn(t, testdata(t, file))
	}
}

func testStrategyOn(t *testing.T, source string) {
	wants := regexp.MustCompile(`(?m)^// want: ?(.*)$`).FindAllStringSubmatch(source, -1)
	for i, k := range difftest.FromSource(t, source) {
		t.Run(k.IR.Name, func(t *testing.T) {
			automatic, err := compiled(k.IR, machine.AVX2)
			if err != nil {
				t.Fatal(err)
			}
			if got := chosen(automatic); got != wants[i][1] {
				t.Errorf("chose %s\nwant  %s", got, wants[i][1])
			} else if got != "" {
				pasted, err := compiled(withSchedule(k.IR, "cpu "+got), machine.AVX2)
				if err != nil || loopTree(pasted) != loopTree(automatic) {
					t.Errorf("pasted back, the schedule gives other code, or an error: %v", err)
				}
			}
			difftest.Test(t, k, append(native(t), difftest.Middle(tiny))...)
		})
	}
}

// native returns the configurations that run optimised machine code, if there are any.
func native(t *testing.T) (configs []difftest.Config) {
	t.Helper()
	for _, c := range difftest.Host() {
		if !c.Options.Unoptimized && c.Options.EagerThreads {
			configs = append(configs, c)
		}
	}
	return configs
}

func TestSumsGoInsideOnAGPU(t *testing.T) {
	want := map[string]string{"addRows": "j(i)", "productInMemory": "i(j j(k))", "elimination": "k(i(j))"}
	for _, k := range difftest.FromSource(t, testdata(t, "strategy")) {
		if want[k.IR.Name] == "" {
			continue
		}
		f, err := compiled(k.IR, machine.Machine{GPU: true})
		if err != nil {
			t.Fatal(err)
		}
		if got := outline(f.Body); got != want[k.IR.Name] {
			t.Errorf("%s: the loops are %s, want %s", k.IR.Name, got, want[k.IR.Name])
		}
		difftest.Test(t, k, difftest.Middle(machine.Machine{GPU: true}))
	}
}
