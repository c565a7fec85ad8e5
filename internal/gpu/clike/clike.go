// Package clike spells tasks in languages of the C family.
//
// The statements are the same in all of them. Each value is a variable, and
// an operation is a template over its arguments.
package clike

import (
	"fmt"
	"strings"

	"github.com/weft-go/weft/internal/ir"
)

// A language spells all but assignments and conditions.
type language interface {
	// declare returns the declaration of a variable for v, without the semicolon.
	declare(v *ir.Value, name string) string
	literal(v *ir.Value) string
	// operation writes the statements for an operation that has no regions.
	operation(p *printer, op *ir.Op)
	// enclose writes the region of a Loop or Scope, and leave a jump to its end.
	enclose(p *printer, op *ir.Op)
	leave(p *printer, target *ir.Op)
}

type printer struct {
	strings.Builder
	language language
	depth    int
	labels   map[*ir.Op]int
}

func newPrinter(l language) *printer {
	return &printer{language: l, depth: 1, labels: map[*ir.Op]int{}}
}

// line writes a statement. Arguments that are values become their names.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		if v, ok := arg.(*ir.Value); ok {
			args[i] = p.name(v)
		}
	}
	p.WriteString(strings.Repeat("\t", p.depth))
	fmt.Fprintf(p, format+"\n", args...)
}

func (p *printer) name(v *ir.Value) string {
	if v.IsConst() {
		return p.language.literal(v)
	}
	return fmt.Sprint("v", v.ID)
}

func (p *printer) define(v *ir.Value, expression string) {
	p.line("%s = %s;", p.language.declare(v, p.name(v)), expression)
}

// fill replaces $0, $1 and $2 in a template by op's arguments.
func (p *printer) fill(template string, op *ir.Op) string {
	for i, arg := range op.Args {
		template = strings.ReplaceAll(template, fmt.Sprint("$", i), p.name(arg))
	}
	return template
}

func (p *printer) assign(to, from []*ir.Value, suffix string) {
	for i, v := range from {
		p.line("%s%s = %s;", to[i], suffix, v)
	}
}

func (p *printer) block(b *ir.Block) {
	for _, op := range b.Ops {
		switch parent := b.Parent; {
		case op.Regions != nil:
			p.control(op)
		case op.Code == ir.Break:
			p.assign(op.Target.Results, op.Args, "")
			p.language.leave(p, op.Target)
		case op.Code != ir.Yield:
			p.language.operation(p, op)
		case parent != nil && parent.Code == ir.Loop:
			p.assign(b.Params, op.Args, next)
		case parent != nil:
			p.assign(parent.Results, op.Args, "")
		}
	}
}

// next marks the variable where a loop's parameter waits for the next
// iteration, as its present value may still be needed.
const next = "_next"

func (p *printer) control(op *ir.Op) {
	for _, v := range op.Results {
		p.line("%s;", p.language.declare(v, p.name(v)))
	}
	if op.Code == ir.If {
		p.region("if ("+p.name(op.Args[0])+") {", op.Regions[0])
		if otherwise := op.Regions[1]; len(otherwise.Ops) > 1 || len(op.Results) > 0 || otherwise.Breaks() {
			p.region("} else {", otherwise)
		}
		p.line("}")
		return
	}
	p.labels[op] = len(p.labels)
	for i, v := range op.Body().Params {
		p.line("%s = %s;", p.language.declare(v, p.name(v)+next), op.Args[i])
	}
	p.language.enclose(p, op)
}

func (p *printer) region(opening string, b *ir.Block) {
	p.line("%s", opening)
	p.depth++
	for _, v := range b.Params {
		p.define(v, p.name(v)+next)
	}
	p.block(b)
	p.depth--
}
