package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
)

// randomSweep returns a nest that stores to one of a, b and c what it reads nearby in any of them.
func randomSweep(r *rand.Rand, to string, inPlace bool) string {
	value := "uint32(t)"
	for range 1 + r.IntN(3) {
		from, dy, dx := choose(r, "a", "b", "c"), r.IntN(3)-1, r.IntN(3)-1
		if inPlace && r.IntN(2) == 0 {
			from, dy = to, dy*r.IntN(2)
		}
		column := choose(r, "x+DX", "x+DX", "x+DX", "x+DX", "x+DX", "max(x+DX, 1)", "min(x+DX+1, w)", "(x+DX+w)%w")
		if from == to && !inPlace {
			dy, column = 0, "x"
		}
		value = fmt.Sprintf("(%s)*31 + %s[(y+%d)*(w+2)+%s]", value, from, dy*(1+r.IntN(8)/7), strings.ReplaceAll(column, "DX", fmt.Sprint(dx)))
	}
	statement := fmt.Sprintf("%s[y*(w+2)+x] = %s", to, value)
	if r.IntN(4) == 0 {
		statement = fmt.Sprintf("if %s { %s }", choose(r, "x > 1", "x != w-1", "x == 2 || y > 3", "x+1 <= w-1 && 2 < x", "x < h"), statement)
	}
	rows := choose(r, "y := 2; if h > 0", "for y := 3; y < h+2; y++", "for y := 2; y < h+1; y++", "for y := 2; y < h+2; y++", "for y := 2; y < h+2; y++")
	return fmt.Sprintf("{ %s { for x := %d; x < w+%d; x++ { %s } } }\n", rows, 1+r.IntN(2), r.IntN(2), statement)
}

func TestRandomStencilsKeepResults(t *testing.T) {
	forms := []string{
		"a.time_tile(t, N, M)", "a.time_tile(t, N, M, N)", "b.fuse(a, y)", "b.shift(y, Z).fuse(a, y)", "b.shift(y, 2).shift(x, Z).fuse(a, x)",
		"a.peel(x)", "a.skew(y, x, Z).tile(y, x, N, M)", "a.strips(y, N)", "a.wavefront(y, x, N, M)", "a.wavefront(y, x, M, N, 1)",
	}
	r := rand.New(rand.NewPCG(5, 5))
	accepted := map[string]int{}
	for trial := range uint64(stencilTrials) {
		source := "package p\n//test:inputs a[(w+2)*(h+4)]; b[(w+2)*(h+4)]; c[(w+2)*(h+4)]; sizes(steps); steps < 6; apart()\n//weft:kernel\n" +
			"func f(a, b, c []uint32, w, h, steps int) {\nfor t := range steps {\n"
		for _, to := range []string{"a", "b", "c"}[:2+r.IntN(2)] {
			source += randomSweep(r, to, r.IntN(4) == 0)
		}
		source += "}}\n"
		k := difftest.FromSource(t, source)[0]
		if err := agrees(k, tiny, trial); err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		plain := k.IR
		for _, form := range forms {
			commands := strings.NewReplacer("N", fmt.Sprint(1+r.IntN(4)), "M", fmt.Sprint(1+r.IntN(3)), "Z", fmt.Sprint(r.IntN(4)-1)).Replace(form)
			if r.IntN(2) == 0 || !accepts(t, plain, commands) {
				continue
			}
			accepted[form]++
			k.IR = withSchedule(plain, "cpu "+commands)
			if err := agrees(k, tiny, trial); err != nil {
				t.Fatalf("%s: %v\n%s", commands, err, source)
			}
		}
	}
	for _, form := range forms {
		if accepted[form] < stencilTrials/20 {
			t.Errorf("%s was accepted only %d times", form, accepted[form])
		}
	}
	t.Log(accepted)
}

const stencilTrials = 100
