package frontend

import "go/types"

// A Recipe is a Go expression, such as fmt.Sprintf("bad size %d", n), whose
// run-time scalars come from the kernel as uint64 details.
type Recipe struct {
	IsError bool // it may be what an ErrorResult holds
	parts   []any
}

// A detail is the part of a recipe that stands for the kth uint64.
type detail int

// Source spells the recipe. qualify names a package, and must see to it that
// the package is imported; details spells the kth detail, of type uint64.
func (r Recipe) Source(qualify types.Qualifier, details func(k int) string) string {
	return ""
}
