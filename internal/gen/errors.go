package gen

// This file puts errors in the form and order in which compilers print them.

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"slices"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/ir"
)

// mostErrors bounds a report: one mistake in a type can cause thousands.
const mostErrors = 30

// tidy sorts the errors that err joins, drops repeats and shortens their paths.
func (l *loader) tidy(err error) error {
	var placed []frontend.Error
	var errs []error
	for _, leaf := range leaves(err) {
		if e, ok := leaf.(*frontend.Error); ok { //nolint:errorlint // a wrapped one has more to say
			placed = append(placed, frontend.Error{Pos: l.relativePosition(e.Pos), Msg: e.Msg})
		} else {
			errs = append(errs, leaf)
		}
	}
	slices.SortStableFunc(placed, func(a, b frontend.Error) int { return comparePositions(a.Pos, b.Pos) })
	for i := range placed {
		errs = append(errs, &placed[i])
	}
	seen := map[string]bool{}
	errs = slices.DeleteFunc(errs, func(e error) bool {
		repeated := seen[e.Error()]
		seen[e.Error()] = true
		return repeated
	})
	if more := len(errs) - mostErrors; more > 0 {
		errs = append(errs[:mostErrors], fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

func leaves(err error) (errs []error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			errs = append(errs, leaves(inner)...)
		}
	} else if err != nil {
		errs = append(errs, err)
	}
	return errs
}

func comparePositions(a, b token.Position) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), a.Line-b.Line, a.Column-b.Column)
}

func (l *loader) relativePosition(pos token.Position) token.Position {
	pos.Filename = l.relative(pos.Filename)
	return pos
}

// relative shortens a path, if starting from the loader's directory does.
func (l *loader) relative(file string) string {
	if short, err := filepath.Rel(l.Dir, file); err == nil && len(short) < len(file) {
		return short
	}
	return file
}

func shortPosition(pos token.Position) string {
	return fmt.Sprintf("%s:%d", filepath.Base(pos.Filename), pos.Line)
}

// position finds the file of a place in the IR of one of u's kernels.
func (u *unit) position(pos ir.Pos) token.Position {
	file := pos.File
	if pkg, base := path.Split(file); pkg == "" {
		file = filepath.Join(u.Dir, base)
	} else if other := u.dependency(path.Clean(pkg)); other != nil {
		file = filepath.Join(other.Dir, base)
	}
	return token.Position{Filename: file, Line: pos.Line, Column: pos.Col}
}

// place gives an *ir.Error the path of its file.
func (u *unit) place(err error) error {
	if e, ok := errors.AsType[*ir.Error](err); ok {
		return &frontend.Error{Pos: u.position(e.Pos), Msg: e.Msg}
	}
	return err
}
