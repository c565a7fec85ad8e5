package weft

import (
	"slices"
	"testing"
)

func TestAResultIsPartOfAnyOfManyBuffers(t *testing.T) {
	cpu, err := Open("cpu")
	launch := cpu.Begin("many")
	var buffers []Buffer[int]
	var lent [][]int
	for i := range 2 * len(launch.few) {
		b, _ := Upload(cpu, []int{0, 0, i})
		buffers, lent = append(buffers, b), append(lent, Lend(launch, "x", b.Slice(1, 3)))
	}
	for i, b := range buffers {
		got := make([]int, 3)
		if Adopt(launch, lent[i][1:]).Upload([]int{-i}) != nil || b.Download(got) != nil || !slices.Equal(got, []int{0, 0, -i}) {
			t.Errorf("buffer %d holds %v", i, got)
		}
	}
	if launch.End(&err); err != nil {
		t.Error(err)
	}
}
