package frontend

// This file lowers lists of statements and the jumps among them. A forward goto
// leaves a Scope that ends at its label; a backward one repeats a Loop that
// starts there. A goto that would enter such a region is refused.

import (
	"cmp"
	"go/ast"
	"go/token"
	"maps"
	"slices"

	"github.com/weft-go/weft/internal/ir"
)

// A jumpKey is a break, continue, goto or return, with its label if it has one.
type jumpKey struct {
	keyword token.Token
	label   string
}

// A target emits a jump.
type target func()

func (l *lowering) leaving(j *join) target { return func() { l.leave(j) } }

// aim says where a keyword jumps, alone or with the label, until restore is called.
func (l *lowering) aim(keyword token.Token, label string, to target) (restore func()) {
	targets, bare := l.frame.targets, jumpKey{keyword, ""}
	outer := targets[bare]
	targets[bare], targets[jumpKey{keyword, label}] = to, to
	return func() {
		delete(targets, jumpKey{keyword, label})
		targets[bare] = outer
	}
}

// jumps lists, in a fixed order, those that could leave a loop that starts now.
func (f *frame) jumps() []jumpKey {
	keys := slices.SortedFunc(maps.Keys(f.targets), func(a, b jumpKey) int {
		return cmp.Or(cmp.Compare(a.keyword, b.keyword), cmp.Compare(a.label, b.label))
	})
	return slices.DeleteFunc(keys, func(key jumpKey) bool { return key.label == "" && key.keyword != token.RETURN })
}

func keyOf(s *ast.BranchStmt) jumpKey {
	if s.Label == nil {
		return jumpKey{s.Tok, ""}
	}
	return jumpKey{s.Tok, s.Label.Name}
}

func (l *lowering) jump(key jumpKey) {
	to := l.frame.targets[key]
	if to == nil {
		l.refuse("goto %s enters the middle of a loop that another goto makes; write that loop with for", key.label)
	}
	to()
}

// mayJump reports whether node has a statement that makes the jump.
func mayJump(node ast.Node, key jumpKey) (found bool) {
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BranchStmt:
			found = found || keyOf(node) == key
		case *ast.ReturnStmt:
			found = found || key.keyword == token.RETURN
		case ast.Expr:
			return false
		}
		return !found
	})
	return found
}

// A gotoLabel is a label in a list of statements, with the first and last of
// them that go to it.
type gotoLabel struct {
	name            string
	at, first, last int
}

func gotoLabels(list []ast.Stmt) []gotoLabel {
	var labels []gotoLabel
	for at, s := range list {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = labeled.Stmt.(*ast.LabeledStmt) {
			label := gotoLabel{labeled.Label.Name, at, len(list), -1}
			for i, s := range list {
				if mayJump(s, jumpKey{token.GOTO, label.name}) {
					label.first, label.last = min(label.first, i), i
				}
			}
			labels = append(labels, label)
		}
	}
	return labels
}

func (l *lowering) statements(list []ast.Stmt) { l.stretch(list, 0, gotoLabels(list)) }

// stretch lowers list from start on. labels has those whose regions are still to be made.
func (l *lowering) stretch(list []ast.Stmt, start int, labels []gotoLabel) {
	for i := start; i < len(list) && !l.stopped(); i++ {
		if k := slices.IndexFunc(labels, func(g gotoLabel) bool { return g.at == i && g.last >= i }); k >= 0 {
			rest := slices.Clone(labels)
			rest[k].last = -1
			l.gotoLoop(list[i], labels[k].name, func() { l.stretch(list, i, rest) })
			return
		}
		k := outermostForward(labels, i, len(list))
		if k < 0 {
			l.stmt(list[i])
			continue
		}
		l.scope(func(j *join) {
			defer l.aim(token.GOTO, labels[k].name, l.leaving(j))()
			l.stretch(list[:labels[k].at], i, slices.Delete(slices.Clone(labels), k, k+1))
		})
		i = labels[k].at - 1
	}
}

// outermostForward picks, among the labels up to end, the one whose Scope must
// start at statement i: one that i goes to, or a later one whose Scope would
// cross that one's. It returns -1 if there is none.
func outermostForward(labels []gotoLabel, i, end int) int {
	found, covered := -1, i+1
	for k, g := range labels {
		if g.at > i && g.at <= end && g.first >= i && g.first < covered {
			found, covered = k, g.at
		}
	}
	return found
}

func (l *lowering) gotoLoop(labeled ast.Stmt, label string, fill func()) {
	for inner := labeled.(*ast.LabeledStmt); inner.Label.Name != label; labeled = inner {
		inner = inner.Stmt.(*ast.LabeledStmt)
	}
	l.at(labeled.Pos())
	exit := l.openJoin(ir.Loop)
	l.emitLoop(exit, l.iterate(labeled, func() {
		l.scope(func(again *join) {
			defer l.aim(token.GOTO, label, l.leaving(again))()
			fill()
			l.leave(exit)
		})
	}))
}
