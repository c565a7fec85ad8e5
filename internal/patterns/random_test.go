package patterns_test

// This file tests loops that are nearly reductions. Any of them may be refused,
// but one that is accepted must keep its meaning. No float is summed, so that
// the meaning is exact.

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/ir"
)

var loops = flag.Int("loops", 60, "random loops to try")

// grammar has the expansions of each <symbol>. The first is the simplest.
var grammar = map[string][]string{
	"body": {"<stmt>", "<stmt>\n<stmt>", "<stmt>\n<stmt>\n<stmt>"},
	"stmt": {
		"a += <int>", "a -= <int>", "b *= <int>", "b = 0", "b ^= <int>", "b = max(b, <int>)", "at = <int>",
		"out[i] = <int>", "out[i] = <running>",
		"ok = ok && <test>", "ok = <test> && ok", "if <test> {\nok = <test>\n}", "p = then(p, affine{3, <int>})",
		"if <test> {\n<body>\n}", "if <test> {\n<body>\n} else {\n<body>\n}", "if <test> {\ncontinue\n}",
		"for j := range v & 3 {\nv := v ^ j\n_ = v\n<body>\n}",
		"<select>", "<select>", "<select>", "<select>",
	},
	"select": {
		"if <contest> {\n<take>\n}", "if <contest> {\n<take>\n<stmt>\n}", "if <contest> {\ncontinue\n}\n<take>",
		"if <contest> {\nif <test> {\n<take>\n}\n}", "if <contest> {\n} else {\n<take>\n}",
		"if v <order> b {\nb = v\n}", "if b <order> v {\nb, at = v, <int>\n}", "if x[i] <order> x[best] {\nbest = i\n}",
	},
	"contest": {"f <order> m", "m <order> y[i]", "!(f <order> m)", "<test> && f <order> m", "f <order> m && <test>", "f <order> m || <test>", "i == 0 || y[i] <order> m"},
	"take":    {"m = f", "m = f", "m, at = f, <int>", "m, best = y[i], i", "m = -f", "at = <int>"},
	"order":   {"<", "<=", ">", ">="},
	"test":    {"v > 3", "i%3 == 0", "v&1 == 0", "f < 1", "z[i] != 2", "true", "false", "<running> > 5", "ok"},
	"int":     {"v", "v", "int32(i)", "x[i]", "z[i]", "7", "v * v", "out[i]", "<running>"},
	"running": {"a", "b", "at", "p.b", "int32(m)"},
}

var symbol = regexp.MustCompile(`<[a-z]+>`)

func expand(r *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(s string) string {
		choices := grammar[strings.Trim(s, "<>")]
		if depth > 5 {
			choices = choices[:1]
		}
		return expand(r, choices[r.IntN(len(choices))], depth+1)
	})
}

const randomKernel = `
//weft:kernel
func loop%d(x, z, out []int32, y []float32, a, b, at int32, m float32, ok bool, p affine) (_, _, _ int32, _ float32, _ bool, _ affine, best int) {
	%s
	for i, v := range x {
		f := y[i]
		_, _ = f, v
		%s
	}
	return a, b, at, m, ok, p, best
}
`

func TestRandomLoops(t *testing.T) {
	var sources []string
	for seed := range *loops {
		r := rand.New(rand.NewPCG(1, uint64(seed)))
		mark := []string{"//weft:parallel", "//weft:parallel", ""}[r.IntN(3)]
		sources = append(sources, fmt.Sprintf(randomKernel, seed, mark, expand(r, "<body>", 0)))
	}
	kernels, err := difftest.Load(`package p
		type affine struct{ a, b int32 }
		//weft:associative
		func then(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} }
	` + strings.Join(sources, ""))
	if err != nil {
		t.Fatal(err)
	}
	converted := 0
	for i, k := range kernels {
		f, err := recognize(k.IR)
		if _, refused := errors.AsType[*ir.Error](err); refused || err == nil && !strings.Contains(shape(f), "+") {
			continue
		}
		converted++
		k.Go = unconverted(t, k)
		if !t.Run(k.IR.Name, func(t *testing.T) { difftest.Test(t, k) }) {
			t.Log(sources[i])
		}
	}
	if t.Logf("%d of %d were converted", converted, len(kernels)); converted < len(kernels)/3 {
		t.Error("that is too few")
	}
}
