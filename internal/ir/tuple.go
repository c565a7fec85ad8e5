package ir

// This file works on lists of values, such as those that a loop carries.

// Types lists the types of the values.
func Types(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

// Pick returns the values at the given indices.
func Pick(values []*Value, indices []int) []*Value {
	picked := make([]*Value, len(indices))
	for i, at := range indices {
		picked[i] = values[at]
	}
	return picked
}

// Place is the inverse of Pick: it puts each of picked at its index in values.
func Place(values []*Value, indices []int, picked []*Value) {
	for i, at := range indices {
		values[at] = picked[i]
	}
}

// Keep returns values less those whose key is not kept. The keys line up with the
// end of values, as a loop's results do with its arguments and its parameters.
func Keep(values, keys []*Value, keep func(*Value) bool) []*Value {
	kept := make([]*Value, 0, len(values))
	for i, v := range values {
		if k := i + len(keys) - len(values); k < 0 || keep(keys[k]) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Zeros returns a zero of each value's type.
func (f *Func) Zeros(like []*Value) []*Value {
	zeros := make([]*Value, len(like))
	for i, v := range like {
		zeros[i] = f.Zero(v.Type)
	}
	return zeros
}

// SelectAll is Select for each of otherwise and the matching one of then.
func (b *Builder) SelectAll(cond *Value, then, otherwise []*Value) []*Value {
	chosen := make([]*Value, len(otherwise))
	for i := range otherwise {
		chosen[i] = b.Select(cond, then[i], otherwise[i])
	}
	return chosen
}
