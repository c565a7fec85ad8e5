// Package autodiff turns the IR of a kernel into the IR of its derivative, which
// is then compiled like any kernel.
//
// It works before reductions are recognised and math functions are inlined. So
// its input has only plain loops and branches, with Go's order, and what it
// emits is right in that order. Whether a derived loop may run in parallel is
// left for dependence analysis to prove: see [ir.Derived].
//
// A derivative's call record is two of the kernel's, one after the other. The
// second holds the shadows: each tangent, adjoint or seed is in the place of
// the argument or result that it belongs to.
//
// Both modes start from activity.go, mirror.go and rules.go. Forward mode is
// tangent.go. Reverse mode, in adjoint.go, has three steps:
//
//   - structure.go, while.go, checkpoint.go, winner.go and pointers.go bring the
//     kernel into a form that can be walked backwards;
//   - the walk asks primal.go for the kernel's values, and a sweep then saves
//     just those that cannot be had again;
//   - gather.go rearranges the additions to shadows, so that loops stay parallel.
package autodiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A derivation is what both modes know about a function.
type derivation struct {
	f     *ir.Func
	named []span
	*activity
	*mirror
}

// A span is the place of a named parameter in the call record.
type span struct{ start, end int64 }

func (d *derivation) isNamed(offset int64) bool {
	return slices.ContainsFunc(d.named, func(s span) bool { return s.start <= offset && offset < s.end })
}

// IsRequested reports whether f names parameters to differentiate.
func IsRequested(f *ir.Func) bool { return slices.ContainsFunc(f.Directives, isGrad) }

func isGrad(d ir.Directive) bool { return d.Name == "grad" }

// namedSpans reads the directives, which the frontend has spelt as "start:end".
func namedSpans(f *ir.Func) (spans []span) {
	for _, directive := range f.Directives {
		if !isGrad(directive) {
			continue
		}
		for word := range strings.FieldsSeq(directive.Text) {
			var s span
			if _, err := fmt.Sscanf(word, "%d:%d", &s.start, &s.end); err != nil {
				refuse(directive.Pos, "%q is no place in the call record", word)
			}
			spans = append(spans, s)
		}
	}
	return spans
}

// derive runs one mode on f, and doubles its record. The result names the
// shadows too, so that it can be differentiated again.
func derive(f *ir.Func, suffix string, mode func(*derivation)) (err error) {
	defer ir.Catch(&err)
	d := &derivation{f: f, named: namedSpans(f)}
	d.mirror = newMirror(d)
	mode(d)
	d.finish()
	var words []string
	for _, s := range d.named {
		words = append(words, fmt.Sprintf("%d:%d %d:%d", s.start, s.end, s.start+f.RecordSize, s.end+f.RecordSize))
	}
	f.Directives = []ir.Directive{{Name: "grad", Text: strings.Join(words, " "), Pos: f.Pos}}
	f.Name, f.RecordSize = f.Name+suffix, 2*f.RecordSize
	return nil
}

// refuse abandons the derivation.
func refuse(pos ir.Pos, format string, args ...any) { panic(ir.Errorf(pos, format, args...)) }

// emitLike emits an operation that has no regions again, on other arguments.
func emitLike(b *ir.Builder, op *ir.Op, args ...*ir.Value) *ir.Op {
	copied := b.Emit(op.Code, ir.Types(op.Results), args...)
	copied.Flags, copied.Imm, copied.Name, copied.Buffer, copied.Pos = op.Flags, op.Imm, op.Name, op.Buffer, op.Pos
	for i, v := range op.Results {
		copied.Results[i].Name = v.Name
	}
	return copied
}

func mapped[T, U any](list []T, image func(T) U) []U {
	images := make([]U, len(list))
	for i, x := range list {
		images[i] = image(x)
	}
	return images
}
