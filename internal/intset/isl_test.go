//go:build linux && (amd64 || arm64)

package intset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

func islText(s Set) string {
	var names, constraints []string
	for v := range s.vars {
		names = append(names, fmt.Sprint("x", v+1))
	}
	for relation, rows := range map[string][]Expr{"=": s.equalities, ">=": s.inequalities} {
		for _, e := range rows {
			text := fmt.Sprint(e[0])
			for v, c := range e[1:] {
				text += fmt.Sprintf(" + %d*%s", c, names[v])
			}
			constraints = append(constraints, text+" "+relation+" 0")
		}
	}
	return fmt.Sprintf("{ [%s] : %s }", strings.Join(names, ", "), strings.Join(constraints, " and "))
}

// Unbounded sets are out of enumeration's reach.
func TestAgainstISL(t *testing.T) {
	library, err := purego.Dlopen("libisl.so.23", purego.RTLD_NOW)
	if err != nil {
		t.Skip("isl is not installed: ", err)
	}
	var (
		newContext func() uintptr
		read       func(uintptr, string) uintptr
		isEmpty    func(uintptr) int32
		free       func(uintptr) uintptr
	)
	purego.RegisterLibFunc(&newContext, library, "isl_ctx_alloc")
	purego.RegisterLibFunc(&read, library, "isl_set_read_from_str")
	purego.RegisterLibFunc(&isEmpty, library, "isl_set_is_empty")
	purego.RegisterLibFunc(&free, library, "isl_set_free")

	r, context := rand.New(rand.NewPCG(3, 4)), newContext()
	const trials = 2000
	undecided := 0
	for range trials {
		s := randomSet(r, 2+r.IntN(4), r.IntN(4) == 0)
		theirs := read(context, islText(s))
		want := isEmpty(theirs)
		free(theirs)
		if got, err := s.Empty(); err != nil {
			undecided++
		} else if want < 0 || got != (want == 1) {
			t.Fatalf("%s: Empty = %v, but isl says %d", islText(s), got, want)
		}
	}
	if undecided > trials/100 {
		t.Errorf("gave up on %d of %d sets", undecided, trials)
	}
}
