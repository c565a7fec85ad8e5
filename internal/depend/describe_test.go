package depend_test

import (
	"fmt"
	"testing"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/depend"
)

func TestDescribe(t *testing.T) {
	const body = `for i := range m { for j := range i { a[i*n+j] = b[(j+1)*n+i] + a[idx[j]] }; cells[i].top = 1 }`
	const want = `[S0, stage a
	domain:   [m] -> { S0[i, j] : 0 <= i and i < m and 0 <= j and j < i }
	reads:    { S0[i, j] -> b[j + 1, i]; S0[i, j] -> idx[j]; S0[i, j] -> a[_any0] }
	writes:   { S0[i, j] -> a[i, j] }
	schedule: { S0[i, j] -> [0, i, 0, j, 0] } S1, stage cells
	domain:   [m] -> { S1[i] : 0 <= i and i < m }
	reads:    {  }
	writes:   { S1[i] -> cells[i, 8] }
	schedule: { S1[i] -> [0, i, 1] }]`
	if got := fmt.Sprint(depend.Describe(mark(t, body, compile.Assumptions{}).f)); got != want {
		t.Errorf("got\n%s", got)
	}
}
