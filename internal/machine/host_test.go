package machine

import (
	"slices"
	"testing"
)

func TestLimitCapsTheInstructionSet(t *testing.T) {
	for limit, want := range map[string][2]Machine{
		"": {AVX512, NEON}, "avx512": {AVX512, NEON}, "avx2": {AVX2, NEON}, "neon": {{}, NEON}, "none": {},
	} {
		for i, supported := range [][]Machine{{AVX2, AVX512}, {NEON}} {
			if got, err := best(slices.Clone(supported), limit); got != want[i] || err != nil {
				t.Errorf("%q on %s: got %q, %v; want %q", limit, supported[0].Name, got.Name, err, want[i].Name)
			}
		}
	}
	if _, err := best(nil, "sse"); err == nil {
		t.Error("an unknown limit is accepted")
	}
}
