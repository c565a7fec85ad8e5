package frontend

// This file holds the state of one translation, and how it gives up.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/weft-go/weft/internal/ir"
)

// A lowering is one try at translating a function.
type lowering struct {
	*ir.Builder
	*program
	*effort
	frame *frame

	prologue    *ir.Builder // reads the call record; it ends up before the body
	record      callRecord
	recipes     []Recipe
	recipeIndex map[string]int // by Recipe.String
	used        map[ast.Decl]*source

	differentiable bool // the kernel has a //weft:grad
	observesTypes  bool // a value's type has been tested, or written into a recipe

	clock     int      // orders the births of cells and joins
	trail     []change // the assignments on the path to here
	open      []*join
	loops     int             // around the code that is being lowered
	diverging map[*ir.Op]bool // loops and scopes that never end

	classes  map[*ir.Op]class       // of each load and store of a number
	pointers map[*ir.Op]pointerRead // for each Param or Load of a base
	tests    map[*ir.Op]clash       // see overlapTest
	nonNil   map[*ir.Value]bool     // bases that no nil pointer has
	pastLen  []*ir.Value            // bases of the slices that may be used beyond their length
	texts    map[*ir.Value]string   // what the base of each constant points to
	globals  map[string]*variable   // by fullName
	constant map[string]*ir.Value   // the inverse of texts
	picked   []*closure             // by the number that a pick gives them; the first is nil
}

// An effort is what the tries at one function have in common.
type effort struct {
	inMemory map[island]bool // what needs an address
	demanded map[any]bool    // the keys in inMemory
	work     int
}

// A frame is a call that is being inlined.
type frame struct {
	*source
	site    *site
	caller  *frame
	outer   *frame // the frame that a function literal was evaluated in
	body    *ast.BlockStmt
	depth   int
	pos     token.Pos
	types   substitution
	nofma   bool
	results []*variable
	targets map[jumpKey]target
	ready   map[ast.Expr][]value // see callsFirst
}

// A site is a chain of calls from the kernel. Unlike a frame it outlives the
// tries at a loop, so that each try finds what the last one learnt.
type site struct {
	variables map[any]*variable // by types.Object, or for a temporary, by syntax
	loops     map[ast.Node]*loopGuess
	callees   map[[2]ast.Node]*site
}

func newSite() *site {
	return &site{map[any]*variable{}, map[ast.Node]*loopGuess{}, map[[2]ast.Node]*site{}}
}

func (s *site) callee(call, body ast.Node) *site {
	key := [2]ast.Node{call, body}
	if s.callees[key] == nil {
		s.callees[key] = newSite()
	}
	return s.callees[key]
}

// lower builds a function with fill, which starts at pos in s. It tries again
// for as long as a try finds variables that need an address.
func (p *program) lower(name string, s *source, pos token.Pos, fill func(*lowering)) (*lowering, error) {
	e := &effort{inMemory: map[island]bool{}, demanded: map[any]bool{}}
	for {
		known := len(e.inMemory)
		l := p.newLowering(name, e)
		l.frame = &frame{source: s, site: newSite(), ready: map[ast.Expr][]value{}}
		l.at(pos)
		l.Func.Pos, l.prologue.Pos = l.Pos, l.Pos
		if err := l.try(fill); len(e.inMemory) == known || e.work > maxWork {
			return l, err
		}
	}
}

func (p *program) newLowering(name string, e *effort) *lowering {
	f := ir.NewFunc(name)
	return &lowering{
		Builder: ir.NewBuilder(f), program: p, effort: e,
		prologue:    &ir.Builder{Func: f, Block: f.NewBlock()},
		used:        map[ast.Decl]*source{},
		record:      callRecord{fieldOf: map[*ir.Op]int{}},
		recipeIndex: map[string]int{},
		diverging:   map[*ir.Op]bool{},
		classes:     map[*ir.Op]class{},
		pointers:    map[*ir.Op]pointerRead{},
		tests:       map[*ir.Op]clash{},
		nonNil:      map[*ir.Value]bool{},
		texts:       map[*ir.Value]string{},
		globals:     map[string]*variable{},
		constant:    map[string]*ir.Value{},
		picked:      []*closure{nil},
	}
}

func (l *lowering) try(fill func(*lowering)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			err = l.errorf("internal error in Weft's frontend: %v", r)
		}
	}()
	fill(l)
	l.finish()
	return nil
}

// at makes pos the place of new operations and of refusals. What is built in is
// no part of the user's program, so its operations keep the caller's place.
func (l *lowering) at(pos token.Pos) {
	if l.frame.pos = pos; !isBuiltIn(l.frame.Types.Path()) {
		l.Pos = l.frame.position(pos)
	}
}

// refuse abandons the translation.
func (l *lowering) refuse(format string, args ...any) { panic(l.errorf(format, args...)) }

// blamed returns the innermost frame that is in the user's own package.
func (l *lowering) blamed() *frame {
	f := l.frame
	for f.source != l.home && f.caller != nil {
		f = f.caller
	}
	return f
}

func (l *lowering) errorf(format string, args ...any) *Error {
	blamed, message := l.blamed(), fmt.Sprintf(format, args...)
	if blamed != l.frame {
		message = fmt.Sprintf("this call reaches %v: %s", l.Pos, message)
	}
	return blamed.errorf(blamed.pos, "%s", message)
}

// spend bounds the time that a kernel may take to translate.
func (l *lowering) spend(work int) {
	if l.work += work; l.work > maxWork {
		l.refuse("the kernel is too large once its calls are inlined (over %d steps); use loops for repeated calls, or split it", maxWork)
	}
}

func (l *lowering) tick() int {
	l.clock++
	return l.clock
}

func (l *lowering) typeOf(e ast.Expr) types.Type {
	return l.frame.types.apply(types.Default(l.frame.Info.TypeOf(e)))
}

// spell names a type in a message.
func (l *lowering) spell(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg.Path() == l.home.Types.Path() {
			return ""
		}
		return cmp.Or(pkg.Name(), pkg.Path())
	})
}

// find returns the declaration of obj, and notes that the kernel depends on it.
func (l *lowering) find(obj types.Object) (*source, ast.Decl) {
	s, decl, err := l.declaration(obj)
	if err != nil {
		l.refuse("%v", err)
	}
	if !isBuiltIn(s.Types.Path()) {
		l.used[decl] = s
	}
	return s, decl
}
