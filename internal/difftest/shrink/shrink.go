// Package shrink reduces a Go file to a small one that still shows a failure.
//
// It tries the edits that remove the most text first. An edit is followed by a
// clean-up of what it leaves undefined or unused, so a statement can go even
// when others depend on it.
package shrink

import (
	"go/format"
	"slices"
	"time"
)

// A Test reports which of the files still fail. It gets several at once, as
// Go compiles them about as fast as one.
type Test func(sources []string) []bool

// batch is how many edits are tested at once.
const batch = 16

// Shrink returns the smallest failing file that it finds by the deadline.
func Shrink(source string, test Test, deadline time.Time) string {
	s := &shrinker{source: source, test: test, tried: map[string]bool{}}
	for limit, progress := len(source), false; time.Now().Before(deadline); {
		edits, texts := s.next(limit)
		if edits == nil && !progress {
			break
		} else if edits == nil {
			limit, progress = len(s.source), false
			continue
		}
		limit = edits[len(edits)-1].saving()
		progress = s.take(edits, texts) || progress
	}
	return s.source
}

type shrinker struct {
	source string
	test   Test
	tried  map[string]bool // files, and edits as they read
}

// next returns a batch of untried edits that save up to limit bytes each, and
// the files that they make.
func (s *shrinker) next(limit int) (chosen []edit, texts []string) {
	edits := propose(s.source)
	slices.SortStableFunc(edits, func(a, b edit) int { return b.saving() - a.saving() })
	for _, e := range edits {
		if e.saving() > limit {
			continue
		}
		if text := s.apply(e); text != "" && !s.tried[text] {
			s.tried[text], chosen, texts = true, append(chosen, e), append(texts, text)
		}
		if len(chosen) == batch {
			break
		}
	}
	return chosen, texts
}

// apply returns the file that the edits make, or "" if it is no smaller or is not Go.
func (s *shrinker) apply(edits ...edit) string {
	text, err := format.Source([]byte(tidy(splice(s.source, edits))))
	if err != nil || len(text) >= len(s.source) {
		return ""
	}
	return string(text)
}

// take keeps as many of the edits as leave the failure in place.
func (s *shrinker) take(edits []edit, texts []string) bool {
	var good []edit
	var best string
	for i, fails := range s.test(texts) {
		if fails && !slices.ContainsFunc(good, edits[i].overlaps) {
			if good = append(good, edits[i]); best == "" {
				best = texts[i]
			}
		}
	}
	var combined []string
	for n := len(good); n > 1; n = n * 2 / 3 {
		if text := s.apply(good[:n]...); text != "" {
			combined = append(combined, text)
		}
	}
	if combined != nil {
		if i := slices.Index(s.test(combined), true); i >= 0 {
			best = combined[i]
		}
	}
	if best != "" {
		s.source = best
	}
	return best != ""
}

// An edit replaces bytes of the source.
type edit struct {
	start, end int
	text       string
}

func (e edit) saving() int { return e.end - e.start - len(e.text) }

func (e edit) overlaps(other edit) bool { return e.start < other.end && other.start < e.end }

// splice makes the edits, apart from any that overlaps an earlier one.
func splice(source string, edits []edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	text, done := "", 0
	for _, e := range edits {
		if e.start >= done {
			text, done = text+source[done:e.start]+e.text, e.end
		}
	}
	return text + source[done:]
}
