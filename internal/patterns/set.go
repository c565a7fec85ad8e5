package patterns

import "slices"

// A set holds some of a loop's variables, a bit for each slot. The empty set is
// nil. Sets are never changed, so most values share one with an argument.
type set []uint64

func setOf(slots ...int) set {
	var s set
	for _, slot := range slots {
		for len(s) <= slot/64 {
			s = append(s, 0)
		}
		s[slot/64] |= 1 << (slot % 64)
	}
	return s
}

func (s set) has(slot int) bool { return slot/64 < len(s) && s[slot/64]>>(slot%64)&1 != 0 }

func (s set) meets(t set) bool {
	for i := range min(len(s), len(t)) {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) covers(t set) bool {
	for i, word := range t {
		if word != 0 && (i >= len(s) || word&^s[i] != 0) {
			return false
		}
	}
	return true
}

func (s set) union(t set) set {
	if s.covers(t) {
		return s
	}
	if t.covers(s) {
		return t
	}
	if len(s) < len(t) {
		s, t = t, s
	}
	u := slices.Clone(s)
	for i, word := range t {
		u[i] |= word
	}
	return u
}

func (s set) minus(t set) set {
	if t.covers(s) {
		return nil
	}
	u := slices.Clone(s)
	for i := range min(len(s), len(t)) {
		u[i] &^= t[i]
	}
	return u
}
