package shrink

// This file lists the edits to try. It leaves alone what makes a random kernel
// valid: the counting that ends a loop, the subscripts that keep iterations
// apart, and the wrappers that keep a value the same as Go's.

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/difftest/portable"
)

// A file is source with its syntax.
type file struct {
	source string
	*ast.File
}

func (f file) offset(p token.Pos) int { return int(p - f.FileStart) }

func (f file) text(n ast.Node) string { return f.source[f.offset(n.Pos()):f.offset(n.End())] }

const parallel = "//weft:parallel"

// replace returns the edit that puts text for n, and for its directive if it has one.
func (f file) replace(n ast.Node, text string) edit {
	start := f.offset(n.Pos())
	if before, ok := strings.CutSuffix(strings.TrimRight(f.source[:start], " \t\n"), parallel); ok {
		start = len(before)
	}
	return edit{start, f.offset(n.End()), text}
}

func (f file) isParallel(n ast.Node) bool { return f.replace(n, "").start != f.offset(n.Pos()) }

type proposer struct {
	file
	info  *types.Info
	pkg   *types.Package
	edits []edit
}

var directive = regexp.MustCompile(`(?m)^\s*//(weft:parallel|weft:schedule.*| .*)\n`)

func propose(source string) []edit {
	pkg, err := portable.Check(source)
	if err != nil {
		return nil
	}
	p := &proposer{file: file{source, pkg.Files[0]}, info: pkg.Info, pkg: pkg.Types}
	for _, at := range directive.FindAllStringIndex(source, -1) {
		p.edits = append(p.edits, edit{at[0], at[1], ""})
	}
	for _, decl := range p.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && !isWrapper(fn.Name) && !strings.Contains(p.doc(fn), "associative") {
			p.signature(fn)
			p.walk(fn.Body, nil)
		}
	}
	return p.edits
}

func (f file) doc(fn *ast.FuncDecl) string {
	if fn.Doc == nil {
		return ""
	}
	return f.text(fn.Doc)
}

func (p *proposer) add(n ast.Node, text string) { p.edits = append(p.edits, p.replace(n, text)) }

// signature proposes to drop each parameter and result of a kernel.
func (p *proposer) signature(fn *ast.FuncDecl) {
	if !strings.Contains(p.doc(fn), "//weft:kernel") {
		return
	}
	for _, list := range []*ast.FieldList{fn.Type.Params, fn.Type.Results} {
		for i := 0; list != nil && i < len(list.List); i++ {
			e := p.replace(list.List[i], "")
			if p.source[e.end] == ',' {
				e.end++
			}
			p.edits = append(p.edits, e)
		}
	}
}

// walk proposes edits within root. The subscripts of the owned slices stay.
func (p *proposer) walk(root ast.Node, owned []string) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ForStmt:
			p.loop(n, n.Body, owned)
			return false
		case *ast.RangeStmt:
			p.loop(n, n.Body, owned)
			return false
		case *ast.BlockStmt:
			p.statements(n.List)
		case *ast.CaseClause:
			p.statements(n.Body)
		case *ast.IfStmt:
			p.branches(n)
		case *ast.IndexExpr:
			p.expression(n)
			return !slices.Contains(owned, p.base(n))
		case *ast.SliceExpr:
			return !slices.Contains(owned, p.base(n))
		case ast.Expr:
			p.expression(n)
		}
		return true
	})
}

func (p *proposer) base(e ast.Expr) string {
	return strings.Trim(strings.Split(p.text(e), "[")[0], "&(")
}

func (p *proposer) loop(loop ast.Stmt, body *ast.BlockStmt, owned []string) {
	if p.isParallel(loop) {
		owned = slices.Concat(owned, p.written(body))
	}
	list := body.List
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		if key, ok := loop.Key.(*ast.Ident); ok && key.Name != "_" {
			p.add(loop, "var "+key.Name+" "+p.spell(p.info.TypeOf(key))+"\n"+p.inside(body))
		} else {
			p.add(loop, p.inside(body))
		}
	case *ast.ForStmt:
		if loop.Init != nil {
			p.add(loop, p.text(loop.Init)+"\n"+p.inside(body))
		} else {
			list = list[min(1, len(list)):]
		}
	}
	p.walk(&ast.BlockStmt{List: list}, owned)
}

// written lists the slices that body stores to, or takes pointers or views of.
func (p *proposer) written(body *ast.BlockStmt) (bases []string) {
	for node := range ast.Preorder(body) {
		switch n := node.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				bases = append(bases, p.base(target))
			}
		case *ast.IncDecStmt:
			bases = append(bases, p.base(n.X))
		case *ast.SliceExpr, *ast.UnaryExpr:
			bases = append(bases, p.base(n.(ast.Expr)))
		}
	}
	return bases
}

func (p *proposer) inside(b *ast.BlockStmt) string {
	return strings.TrimSpace(p.source[p.offset(b.Lbrace)+1 : p.offset(b.Rbrace)])
}

func (p *proposer) statements(list []ast.Stmt) {
	for _, s := range list {
		p.add(s, "")
		if clause, ok := s.(*ast.SwitchStmt); ok {
			for _, c := range clause.Body.List {
				p.add(s, p.source[p.offset(c.(*ast.CaseClause).Colon)+1:p.offset(c.End())])
			}
		}
	}
}

func (p *proposer) branches(s *ast.IfStmt) {
	init := ""
	if s.Init != nil {
		init = p.text(s.Init) + "\n"
	}
	p.add(s, init+p.inside(s.Body))
	if s.Else == nil {
		return
	}
	p.edits = append(p.edits, edit{p.offset(s.Body.End()), p.offset(s.End()), ""})
	if block, ok := s.Else.(*ast.BlockStmt); ok {
		p.add(s, init+p.inside(block))
	} else {
		p.add(s, init+p.text(s.Else))
	}
}

// expression proposes to replace e by one of its parts, or by a constant.
func (p *proposer) expression(e ast.Expr) {
	of := p.info.Types[e]
	if _, isName := e.(*ast.Ident); isName || !of.IsValue() || of.Value != nil || isWrapped(e) {
		return
	}
	for node := range ast.Preorder(e) {
		part, ok := node.(ast.Expr)
		if !ok || part == e || !p.info.Types[part].IsValue() || p.isFloatProduct(part) {
			continue
		}
		text := p.text(part)
		if t := p.info.TypeOf(part); types.Identical(t, of.Type) {
			if _, binary := part.(*ast.BinaryExpr); binary {
				text = "(" + text + ")"
			}
			p.add(e, text)
		} else if is(t, types.IsInteger) && is(of.Type, types.IsInteger|types.IsFloat) || is(t, types.IsFloat) && is(of.Type, types.IsFloat) {
			p.add(e, p.spell(of.Type)+"("+text+")")
		}
	}
	switch {
	case is(of.Type, types.IsBoolean):
		p.add(e, "true")
	case is(of.Type, types.IsNumeric):
		p.add(e, "1")
		p.add(e, p.spell(of.Type)+"(1)")
	}
}

func (p *proposer) spell(t types.Type) string { return types.TypeString(t, types.RelativeTo(p.pkg)) }

func is(t types.Type, kinds types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

func (p *proposer) isFloatProduct(e ast.Expr) bool {
	product, ok := ast.Unparen(e).(*ast.BinaryExpr)
	return ok && product.Op == token.MUL && is(p.info.TypeOf(e), types.IsFloat) && !strings.Contains(p.source, "//weft:nofma")
}

func isWrapper(name *ast.Ident) bool { return name.Name == "within" || name.Name == "number" }

func isWrapped(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	name, ok := call.Fun.(*ast.Ident)
	return ok && isWrapper(name)
}
