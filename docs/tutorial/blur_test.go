package tutorial

import (
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

var lessons = []struct {
	name string
	run  func(in, out []uint8, w, h int)
}{
	{"Go", blur}, {"TwoPasses", TwoPasses}, {"Tiled", Tiled}, {"PerTile", PerTile}, {"Sliding", Sliding}, {"Automatic", Automatic},
}

func images(w, h int) (in, out []uint8) {
	in = make([]uint8, 3*(w+2)*(h+2))
	_, _ = rand.NewChaCha8([32]byte{}).Read(in) // it never fails
	return in, make([]uint8, 3*w*h)
}

func TestEveryScheduleGivesTheSameImage(t *testing.T) {
	for _, size := range [][2]int{{0, 0}, {1, 1}, {198, 98}, {1400, 300}} {
		w, h := size[0], size[1]
		in, want := images(w, h)
		blur(in, want, w, h)
		for _, lesson := range lessons {
			got := make([]uint8, len(want))
			if lesson.run(in, got, w, h); !bytes.Equal(got, want) {
				t.Errorf("%s differs from Go at %d by %d", lesson.name, w, h)
			}
		}
	}
}

func TestThePageQuotesThisPackage(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r", "")
	}
	source := read("blur.go")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../tutorial-schedules.md"), -1)
	if len(blocks) != len(lessons) {
		t.Errorf("the page has %d pieces of code, want %d", len(blocks), len(lessons))
	}
	for _, block := range blocks {
		if !strings.Contains(source, block[1]) {
			t.Errorf("blur.go does not have\n%s", block[1])
		}
	}
}

func BenchmarkBlur(b *testing.B) {
	const w, h = 6000, 4000
	in, out := images(w, h)
	for _, lesson := range lessons {
		b.Run(lesson.name, func(b *testing.B) {
			lesson.run(in, out, w, h) // the first call compiles
			for b.Loop() {
				lesson.run(in, out, w, h)
			}
		})
	}
}
