package cases

import (
	"math"
	"testing"
)

func TestCheck(t *testing.T) {
	want := []float32{100, 0, 1, 2}
	for _, c := range []struct {
		Case
		got []float32
		ok  bool
	}{
		{Case{}, []float32{100, 0, 1, 2}, true},
		{Case{}, []float32{100, 0, 1, 2.0001}, false},
		{Case{tolerance: 1e-3}, []float32{100, 0.05, 1, 2}, true},
		{Case{tolerance: 1e-3}, []float32{100, 0.2, 1, 2}, false},
		{Case{tolerance: 1e-3}, []float32{100, float32(math.NaN()), 1, 2}, false},
		{Case{outliers: 0.25}, []float32{100, 0, 9, 2}, true},
		{Case{outliers: 0.25}, []float32{100, 0, 9, 9}, false},
	} {
		err := c.Check(Call{Args: []any{want}}, [][]byte{Memory(c.got)}, [][]byte{Memory(want)})
		if (err == nil) != c.ok {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
