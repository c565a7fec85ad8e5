package schedule_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/inputs"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
)

// A stage of a random pipeline is an image whose sides are margin longer than the output's.
type stage struct {
	name   string
	margin int
}

func (s stage) at(y, x string) string {
	return fmt.Sprintf("%s[(%s)*(w+%d)+%s]", s.name, y, s.margin, x)
}

func choose[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// tap returns a read of from that is within it wherever to is written, inset from its edges.
func tap(r *rand.Rand, from, to stage, inset int) string {
	index := func(counter, size string) string {
		if r.IntN(12) == 0 {
			return fmt.Sprintf("min(max(%s+%d, 0), %s+%d)", counter, r.IntN(5)-2, size, from.margin-1)
		}
		return fmt.Sprintf("%s+%d", counter, r.IntN(from.margin-to.margin+2*inset+1)-inset)
	}
	return from.at(index("y", "h"), index("x", "w"))
}

// nest returns loops that compute to from some of the earlier stages.
func nest(r *rand.Rand, earlier []stage, to stage) string {
	last, inset := earlier[len(earlier)-1], r.IntN(4)/3
	if last.margin == to.margin && r.IntN(2) == 0 {
		return fmt.Sprintf("for i := range (w+%d)*(h+%[1]d) { %s[i] = 7*%s[i] + uint32(i) }\n", to.margin, to.name, last.name)
	}
	value := tap(r, last, to, inset)
	for range r.IntN(4) {
		value = fmt.Sprintf("(%s)*31 ^ %s", value, tap(r, choose(r, last, choose(r, earlier...)), to, inset))
	}
	statement := choose(r, "T = V", "T = V", "T = V", "T = V", "T = (V) / (1 + V%3)", "if v := V; v&1 == 0 { T = v }",
		"if v := V; v&1 == 0 { T = v } else { T = v + uint32(y) }", "for k := range uint32(2) { T += V + k }")
	if r.IntN(30) == 0 {
		statement += "; " + earlier[0].at("y", "x") + "++"
	}
	loops := []string{
		fmt.Sprintf("for y := %d; y < h+%d; y++", inset, to.margin-inset),
		fmt.Sprintf("for x := %d; x < w+%d; x++", inset, to.margin-inset),
	}
	if r.IntN(12) == 0 {
		slices.Reverse(loops)
	}
	return fmt.Sprintf("%s { %s { %s } }\n", loops[0], loops[1], strings.NewReplacer("T", to.at("y", "x"), "V", value).Replace(statement))
}

// randomPipeline returns a kernel that takes in through temporaries to out, perhaps twice.
func randomPipeline(r *rand.Rand) (source string, names []string) {
	stages := []stage{{"in", 4}}
	var makes, nests string
	for _, name := range []string{"p", "q", "r"}[:1+r.IntN(3)] {
		next := stage{name, max(stages[len(stages)-1].margin-r.IntN(3), 0)}
		makes += fmt.Sprintf("%s := make([]uint32, (w+%d)*(h+%[2]d))\n", name, next.margin)
		nests += nest(r, stages, next)
		stages, names = append(stages, next), append(names, name)
	}
	if nests += nest(r, stages, stage{"out", 0}); r.IntN(8) == 0 {
		nests = "for range 2 {\n" + nests + "in[0]++ }\n"
	}
	return "package p\n//test:inputs in[(w+4)*(h+4)]; out[w*h]; apart()\n//weft:kernel\nfunc f(in, out []uint32, w, h int) {\n" + makes + nests + "}\n", names
}

// agrees runs k on the interpreter, as scheduled for m, and compares it with the oracle.
func agrees(k *difftest.Kernel, m machine.Machine, seed uint64) error {
	limits := inputs.Limits{Calls: 7, Volume: 200, Seed: seed}
	return difftest.Check(k, []difftest.Config{difftest.Middle(m)}, k.Spec.Calls(k.Signature, limits))
}

// accepts reports whether the commands are legal for f.
func accepts(t *testing.T, f *ir.Func, commands string) bool {
	t.Helper()
	_, err := compile.Run(withSchedule(f, "cpu "+commands), compile.Options{Machine: tiny, Through: compile.Middle, Verify: true})
	if _, refusal := errors.AsType[*ir.Error](err); err != nil && !refusal {
		t.Fatalf("%s: %v\n%s", commands, err, f.Listing())
	}
	return err == nil
}

func TestRandomPipelinesKeepResults(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	accepted := map[string]int{}
	for trial := range uint64(pipelineTrials) {
		source, names := randomPipeline(r)
		k := difftest.FromSource(t, source)[0]
		if err := agrees(k, choose(r, tiny, tiny, machine.Machine{GPU: true}), trial); err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		consumer := choose(r,
			[]string{"out.tile(y, x, 3, 4)", "x0", "y0"}, []string{"out.tile(y, x, 4, 2)", "y1", "y0"}, []string{"out.split(y, 5)", "y1", "y0"},
			[]string{"out.strips(y, 3).split(y1, 2)", "y10", "y0"}, []string{"out.shift(y, 2)", "x", "y"})
		commands := consumer[0]
		if !accepts(t, k.IR, commands) {
			continue
		}
		for _, name := range slices.Backward(names) {
			form := choose(r, "P.inline()", "P.compute_at(out, I)", "P.compute_at(out, J)", "P.compute_at(out, I).store_at(out, J)")
			if more := commands + "; " + strings.NewReplacer("P", name, "I", consumer[1], "J", consumer[2]).Replace(form); accepts(t, k.IR, more) {
				commands = more
				accepted[form]++
			}
		}
		k.IR = withSchedule(k.IR, "cpu "+commands)
		if err := agrees(k, tiny, trial); err != nil {
			t.Fatalf("%s: %v\n%s", commands, err, source)
		}
	}
	if t.Log(accepted); len(accepted) < 4 || slices.Min(slices.Collect(maps.Values(accepted))) < pipelineTrials/10 {
		t.Errorf("too few commands were accepted: %v", accepted)
	}
}

const pipelineTrials = 100
