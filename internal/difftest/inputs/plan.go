package inputs

// This file chooses what each call of a series tries.

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/difftest/call"
)

// A plan is one call in outline.
type plan struct {
	sizes   []int // the largest size is one of these
	even    bool  // but all are about the same, and fill the volume
	values  flavor
	overlap overlap
	short   bool // a slice is shorter than the Spec says, or a pointer is nil
}

type overlap int

const (
	separate  overlap = iota
	identical         // two arguments start at one address
	shifted           // one starts a few elements into another
)

// Sizes on both sides of each vector width, and of a reduction's block.
var (
	tiny   = []int{1, 2, 3, 4, 5, 7, 8, 9}
	small  = []int{15, 16, 17, 31, 32, 33, 37, 47}
	medium = []int{63, 64, 65, 97, 127, 128, 129, 200, 255, 256, 257}
	blocks = []int{1023, 1024, 1025, 1100, 2048, 2049, 3100}
)

// plans is in order of worth, so that a short series is still a good one.
var plans = []plan{
	{sizes: medium, values: mixed},
	{sizes: small, values: special},
	{sizes: small, values: modest, overlap: shifted},
	{sizes: blocks, values: modest},
	{sizes: blocks, even: true, values: mixed},
	{sizes: tiny, values: mixed},
	{sizes: []int{0}, values: mixed},
	{sizes: medium, values: modest, overlap: identical},
	{sizes: small, values: modest, short: true},
	{sizes: tiny, values: special},
	{sizes: medium, values: wide},
	{sizes: small, values: modest},
	{sizes: medium, values: mixed, overlap: shifted},
}

// planOf returns the plan of a series' call. The best comes first. The seed
// turns the others, so that many short series try them all.
func planOf(call int, seed uint64) plan {
	if call %= len(plans); call == 0 {
		return plans[0]
	}
	others := plans[1:]
	return others[(uint64(call-1)+seed)%uint64(len(others))]
}

// Limits bound a series of calls.
type Limits struct {
	Calls  int // how many
	Volume int // about the most that the product of a call's sizes may be
	Seed   uint64
}

// Calls returns the calls of s.Trials.
func (s *Spec) Calls(sig call.Signature, limits Limits) iter.Seq[*call.Call] {
	return func(yield func(*call.Call) bool) {
		s.Trials(sig, limits)(func(t *Trial) bool { return yield(t.Call) })
	}
}

// Trials returns a series of calls. If the volume allows sizes beyond a few
// blocks, the last call has them, so that it starts threads.
func (s *Spec) Trials(sig call.Signature, limits Limits) iter.Seq[*Trial] {
	return func(yield func(*Trial) bool) {
		for i := range limits.Calls {
			source := rand.NewPCG(limits.Seed, uint64(i))
			random := rand.New(source)
			p := planOf(i, limits.Seed)
			if i == limits.Calls-1 && limits.Volume > 2*slices.Max(blocks) {
				p = plan{sizes: []int{limits.Volume - 1 - random.IntN(limits.Volume/4)}, even: random.IntN(2) == 0, values: modest}
			}
			sizes := s.chooseSizes(p, limits.Volume, random)
			if !yield(recipe{s, sig, p, sizes, *source}.follow(model{})) {
				return
			}
		}
	}
}

// defaultSize is the length of every slice that the Spec does not mention.
const defaultSize = "n"

// chooseSizes gives one size a value from the plan, and shares what is left of
// the volume among the others.
func (s *Spec) chooseSizes(p plan, volume int, random *rand.Rand) map[string]int {
	free := slices.DeleteFunc(slices.Clone(s.sizes), func(name string) bool { return s.fixed[name] != nil })
	if len(free) == 0 {
		free = []string{defaultSize}
	}
	random.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	slices.SortStableFunc(free, func(a, b string) int { return s.bound(b) - s.bound(a) })
	sizes := map[string]int{}
	first := min(pick(random, p.sizes), volume)
	bounded := slices.DeleteFunc(slices.Clone(free), func(name string) bool { return s.below[name] == nil })
	even := int(math.Pow(float64(volume), 1/float64(max(len(free)-len(bounded), 1))))
	room := min(volume, 24*max(first, 8))
	for i, name := range free {
		size := first
		if i > 0 {
			size = min(pick(random, slices.Concat(tiny, small)), room)
		}
		if p.even && !slices.Contains(bounded, name) {
			size = even/2 + 1 + random.IntN(even)
		}
		size %= s.bound(name)
		sizes[name], room = size, max(room/max(size, 1), 1)
	}
	if _, ok := sizes[defaultSize]; !ok && s.fixed[defaultSize] == nil {
		sizes[defaultSize] = first
	}
	return sizes
}

// bound returns a number above every value of a size.
func (s *Spec) bound(size string) int {
	if e := s.below[size]; e != nil {
		bound, _ := evaluate(e, func(string) int { return 1 })
		return max(bound, 1)
	}
	return math.MaxInt32
}

func describeSizes(names []string, size func(string) int) string {
	var parts []string
	for _, name := range names {
		parts = append(parts, fmt.Sprintf("%s=%d", name, size(name)))
	}
	return strings.Join(parts, " ")
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }
