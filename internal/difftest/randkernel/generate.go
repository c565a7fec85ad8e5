// Package randkernel writes random kernels, as Go source.
//
// A program is valid by construction. It ends, its parallel loops keep their
// promise, and on the inputs that its //test:inputs line describes it seldom
// panics. Whatever Weft may compute differently from Go flows only into outputs
// that the line marks near or free, so all the rest must match bit for bit.
//
// Each program draws its own few types, and its own liking for each construct,
// so that rare combinations turn up often (Groce et al., "Swarm Testing", 2012).
package randkernel

import (
	"fmt"
	"go/format"
	"math/rand/v2"
	"slices"
	"strings"
)

// Generate returns the program of a seed: one file with one kernel.
func Generate(seed uint64) string {
	g := &generator{
		Rand:     rand.New(rand.NewPCG(seed, 0x77656674)),
		liking:   map[string]int{},
		declared: map[string]declaration{},
		library:  map[string]bool{},
	}
	g.budget = 1 + g.IntN(1+g.IntN(16)) // mostly a few statements, sometimes many
	g.plain = g.chance(35)
	g.noFMA = g.chance(25)
	g.choosePalette()
	body := g.kernelBody()
	text := dropNeedlessUses(g.file(seed, body))
	if formatted, err := format.Source([]byte(text)); err == nil {
		return string(formatted)
	}
	return text // the type checker will say what is wrong
}

type generator struct {
	*rand.Rand
	liking  map[string]int // the factor on each optional choice's weight
	palette []*typ
	plain   bool // keep to affine loop nests, which the scheduler rewrites
	noFMA   bool
	budget  int // statements left

	params, results []string // as declared
	spec            []string
	topLevel        []string
	library         map[string]bool // which of the fixed declarations are in topLevel
	declared        map[string]declaration
	names           int
	globalArrays    []*array
	globalVars      []*variable
	helpers         []*helper
	stages          []*stage

	context
}

// A context is what the code at one point can see and do. Saving and restoring
// it opens and closes a scope.
type context struct {
	vars    []*variable
	arrays  []*array
	loops   []*loop
	targets []*target
	totals  []*accumulator
	written []*written

	exit       func() string // a return statement, if one is allowed
	inKernel   bool          // and not in a closure or another function
	isolated   bool          // in a pure helper: no memory and no kernel parameters
	inexact    bool          // the value being built is not compared with Go's
	owning     bool          // a subscript out of range could reach another iteration's elements
	nesting    int
	subscripts int // how many computed ones enclose this point
}

// A declaration is what is known of a name in the kernel.
type declaration struct {
	typ     string
	serial  int
	isParam bool
}

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// local returns a new name for something of the given type.
func (g *generator) local(prefix, typ string) string {
	name := g.fresh(prefix)
	g.declared[name] = declaration{typ: typ, serial: g.names}
	return name
}

func (g *generator) param(name, typ string) string {
	if _, ok := g.declared[name]; !ok {
		g.declared[name] = declaration{typ: typ, isParam: true}
		g.params = append(g.params, name+" "+typ)
	}
	return name
}

func (g *generator) result(typ string) string {
	name := g.local("r", typ)
	g.results = append(g.results, name+" "+typ)
	return name
}

func (g *generator) specify(format string, args ...any) {
	g.spec = append(g.spec, fmt.Sprintf(format, args...))
}

func (g *generator) kernelBody() string {
	g.inKernel, g.exit = true, func() string { return "return" }
	var lines []string
	for range g.IntN(3) {
		lines = append(lines, g.choose(choice{"", 3, g.declare}, choice{"make", 2, g.makeSlice}, choice{"check", 1, g.checkArguments}))
	}
	for first := true; first || g.budget > 0; first = false {
		lines = append(lines, g.choose(
			choice{"", 8, g.sizedLoop},
			choice{"pipeline", 3, g.pipeline},
			choice{"search", 1, g.search},
			choice{"contraction", 2, g.contraction},
			choice{"cube", 1, g.cube},
			choice{"sweep", 2, g.sweep},
			choice{"steps", 1, g.timeSteps},
			choice{"statement", 2, g.statement}))
	}
	return join(join(lines...), g.observe(0), g.returnMade())
}

func (g *generator) file(seed uint64, body string) string {
	directives := "//weft:kernel\n" + g.schedules()
	if g.noFMA {
		directives += "//weft:nofma\n"
	}
	if g.results != nil {
		body += "\nreturn"
	}
	code := fmt.Sprintf("//test:inputs %s\n%sfunc kernel(%s) (%s) {\n%s\n}\n\n%s\n",
		strings.Join(g.spec, "; "), directives, strings.Join(g.params, ", "), strings.Join(g.results, ", "),
		body, strings.Join(g.topLevel, "\n\n"))
	imports := ""
	for _, path := range []string{"cmp", "encoding/binary", "errors", "math", "math/bits", "math/cmplx"} {
		if strings.Contains(code, path[strings.LastIndexByte(path, '/')+1:]+".") {
			imports += fmt.Sprintf("import %q\n", path)
		}
	}
	return fmt.Sprintf("// Seed %d.\npackage p\n\n%s\n%s", seed, imports, code)
}

// dropNeedlessUses removes each "_ = v" that Go does not need. It goes by the
// text: v must stand in a subscript, or after an equals sign.
func dropNeedlessUses(text string) string {
	lines, used := strings.Split(text, "\n"), map[string]bool{}
	for _, line := range lines {
		start := strings.IndexAny(line, "=[")
		if targets, _, ok := strings.Cut(line, " = "); ok && strings.Contains(targets, ", ") {
			start = len(targets)
		}
		if start >= 0 && !strings.HasPrefix(line, "_") && !strings.HasPrefix(line, "func") {
			for _, name := range identifier.FindAllString(line[start:], -1) {
				used[name] = true
			}
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		name, blank := strings.CutPrefix(line, "_ = ")
		return blank && used[strings.Trim(name, "(*)")]
	}), "\n")
}

// A choice is one way to write something. Its function returns "" if it does
// not apply, and must decide that before it generates any part.
type choice struct {
	feature string // "" if every program uses it
	weight  int
	write   func() string
}

// choose returns the text of a random choice, or "" if none applies.
func (g *generator) choose(choices ...choice) string {
	total := 0
	for i, c := range choices {
		choices[i].weight *= g.likes(c.feature)
		total += choices[i].weight
	}
	for total > 0 {
		i := 0
		for left := g.IntN(total); left >= choices[i].weight; i++ {
			left -= choices[i].weight
		}
		if text := choices[i].write(); text != "" {
			return text
		}
		total -= choices[i].weight
		choices[i].weight = 0
	}
	return ""
}

// affine lists the optional features that a plain program may use.
var affine = []string{
	"schedule", "pipeline", "contraction", "cube", "sweep", "steps", "make", "offset", "square", "small", "minmax",
	"stride", "reverse", "from one", "inexact", "divide", "shift", "spill", "pitch", "clamp", "halve", "flat", "border", "int32 index",
}

func (g *generator) likes(feature string) int {
	if feature == "" {
		return 2
	}
	factor, ok := g.liking[feature]
	if !ok {
		if factor = pick(g, 0, 0, 0, 1, 2, 2, 6); g.plain && !slices.Contains(affine, feature) {
			factor = 0
		}
		g.liking[feature] = factor
	}
	return factor
}

// sometimes is true with the given chance if the program uses the feature.
func (g *generator) sometimes(feature string, percent int) bool {
	return g.likes(feature) > 0 && g.chance(percent)
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, list ...T) T { return list[g.IntN(len(list))] }

// find returns a random element that passes the test, or nil.
func find[T any](g *generator, list []*T, test func(*T) bool) *T {
	for _, i := range g.Perm(len(list)) {
		if test(list[i]) {
			return list[i]
		}
	}
	return nil
}

func join(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// fixed holds the declarations that are the same in every program.
var fixed = map[string]string{
	"bit":    "func bit(b bool) uint8 {\nif b {\nreturn 1\n}\nreturn 0\n}",
	"within": "// within keeps a conversion in the range where Go defines it.\nfunc within[F ~float32 | ~float64](x, lo, hi F) F {\nif lo <= x && x <= hi {\nreturn x\n}\nreturn 1\n}",
	"number": "// number hides the sign and payload of a NaN.\nfunc number[F ~float32 | ~float64](x F) F {\nif x != x {\nreturn 0\n}\nreturn x\n}",
	"digit":  "func digit(i int) uint8 { return \"0123456789abcdef\"[i] }",
	"evens": "func evens(end int) func(func(int) bool) {\nreturn func(yield func(int) bool) {\n" +
		"for i := 0; i < end && yield(i); i += 2 {\n}\n}\n}",
	"largest": "func largest[N cmp.Ordered](first N, rest ...N) N {\nfor _, v := range rest {\nfirst = max(first, v)\n}\nreturn first\n}",
	"compose": "type affine struct{ a, b uint32 }\n\n//weft:associative\n" +
		"func compose(p, q affine) affine { return affine{p.a * q.a, p.b*q.a + q.b} }",
	"widen": "type span struct {\nlo, hi int16\ncount int\n}\n\n//weft:associative\n" +
		"func widen(p, q span) span { return span{min(p.lo, q.lo), max(p.hi, q.hi), p.count + q.count} }",
}

// call returns a call of one of the fixed functions.
func (g *generator) call(name string, args ...string) string {
	if !g.library[name] {
		g.library[name] = true
		g.topLevel = append(g.topLevel, fixed[name])
	}
	return apply(name, args...)
}

func apply(name string, args ...string) string { return name + "(" + strings.Join(args, ", ") + ")" }
