package main

// This file words the compiler's remarks for people. One loop of the source may
// have become several, by a schedule or by being copied, each with its own verdict.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/ir"
)

// remarksOn compiles a kernel, and returns its remarks by position and then by pass.
func remarksOn(source *ir.Func, o compile.Options) ([]ir.Remark, error) {
	w := wording{names: map[ir.Pos]string{}, seen: map[ir.Remark]bool{}}
	for op := range source.Body.All() {
		if op.Code.IsLoop() {
			w.names[op.Pos] = op.Name
		}
	}
	after := o.After
	o.After = func(pass string, f *ir.Func, took time.Duration) {
		if w.addNew(f); after != nil {
			after(pass, f, took)
		}
	}
	_, err := compile.Run(source, o)
	if err == nil && compile.IsDistributed(source) {
		err = w.addDistribution(source)
	}
	slices.SortStableFunc(w.remarks, func(a, b ir.Remark) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col)
	})
	return w.remarks, err
}

type wording struct {
	names   map[ir.Pos]string // of the source's loops
	seen    map[ir.Remark]bool
	remarks []ir.Remark
}

func (w *wording) addDistribution(source *ir.Func) error {
	plan, err := compile.Distribute(source)
	if err == nil {
		w.addNew(plan.Host)
	}
	return err
}

// addNew adds the remarks of one pass, without repeats.
func (w *wording) addNew(f *ir.Func) {
	judged := map[ir.Remark]bool{} // loops, as remarks with no text
	for _, part := range slices.Concat([]*ir.Func{f}, f.Tasks) {
		for _, r := range part.Remarks {
			if r.Loop = copyNumber.ReplaceAllString(r.Loop, ""); w.seen[r] {
				continue
			}
			w.seen[r] = true
			w.retract(r)
			if loop := (ir.Remark{Pos: r.Pos, Loop: r.Loop}); r.Loop != "" {
				r.Text, judged[loop] = w.name(r, judged[loop]), true
			}
			w.remarks = append(w.remarks, r)
		}
	}
}

// copyNumber tells a loop from another of its name around it.
var copyNumber = regexp.MustCompile(`_\d+$`)

// obstacle matches what the passes say of a loop that is not independent.
var obstacle = regexp.MustCompile(`^loop stays (scalar|in order): |keeps this loop serial`)

// success matches what they say of one that runs in parallel after all.
var success = regexp.MustCompile(`^loop (is vectorised|runs within the vectors|runs on threads)`)

// retract drops the obstacles that r repeats, or that no longer matter.
func (w *wording) retract(r ir.Remark) {
	overcome := success.MatchString(r.Text)
	cause := obstacle.ReplaceAllString(r.Text, "")
	w.remarks = slices.DeleteFunc(w.remarks, func(old ir.Remark) bool {
		return old.Pos == r.Pos && old.Loop == "" && obstacle.MatchString(old.Text) && (overcome || obstacle.ReplaceAllString(old.Text, "") == cause)
	})
}

// name says which loop a verdict is on, where that is not plain.
func (w *wording) name(r ir.Remark, isCopy bool) string {
	subject, isNamed := "loop", r.Loop != w.names[r.Pos] && r.Loop != "loop"
	if isNamed {
		subject += " " + r.Loop
	} else if isCopy {
		subject = "the loop"
	}
	if isCopy {
		subject = "another copy of " + subject
	}
	return subject + strings.TrimPrefix(r.Text, "loop")
}
