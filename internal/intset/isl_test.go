//go:build linux && (amd64 || arm64)

package intset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/intset/isltest"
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
	isEmpty, r := isltest.Open(t).Emptiness("set"), rand.New(rand.NewPCG(3, 4))
	const trials = 2000
	undecided := 0
	for range trials {
		s := randomSet(r, 2+r.IntN(4), r.IntN(4) == 0)
		want, ok := isEmpty(islText(s))
		if got, err := s.Empty(); err != nil {
			undecided++
		} else if !ok || got != want {
			t.Fatalf("%s: Empty = %v, but isl says %v", islText(s), got, want)
		}
	}
	if undecided > trials/100 {
		t.Errorf("gave up on %d of %d sets", undecided, trials)
	}
}
