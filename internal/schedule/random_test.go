package schedule_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/depend"
	"github.com/weft-go/weft/internal/depend/nesttest"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/machine"
	"github.com/weft-go/weft/internal/schedule"
)

// tiny has tiles so small that the random nests fill several.
var tiny = machine.Machine{VectorBytes: 8, VectorRegisters: 12, L1: 256, L2: 1024, L3: 4096, Threads: 2}

// scheduled returns a copy of f under the commands, or with none, the strategy's.
func scheduled(t *testing.T, f *ir.Func, m machine.Machine, commands string) (*ir.Func, error) {
	t.Helper()
	g := f.Clone()
	if commands != "" {
		g.Directives = []ir.Directive{{Name: "schedule", Text: "cpu " + commands}}
	}
	depend.MarkIndependent(g, true)
	if err := schedule.Apply(g, m, true); err != nil {
		return nil, err
	}
	if err := ir.Verify(g); err != nil {
		t.Fatalf("%s: %v\n%s\nbecame\n%s", commands, err, f.Listing(), g.Listing())
	}
	return g, nil
}

// backwards reverses g's Independent loops, so that a wrong flag changes the result.
func backwards(g *ir.Func) *ir.Func {
	g = g.Clone()
	ir.Rewrite(g, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
		if op.Code != ir.For || !op.Has(ir.Independent) || len(op.Results) > 0 {
			return nil, false
		}
		last := b.Sub(b.Add(op.Args[0], op.Args[1]), b.Int(1))
		b.Each(op.Args[0], op.Args[1], func(i *ir.Value) { b.Inline(op.Body(), b.Sub(last, i)) })
		return nil, true
	})
	return g
}

// difference returns a call on which f and g give different results, or nil.
func difference(f, g *ir.Func, seed, calls uint64) *nesttest.Call {
	for k := range calls {
		want, got := nesttest.NewCall(calls*seed+k), nesttest.NewCall(calls*seed+k)
		err := errors.Join(want.Run(ir.Interpreter{}, f), got.Run(ir.Interpreter{}, g))
		if !errors.Is(err, ir.ErrGuard) && (err != nil || !got.Equal(want)) {
			return got
		}
	}
	return nil
}

func sameResults(t *testing.T, f, g *ir.Func, seed uint64) {
	t.Helper()
	for _, h := range []*ir.Func{g, backwards(g)} {
		if c := difference(f, h, seed, 4); c != nil {
			t.Fatalf("with n, m, stride = %d, %d, %d:\n%s\ndiffers from\n%s%v", c.N, c.M, c.Stride, f.Listing(), g.Listing(), g.Remarks)
		}
	}
}

// randomCommand fills in one of the forms with a stage and loops that f has.
func randomCommand(r *rand.Rand, f *ir.Func, forms []string) (name, text string) {
	var stores []*ir.Op
	for op := range f.Body.All() {
		if op.Code == ir.Store && len(op.Args[0].Def.Buffer.Name) == 1 {
			stores = append(stores, op)
		}
	}
	if stores == nil {
		return "split", "a.split(i, 2)"
	}
	store, loops := stores[r.IntN(len(stores))], []string{}
	for op := range store.Block.All() {
		if op.Code == ir.For && len(op.Results) > 0 {
			loops = append(loops, op.Name)
		}
	}
	for op := store.Parent(); op != nil; op = op.Parent() {
		if op.Code == ir.For {
			loops = append([]string{op.Name}, loops...)
		}
	}
	if len(loops) == 0 {
		loops = []string{"i"}
	}
	form, i := forms[r.IntN(len(forms))], r.IntN(len(loops))
	name, _, _ = strings.Cut(form, "(")
	return name, store.Args[0].Def.Buffer.Name + "." + strings.NewReplacer(
		"I", loops[i], "J", loops[min(i+1+r.IntN(5)/4, len(loops)-1)], "S", nesttest.Arrays[r.IntN(3)],
		"N", fmt.Sprint(1+r.IntN(4)), "M", fmt.Sprint(2+r.IntN(3)), "Z", fmt.Sprint(r.IntN(5)-2),
	).Replace(form)
}

var forms = []string{
	"split(I, N)", "tile(I, J, N, M)", "interchange(I, J)", "interchange(J, I)", "coalesce(I, J)", "shift(I, Z)",
	"reverse(I)", "vectorize(I, 4)", "parallel(I)", "fission(I)", "unroll(I, N)", "unroll(I)", "cache(S, I)", "pivot(I)", "privatize(I)", "partition(J, I)", "fission(I, J)",
	"segment(I, J, N)",
}

func TestRandomSchedulesKeepResults(t *testing.T) { testRandomSchedules(t, forms, 600) }

func TestRandomJamsKeepResults(t *testing.T) {
	testRandomSchedules(t, []string{"jam(I, N)", "interchange(I, J)", "fission(I)"}, 60)
}

func TestRandomAlignmentsKeepResults(t *testing.T) {
	testRandomSchedules(t, []string{"align(I, J)", "split(I, N)", "skew(I, J, Z)"}, 80)
}

func testRandomSchedules(t *testing.T, forms []string, trials uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(2, 2))
	accepted := map[string]int{}
	for trial := range trials {
		f := nesttest.Random(r)
		current, commands := f, ""
		for range 6 {
			name, text := randomCommand(r, current, forms)
			g, err := scheduled(t, f, tiny, commands+text)
			if _, refusal := errors.AsType[*ir.Error](err); refusal {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			sameResults(t, f, g, trial)
			current, commands = g, commands+text+"; "
			accepted[name]++
		}
	}
	t.Log(accepted)
	for _, form := range forms {
		if name, _, _ := strings.Cut(form, "("); accepted[name] < 2 {
			t.Errorf("%s was accepted only %d times", name, accepted[name])
		}
	}
}

func TestStrategyKeepsResults(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	changed := 0
	for trial := range uint64(800) {
		f := nesttest.Random(r)
		g, err := scheduled(t, f, tiny, "")
		if err != nil {
			t.Fatal(err)
		}
		if chosen(g) != "" {
			sameResults(t, f, g, trial)
			changed++
		}
	}
	if changed < 30 {
		t.Errorf("only %d nests were scheduled", changed)
	}
}

// chosen returns the commands that the strategy reported for f.
func chosen(f *ir.Func) string {
	for _, remark := range f.Remarks {
		if _, commands, ok := strings.Cut(remark.Text, "//weft:schedule cpu "); ok {
			return commands
		}
	}
	return ""
}

// A command is taken to be legal if, forced through, it keeps the results of many calls.
func TestMostLegalSchedulesAreAccepted(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	var legal, accepted int
	for trial := range uint64(500) {
		f := nesttest.Random(r)
		_, text := randomCommand(r, f, []string{"interchange(I, J)", "tile(I, J, 2, 3)", "fission(I)", "reverse(I)"})
		forced := withSchedule(f, "cpu "+text)
		for op := range forced.Body.All() {
			if op.Code == ir.For {
				op.Flags |= ir.Independent
			}
		}
		if schedule.Apply(forced, tiny, true) != nil || difference(f, forced, trial, 16) != nil {
			continue
		}
		legal++
		if _, err := scheduled(t, f, tiny, text); err == nil {
			accepted++
		}
	}
	if t.Logf("accepted %d of %d", accepted, legal); accepted < legal*8/10 || legal < 100 {
		t.Error("that is too few")
	}
}
