package golden_test

// This file checks what a kernel compiles to for AVX2, so that a lost
// optimisation fails a test. A line of the "shape" section names a kernel and a
// pass, and bounds some counts as they are after that pass:
//
//	spread narrow: div=0 rem=0 depth<2
//
// A count is of the operations with a name, or one of those that measure adds.

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

var update = flag.Bool("update", false, "rewrite the explain sections")

// measure counts operations by name, and also:
//
//	ops      all of them
//	loop.OP  those within a loop
//	lanes    the widest vector
//	depth    the deepest nest of loops
//	tasks    functions split off for threads
func measure(f *ir.Func) map[string]int {
	counts := map[string]int{"tasks": len(f.Tasks)}
	for _, part := range append([]*ir.Func{f}, f.Tasks...) {
		for op := range part.Body.All() {
			depth := 0
			for outer := op.Parent(); outer != nil; outer = outer.Parent() {
				if outer.Code.IsLoop() {
					depth++
				}
			}
			counts["ops"]++
			counts[op.Code.String()]++
			counts["loop."+op.Code.String()] += min(depth, 1)
			counts["depth"] = max(counts["depth"], depth)
			for _, v := range op.Args {
				counts["lanes"] = max(counts["lanes"], v.Type.Lanes())
			}
		}
	}
	return counts
}

func TestShapes(t *testing.T) {
	for _, c := range loadCases(t) {
		if _, refused := c.section("error"); refused {
			continue
		}
		t.Run(c.name(), func(t *testing.T) {
			counts, explanation := map[string]map[string]int{}, ""
			for _, k := range c.kernels {
				f, err := compile.Run(k.IR, compile.Options{Machine: machine.AVX2, After: func(pass string, f *ir.Func, _ time.Duration) {
					counts[k.IR.Name+" "+pass] = measure(f)
				}})
				if err != nil {
					t.Fatal(err)
				}
				explanation += explain(f.Remarks)
			}
			for _, line := range c.lines("shape") {
				checkShape(t, line, counts)
			}
			c.checkExplanation(t, explanation)
		})
	}
}

var bound = regexp.MustCompile(`^([\w.]+)([<=>])(\d+)$`)

func checkShape(t *testing.T, line string, counts map[string]map[string]int) {
	where, bounds, _ := strings.Cut(line, ": ")
	for text := range strings.FieldsSeq(bounds) {
		parts := bound.FindStringSubmatch(text)
		if parts == nil || counts[where] == nil {
			t.Fatalf("no such kernel, pass or bound: %s: %s", where, text)
		}
		got := counts[where][parts[1]]
		limit, _ := strconv.Atoi(parts[3]) // it is all digits
		if !map[string]bool{"<": got < limit, "=": got == limit, ">": got > limit}[parts[2]] {
			t.Errorf("%s: %s is %d, want %s", where, parts[1], got, text)
		}
	}
}

func explain(remarks []ir.Remark) string {
	slices.SortStableFunc(remarks, func(a, b ir.Remark) int { return a.Pos.Line - b.Pos.Line })
	var lines []string
	for _, r := range remarks {
		if line := fmt.Sprintf("%v: %s\n", r.Pos, r.Text); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func (c *testCase) checkExplanation(t *testing.T, got string) {
	want, ok := c.section("explain")
	switch {
	case !ok || got == want:
	case *update:
		i := slices.IndexFunc(c.archive.Files, func(f txtar.File) bool { return f.Name == "explain" })
		c.archive.Files[i].Data = []byte(got)
		if err := os.WriteFile(c.path, txtar.Format(c.archive), 0o600); err != nil {
			t.Error(err)
		}
	default:
		t.Errorf("explains:\n%swant:\n%sIf that is right, run the test with -update.", got, want)
	}
}
