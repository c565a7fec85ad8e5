package frontend

// This file lowers the methods of package field. The layout is not known until
// the kernel is called, so each becomes a Request that names it, for package fields.

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/layout"
)

const fieldPath = "github.com/weft-go/weft/field"

// isBuiltIn reports whether a package counts as part of the language, and not of the user's program.
func isBuiltIn(path string) bool { return path == preludePath || path == fieldPath }

// A grid is the receiver of such a method.
type grid struct {
	cells *ir.Value // the base of its handle's slice, which names the field
	cell  types.Type
	rank  int64
}

// gridAt returns the field in p, which is a field.grid or embeds one.
func (l *lowering) gridAt(p place) grid {
	for namedOf(p.typ).Obj().Name() != "grid" {
		p = l.field(p, 0)
	}
	args := namedOf(p.typ).TypeArgs()
	if shape := l.shapes.of(args.At(0)); shape.pointers || shape.count > layout.MaxScalars {
		l.refuse("a field's cell must be at most %d numbers or booleans, and %s is not", layout.MaxScalars, l.spell(args.At(0)))
	}
	return grid{l.scalars(l.load(l.field(l.field(p, 0), 0)))[0], args.At(0), arrayLen(args.At(1))}
}

func (l *lowering) request(g grid, name string, results []ir.Type, args ...*ir.Value) []*ir.Value {
	op := l.Emit(ir.Request, results, append([]*ir.Value{g.cells}, args...)...)
	op.Name, op.Imm = name, g.rank
	return op.Results
}

// gridMethod lowers a call, if fn is one of the methods that are not compiled from their source.
func (l *lowering) gridMethod(fn *types.Func, args []value) (results []value, ok bool) {
	if fn.Pkg().Path() != fieldPath || fn.Signature().Recv() == nil {
		return nil, false
	}
	if name := fn.Name(); name == "Cells" {
		l.refuse("a kernel can call Cells only in a range clause: for ... := range f.Cells()")
	} else if namedOf(args[0].typ).Obj().Name() != "grid" || name == "update" || name == "push" {
		return nil, false
	}
	g := l.gridAt(l.deref(args[0]))
	var operands []*ir.Value
	for _, arg := range args[1:] {
		operands = append(operands, l.scalars(l.split(l.view(arg)))...)
	}
	zeros := l.scalars(l.gather(g.cell, func(leaf leaf) atom { return l.Func.Zero(leaf.typ) }))
	switch name := fn.Name(); name {
	case layout.At:
		cell := newValue(g.cell, l.request(g, name, ir.Types(zeros), operands...)...)
		if l.shapes.isBig(g.cell) {
			cell = l.spill(cell, "cell")
		}
		return []value{cell}, true
	case layout.Active:
		return []value{newValue(boolType, l.request(g, name, []ir.Type{ir.Bool}, operands...)...)}, true
	case layout.Length:
		return []value{newValue(intType, l.request(g, name, []ir.Type{ir.I64}, operands...)...)}, true
	case layout.Bounds:
		bounds := l.request(g, name, []ir.Type{ir.I64, ir.I64}, operands...)
		return []value{newValue(intType, bounds[0]), newValue(intType, bounds[1])}, true
	case layout.Set, layout.Activate:
		l.request(g, name, nil, operands...)
	case layout.Deactivate, layout.Clear:
		l.request(g, name, nil, append(operands, zeros...)...)
	default:
		l.refuse("a kernel cannot call a field's %s; do this in the caller", name)
	}
	return nil, true
}

// rangesOverCells returns f in "range f.Cells()", or nil.
func (l *lowering) rangesOverCells(s *ast.RangeStmt) *ast.SelectorExpr {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok || !l.frame.isMethodCall(call) {
		return nil
	}
	method := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if fn := l.frame.Info.Selections[method].Obj(); fn.Name() != "Cells" || fn.Pkg().Path() != fieldPath {
		return nil
	}
	return method
}

// rangeOverCells emits a For that stands for a loop over the active cells: see layout.Visit.
func (l *lowering) rangeOverCells(s *ast.RangeStmt, label string, method *ast.SelectorExpr) {
	l.callsFirst(method.X)
	g := l.gridAt(l.deref(*l.function(method).receiver))
	yield := l.typeOf(s.X).Underlying().(*types.Signature).Params().At(0).Type().Underlying().(*types.Signature)
	var names []string
	for _, e := range []ast.Expr{s.Key, s.Value} {
		if isWanted(e) {
			names = append(names, l.frame.text(e))
		}
	}
	l.at(s.Pos())
	l.scope(func(exit *join) {
		body := l.iterate(s, func() {
			l.Func.AddParam(l.Block, ir.I64)
			x := l.request(g, layout.Visit, slices.Repeat([]ir.Type{ir.I64}, int(g.rank)))
			var values []value
			for param := range yield.Params().Variables() {
				n := l.shapes.of(param.Type()).count
				values, x = append(values, newValue(param.Type(), x[:n]...)), x[n:]
			}
			l.assignRangeVariables(s, values)
			l.loopBlock(s.Body, label, exit)
		})
		l.emitFor(s, l.Int(0), l.Int(0), strings.Join(names, ""), body)
	})
}
