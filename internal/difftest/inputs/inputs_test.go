package inputs_test

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/difftest/call"
	"github.com/weft-go/weft/internal/difftest/inputs"
)

// each calls fn with a series of arguments, and with the name of each call.
func each(t *testing.T, text, names string, fn any, name *string) {
	spec, err := inputs.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	target := call.Target{Func: fn}
	sig := target.Signature(strings.Fields(names)...)
	for c := range spec.Calls(sig, inputs.Limits{Calls: 40, Volume: 9000}) {
		*name = c.Name
		if p := c.Run(sig, target.Call).Panic; p != nil {
			t.Errorf("%s: %s", c.Name, p.Value)
		}
	}
}

func TestCallsFollowTheSpec(t *testing.T) {
	var name string
	const spec = "a[n*m+1]; rows[n][k]; k < 5; start[m] < n+1; sorted(start); between(x, 1, 2); twice == 2*n"
	each(t, spec, "a rows start x n m k twice", func(a []int8, rows [][]float32, start []int32, x float64, n, m, k, twice int) {
		if strings.Contains(name, "has length") {
			return
		}
		if len(a) != n*m+1 || len(rows) != n || n > 0 && len(rows[n-1]) != k || k >= 5 || twice != 2*n {
			t.Errorf("%s: wrong lengths or sizes", name)
		}
		if !slices.IsSorted(start) || m > 0 && int(start[m-1]) > n || x < 1 || x > 2 {
			t.Errorf("%s: wrong values", name)
		}
	}, &name)
}

func TestCallsAreVaried(t *testing.T) {
	var name string
	seen := map[string]bool{}
	each(t, "", "x y", func(x, y []float32) {
		gap := int(uintptr(unsafe.Pointer(unsafe.SliceData(x)))-uintptr(unsafe.Pointer(unsafe.SliceData(y)))) / 4
		for property, holds := range map[string]bool{
			"empty": len(x) == 0, "long": len(x) > 4096, "unequal": len(x) != len(y),
			"identical":   len(x) > 0 && gap == 0,
			"overlapping": gap != 0 && max(gap, -gap) < len(x),
			"NaN":         slices.ContainsFunc(x, func(v float32) bool { return v != v }),
		} {
			seen[property] = seen[property] || holds
		}
	}, &name)
	for property, held := range seen {
		if !held {
			t.Errorf("no call has arguments that are %s", property)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"a[n", "a[n%2]", "a > 3", "roughly(x)", "between(x, 1)", "x"} {
		if _, err := inputs.Parse(text); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v, want an error that quotes it", text, err)
		}
	}
}
