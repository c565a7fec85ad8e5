// Package storage holds the memory of a field, and is the reference for what
// its operations mean.
//
// All of it is a few arrays without pointers, so that a GPU can have a copy.
// Each pointer level has a pool of nodes, named by number. Node 0 of a pool is
// all zeros and never written, and an absent child is node 0, so a read needs no
// branch. Inactive cells are zero too, and so is a node when it is freed.
//
// Compiled code reads and writes cells and flags itself. It asks for whatever
// changes the tables: see requests.go.
package storage

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

// A Handle is the part of a field that compiled code sees.
type Handle[T any] struct {
	cells  []T    // during a call, those of a dense layout, perhaps on a GPU
	server uint64 // the address of an ir.Server, at layout.ServerOffset
	store  *Store
}

// A Store is the state of one field. It is safe for concurrent use.
type Store struct {
	Spec layout.Spec
	Plan *layout.Plan

	parts []layout.Scalar // of a cell, each with its bytes together

	lock   sync.Mutex
	server ir.Server // itself
	arrays []array   // by layout.Array
	pools  []pool    // the root, then one for each pointer level
	copies *copies   // on a GPU, or nil
	memory ir.Memory // of that GPU, while a kernel on it waits for a request

	collected, listed bool // no flag has changed since
	trimmed           bool // no table is empty, but for those that reset has kept
	flagsChanged      bool // on the GPU, and they are still to be fetched
	listing           *listing
	unsupplied        []int // a buffer for supply
	coverage          coverage
}

// Init makes h an empty field.
func (h *Handle[T]) Init(spec layout.Spec, rank int) error {
	cell := layout.Cell{Size: int(reflect.TypeFor[T]().Size())}
	if !addScalars(&cell, reflect.TypeFor[T](), 0) || len(cell.Scalars) == 0 {
		return fmt.Errorf("a cell must be 1 to %d numbers or booleans, with no pointers, slices or strings", layout.MaxScalars)
	}
	plan, err := layout.NewPlan(spec, rank, cell)
	if err != nil {
		return err
	}
	s := &Store{Spec: spec, Plan: plan, arrays: make([]array, plan.Arrays()), pools: make([]pool, len(plan.Tables)+1)}
	s.server, h.store, h.server = s, s, ir.Address(unsafe.Pointer(&s.server))
	if s.parts = cell.Scalars; plan.Group == 1 {
		s.parts = []layout.Scalar{{Size: cell.Size}}
	}
	s.arrays[layout.News].grow(layout.NewsSize)
	for level := range s.pools {
		s.pools[level] = pool{shares: sharesOf(plan, level), digits: digitsOf(plan, level)}
		if err := s.extend(level, 1); err != nil {
			return err
		}
	}
	return nil
}

func addScalars(cell *layout.Cell, t reflect.Type, offset int) (ok bool) {
	size := int(t.Size())
	switch ok = true; t.Kind() {
	case reflect.Array:
		for i := 0; ok && size > 0 && i < t.Len(); i++ {
			ok = addScalars(cell, t.Elem(), offset+i*size/t.Len())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			ok = ok && addScalars(cell, field.Type, offset+int(field.Offset))
		}
	case reflect.Complex64, reflect.Complex128:
		cell.Scalars = append(cell.Scalars, layout.Scalar{Offset: offset, Size: size / 2}, layout.Scalar{Offset: offset + size/2, Size: size / 2})
	default:
		cell.Scalars, ok = append(cell.Scalars, layout.Scalar{Offset: offset, Size: size}), t.Kind() < reflect.Complex64
	}
	return ok && len(cell.Scalars) <= layout.MaxScalars
}

// ErrUnmade is the error of using the zero value of a field.
var ErrUnmade = errors.New("the field was not made by a New function of package field")

// Store returns the field's state.
func (h *Handle[T]) Store() *Store {
	if h.store == nil {
		panic(ErrUnmade)
	}
	return h.store
}

// Bytes returns the size of all the arrays.
func (s *Store) Bytes() int {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.bytes()
}

func (s *Store) bytes() (total int) {
	for _, a := range s.arrays {
		total += cap(a.data)
	}
	return total
}
