// Package field provides grids of one to four dimensions whose memory layout
// is chosen apart from the code that uses them:
//
//	heat, err := field.New2[float32](field.Pointer(64, 64).Dense(16, 16))
//
//	//weft:kernel
//	func cool(heat *field.Grid2[float32]) {
//		//weft:parallel
//		for i, j := range heat.Cells() {
//			heat.Set(i, j, heat.At(i, j)/2)
//		}
//	}
//
// A cell is a number, a boolean, or an array or struct of those. An inactive
// cell reads as zero. Writing a cell activates its block: the child of the last
// level that is not dense. In a layout of dense levels, all cells are always active.
//
// The methods are ordinary Go, and in a kernel they become address arithmetic
// for the layout at hand. Coordinates out of range panic with a [runtime.Error].
// A field is safe for concurrent use: calls that share one take turns.
//
// A field that a kernel has used on a GPU stays there. Its cells come back when
// Go code or another device next needs them.
package field

import (
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"github.com/weft-go/weft/internal/layout"
	"github.com/weft-go/weft/internal/storage"
)

// ErrExhausted is in the error of a write, or of making a field, that needs more
// memory than [Layout.Limit] allows or the machine has. A write panics with it,
// unless it is in a kernel that was called on a device.
var ErrExhausted = storage.ErrExhausted

type point = layout.Point

// A grid is what fields of all ranks share; R is an array as long as the rank. The
// compiler knows the methods in this file by name, and does not read their
// source: see internal/frontend/grid.go.
type grid[T, R any] struct{ handle storage.Handle[T] }

func (g *grid[T, R]) init(l Layout) error {
	if err := g.handle.Init(l.spec, reflect.TypeFor[R]().Len()); err != nil {
		return fmt.Errorf("field: layout %q of %v: %w", l, reflect.TypeFor[T](), err)
	}
	return nil
}

func (g *grid[T, R]) at(p point) (cell T) {
	g.handle.Store().Read(&p, unsafe.Pointer(&cell))
	return cell
}

func (g *grid[T, R]) set(p point, cell T) { g.handle.Store().Write(&p, unsafe.Pointer(&cell)) }
func (g *grid[T, R]) active(p point) bool { return g.handle.Store().Active(&p) }
func (g *grid[T, R]) activate(p point)    { g.handle.Store().Activate(&p) }
func (g *grid[T, R]) deactivate(p point)  { g.handle.Store().Deactivate(&p) }
func (g *grid[T, R]) length(p point) int  { return g.handle.Store().Len(&p) }

func (g *grid[T, R]) cells() iter.Seq[point] { return g.handle.Store().Cells }

// Bounds returns the range of coordinates on an axis: from lo up to, but not including, hi.
func (g *grid[T, R]) Bounds(axis int) (lo, hi int) {
	plan := g.handle.Store().Plan
	lo = plan.Lo[:plan.Rank][axis]
	return lo, lo + plan.Extent[axis]
}

// Clear makes every cell zero and, unless the layout is dense, inactive. The
// field keeps the memory for later writes.
func (g *grid[T, R]) Clear() { g.handle.Store().Clear() }

// Layout returns the layout that the field was made with. It is not for kernels.
func (g *grid[T, R]) Layout() Layout { return Layout{g.handle.Store().Spec} }

// Bytes returns the memory that the field holds, with its tables and its room to
// grow. A copy on a GPU takes as much. It is not for kernels.
func (g *grid[T, R]) Bytes() int { return g.handle.Store().Bytes() }

// Release brings the field back from a GPU, if it is on one, and frees its memory
// there. The garbage collector frees that too, but late. It is not for kernels.
func (g *grid[T, R]) Release() error { return g.handle.Store().Release() }
