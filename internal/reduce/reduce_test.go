package reduce_test

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/reduce"
)

// The operation is neither associative nor commutative, so the result is a
// fingerprint of the shape. Zero is its identity.
const combine = `(%a:u64, %b:u64) {
	%m:u64 = mul %a, 6364136223846793005:u64
	%h:u64 = shr %m, 29:u64
	%x:u64 = xor %m, %h
	%c:u64 = add %x, %b
	%noA:bool = eq %a, 0:u64
	%noB:bool = eq %b, 0:u64
	%r:u64 = select %noA, %b, %c
	%s:u64 = select %noB, %a, %r
	yield %s
}`

const shapes = `func "shapes" #40 {
	%out:ptr = param
	%n:i64 = param #8
	%sum:u64 = reduce 0:i64, %n, 0:u64 FLAGS (%i:i64, %acc:u64) {
		%v:u64 = convert %i
		%w:u64 = mul %acc, 31:u64
		%t:u64 = add %w, %v
		%u:u64 = or %t, 1:u64
		yield %u
	} ` + combine + `
	%last:u64 = scan 0:i64, %n, 0:u64, 3:u64 (%i:i64, %before:u64, %after:u64) {
		%o:i64 = mul %i, 8:i64
		%both:u64 = sub %after, %before
		store %out, %o, %both
	} ` + combine + ` (%i:i64) {
		%j:i64 = add %i, 1:i64
		%v:u64 = convert %j
		yield %v
	}
	result %sum #24
	result %last #32
}`

type call struct {
	out       []uint64
	sum, last uint64
}

var escape *call

func run(t *testing.T, f *ir.Func, n int) *call {
	escape = &call{out: make([]uint64, n)}
	if err := ir.Interpret(f, unsafe.Pointer(escape)); err != nil {
		t.Fatal(err)
	}
	return escape
}

func TestSerialKeepsTheShape(t *testing.T) {
	for _, flags := range []string{"", "+ordered"} {
		source := ir.MustParse(strings.Replace(shapes, "FLAGS", flags, 1))
		serial := source.Clone()
		ir.Rewrite(serial, func(b *ir.Builder, op *ir.Op) ([]*ir.Value, bool) {
			if op.Code != ir.Reduce && op.Code != ir.Scan {
				return nil, false
			}
			return reduce.Serial(b, op), true
		})
		if err := ir.Verify(serial); err != nil {
			t.Fatal(err)
		}
		for _, n := range []int{0, 1, 7, 32, 33, 1024, 1025, 3000, 7 * 1024} {
			want, got := run(t, source, n), run(t, serial, n)
			if got.sum != want.sum || got.last != want.last || !slices.Equal(got.out, want.out) {
				t.Errorf("%s n=%d: sum %d, last %d; want %d, %d", flags, n, got.sum, got.last, want.sum, want.last)
			}
		}
	}
}
