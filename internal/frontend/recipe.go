package frontend

// This file handles the values that only Go code can make: those of panics and
// errors. The kernel says which recipe to follow, and supplies its scalars.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A Recipe is a Go expression, such as fmt.Sprintf("bad size %d", n), whose
// run-time scalars come from the kernel as uint64 details.
type Recipe struct {
	IsPanic bool  // a fault may name it
	IsError bool  // it may be what an ErrorResult holds
	parts   []any // each a string of source, a detail, a types.Type or a reference
}

// A detail is the part of a recipe that stands for the kth uint64.
type detail int

// A reference is a package-level name.
type reference struct {
	pkg  *types.Package
	name string
}

// Source spells the recipe. qualify names a package, and must see to it that
// the package is imported; details spells the kth detail, of type uint64.
func (r Recipe) Source(qualify types.Qualifier, details func(k int) string) string {
	var text strings.Builder
	for _, part := range r.parts {
		switch part := part.(type) {
		case string:
			text.WriteString(part)
		case detail:
			text.WriteString(details(int(part)))
		case types.Type:
			text.WriteString(types.TypeString(part, qualify))
		case reference:
			if pkg := qualify(part.pkg); pkg != "" {
				text.WriteString(pkg + ".")
			}
			text.WriteString(part.name)
		}
	}
	return text.String()
}

func (r Recipe) String() string {
	return r.Source((*types.Package).Path, func(k int) string { return fmt.Sprintf("details[%d]", k) })
}

// The functions that a recipe may call. Their results depend on their arguments alone.
var (
	errorMakers = map[string]bool{"errors.New": true, "fmt.Errorf": true}
	formatters  = map[string]bool{
		"fmt.Sprint": true, "fmt.Sprintf": true, "fmt.Sprintln": true, "strconv.Itoa": true,
		"strconv.FormatInt": true, "strconv.FormatUint": true, "strconv.FormatFloat": true, "strconv.Quote": true,
	}
)

// A draft is a recipe with the values of its details.
type draft struct {
	*lowering
	parts   []any
	details []*ir.Value
}

func (l *lowering) recipeOf(e ast.Expr) *draft {
	d := &draft{lowering: l}
	d.expression(e)
	l.at(e.Pos())
	return d
}

func (l *lowering) recipeOfValue(v value) *draft {
	d := &draft{lowering: l}
	d.value(v)
	return d
}

func (d *draft) add(parts ...any) { d.parts = append(d.parts, parts...) }

func (d *draft) expression(e ast.Expr) {
	e = ast.Unparen(e)
	d.at(e.Pos())
	name, t := d.frame.calleeName(e), d.typeOf(e)
	sum, _ := e.(*ast.BinaryExpr)
	variable, _ := d.frame.object(e).(*types.Var)
	_, evaluated := d.frame.ready[e]
	switch {
	case evaluated:
		d.value(d.expr(e))
	case d.frame.Info.Types[e].IsNil():
		d.add("nil")
	case d.constantOf(e) != nil:
		d.constant(d.constantOf(e), t)
	case variable != nil && isPackageLevel(variable) && d.canName(variable) && !has(t, types.IsNumeric|types.IsBoolean):
		d.find(variable)
		d.add(reference{variable.Pkg(), variable.Name()})
	case errorMakers[name] || formatters[name]:
		d.formatting(e.(*ast.CallExpr))
	case has(t, types.IsString) && sum != nil:
		d.expression(sum.X)
		d.add(" + ")
		d.expression(sum.Y)
	case has(t, types.IsString) && d.frame.converted(e) != nil && !is[*types.Slice](d.typeOf(d.frame.converted(e))):
		d.conversion(t, func() { d.expression(d.frame.converted(e)) })
	default:
		d.value(d.expr(e))
	}
}

func (d *draft) formatting(call *ast.CallExpr) {
	fn := d.frame.object(call.Fun)
	d.add(reference{fn.Pkg(), fn.Name()}, "(")
	for i, arg := range call.Args {
		if i > 0 {
			d.add(", ")
		}
		if i == len(call.Args)-1 && call.Ellipsis.IsValid() {
			d.spread(arg)
		} else {
			d.expression(arg)
		}
	}
	d.add(")")
}

// spread lists the arguments that a helper such as panicf passes on.
func (d *draft) spread(e ast.Expr) {
	s := d.sliceOf(d.expr(e), e)
	n, known := s.len.Int()
	if !known {
		d.refuseRecipe(d.typeOf(e))
	}
	for i := range n {
		d.value(d.load(d.item(s, d.Int(i))))
		d.add(", ")
	}
}

func (d *draft) conversion(t types.Type, operand func()) {
	if !d.canSpell(t) {
		d.refuseRecipe(t)
	}
	d.add(t, "(")
	operand()
	d.add(")")
}

func (d *draft) constant(c constant.Value, t types.Type) {
	switch {
	case has(t, types.IsString):
		d.text(constant.StringVal(c), t)
	case has(t, types.IsInteger|types.IsBoolean):
		d.conversion(t, func() { d.add(c.ExactString()) })
	default:
		d.value(d.constantValue(c, t))
	}
}

func (d *draft) text(s string, t types.Type) {
	if t == types.Typ[types.String] {
		d.add(strconv.Quote(s))
	} else {
		d.conversion(t, func() { d.add(strconv.Quote(s)) })
	}
}

func (d *draft) value(v value) {
	d.observesTypes = true
	var first atom
	if len(v.atoms) > 0 {
		first = v.atoms[0]
	}
	box, isBoxed := first.(*boxed)
	local, isLocal := first.(*place)
	switch t := v.typ; {
	case isAggregate(t) && !v.indirect && d.canSpell(t):
		d.aggregate(d.view(v))
	case isBoxed && types.IsInterface(t):
		d.value(box.value)
	case isLocal && is[*types.Pointer](t) && isAggregate(local.typ):
		d.add("&")
		d.value(d.load(*local))
	case isError(t):
		d.knownError(d.scalars(v))
	case has(t, types.IsString):
		d.text(d.knownText(v), t)
	case has(t, types.IsComplex):
		d.conversion(t, func() {
			d.add("complex(")
			d.number(d.scalars(v)[0])
			d.add(", ")
			d.number(d.scalars(v)[1])
			d.add(")")
		})
	case has(t, types.IsNumeric|types.IsBoolean):
		d.conversion(t, func() { d.number(d.scalar(v)) })
	default:
		d.refuseRecipe(t)
	}
}

func (d *draft) aggregate(p place) {
	d.add(p.typ, "{")
	if s, ok := p.typ.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if !d.canName(s.Field(i)) {
				d.refuseRecipe(p.typ)
			}
			d.value(d.load(d.field(p, i)))
			d.add(", ")
		}
	} else {
		for i := range arrayLen(p.typ) {
			d.value(d.load(d.element(p, d.Int(i))))
			d.add(", ")
		}
	}
	d.add("}")
}

func (d *draft) number(v *ir.Value) {
	k, math := detail(len(d.details)), types.NewPackage("math", "math")
	switch v.Type {
	case ir.Bool:
		d.add(k, " != 0")
	case ir.F32:
		d.add(reference{math, "Float32frombits"}, "(uint32(", k, "))")
	case ir.F64:
		d.add(reference{math, "Float64frombits"}, "(", k, ")")
	default:
		d.add(k)
	}
	if v.Type.IsFloat() {
		v = d.Bitcast(v.Type.Unsigned(), v)
	}
	d.details = append(d.details, d.Convert(ir.U64, v))
}

func (d *draft) knownText(v value) string {
	s := d.sliceOf(v, nil)
	whole, isConstant := d.texts[s.base]
	switch {
	case s.len.IsInt(0):
		return ""
	case !isConstant || !s.offset.IsConst() || !s.len.IsConst():
		d.refuseRecipe(v.typ)
	}
	return whole[s.offset.Bits:][:s.len.Bits]
}

// knownError includes the recipe of an error whose number is a constant.
func (d *draft) knownError(words []*ir.Value) {
	number, known := words[0].Int()
	switch {
	case !known:
		d.refuseRecipe(errorType)
	case number == 0:
		d.add("error(nil)")
		return
	}
	for _, part := range d.recipes[number-1].parts {
		if k, ok := part.(detail); ok {
			part, d.details = detail(len(d.details)), append(d.details, words[1+k])
		}
		d.add(part)
	}
}

func (d *draft) refuseRecipe(t types.Type) {
	d.refuse("this %s cannot be part of a panic's value or an error; use constants, package variables, numbers, and errors.New, fmt.Errorf or fmt.Sprintf of those", d.spell(t))
}

// register returns the index of the draft among the kernel's recipes.
func (d *draft) register(maxDetails int) int {
	if len(d.details) > maxDetails {
		d.refuse("this value needs %d run-time numbers, and the limit is %d; report fewer", len(d.details), maxDetails)
	}
	recipe := Recipe{parts: d.parts}
	text := recipe.String()
	k, seen := d.recipeIndex[text]
	if !seen {
		k, d.recipeIndex[text], d.recipes = len(d.recipes), len(d.recipes), append(d.recipes, recipe)
	}
	return k
}
