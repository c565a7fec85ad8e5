package alias_test

import (
	"slices"
	"testing"

	"github.com/weft-go/weft/internal/alias"
	"github.com/weft-go/weft/internal/ir"
)

func TestSwappedPointers(t *testing.T) {
	f := ir.MustParse(`func "f" {
		buffer "a" slice 4 #0
		buffer "b" slice 4 #24
		buffer "c" slice 4 #48 *1
		buffer "d" slice 4 #72 *1
		%a:ptr = param $0
		%b:ptr = param #24 $1
		%c:ptr = param #48 $2
		%d:ptr = param #72 $3
		%x:ptr, %y:ptr = for 0:i64, 9:i64, %a, %b (%i:i64, %src:ptr, %dst:ptr) {
			store %dst, %i, 1:i32
			yield %dst, %src
		}
	}`)
	ops, aliases := f.Body.Ops, alias.Analyze(f)
	a, b, c, d, x := ops[0].Result(), ops[1].Result(), ops[2].Result(), ops[3].Result(), ops[4].Result()
	got := []bool{aliases.MayAlias(a, b), aliases.MayAlias(x, b), aliases.MayAlias(x, c), aliases.MayAlias(c, d)}
	if want := []bool{false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("a~b, x~b, x~c, c~d = %v, want %v", got, want)
	}
	if params := ops[4].Body().Params; !aliases.AreApart(params[1], params[2]) || aliases.AreApart(params[1], a) {
		t.Error("src is apart from dst in every iteration, and not from a")
	}
	if got, want := alias.Written(f), []bool{true, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("written = %v, want %v", got, want)
	}
}
