package listing_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/cpu/listing"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/machine"
)

const product = `package p
//weft:kernel
func product(a, b, c []float32, m, n, k int) {
	//weft:parallel
	for i := range m {
		for j := range n {
			var sum float32
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}
	}
}`

func TestProductOnNEONStaysInRegisters(t *testing.T) {
	text, err := listing.Of(frontendtest.Func(t, product), compile.Options{Machine: machine.NEON, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	if reserved := regexp.MustCompile(`\b[wx](18|28|29|30)\b`).FindString(text); reserved != "" {
		t.Errorf("the code touches %s", reserved)
	}
	byLane, tile := regexp.MustCompile(`fmla .*\[0\]`), ""
	for _, branch := range regexp.MustCompile(`b\.lt 0x(\w+)`).FindAllStringSubmatchIndex(text, -1) {
		_, loop, _ := strings.Cut(text[:branch[0]], " "+text[branch[2]:branch[3]]+"  ")
		if !strings.Contains(loop, "  b.") && strings.Count(loop, "fmla") > strings.Count(tile, "fmla") {
			tile = loop
		}
	}
	products := len(byLane.FindAllString(tile, -1))
	if products < 16 || strings.Count(tile, "\n") > 2*products || strings.Contains(tile, "x26") || strings.Contains(tile, "mov") {
		t.Errorf("want 16 products by lane, few other instructions, no copy and no use of the frame:\n%s", tile)
	}
}
