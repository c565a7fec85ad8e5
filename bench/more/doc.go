// Package more holds a second set of benchmark kernels, from other families
// than those of package kernels: float64, integers, triangles and three
// dimensions. Many are problems of PolyBench (Pouchet and Yuki), written afresh.
// They too are written as a Go programmer would write them first.
package more

//go:generate go run github.com/weft-go/weft/cmd/weft gen
