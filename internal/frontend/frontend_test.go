package frontend_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/frontend/frontendtest"
	"github.com/weft-go/weft/internal/ir"
)

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestBenchmarkKernels(t *testing.T) {
	for _, k := range frontendtest.Dir(t, "../../bench/kernels") {
		text := verified(t, k.Instances[0].Func).String()
		parsed, err := ir.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, parsed.String(), text)
	}
}

func TestRecord(t *testing.T) {
	k := frontendtest.Source(t, `
type grid struct{ n int32 }
var scale, unused float32
var table []uint8

//weft:kernel Run
//weft:schedule cpu out.unroll(i) // why
func (g grid) run(on bool, big [64]int) (uint8, error) {
	_, _ = unused, "dropped"
	return "kept"[g.n] + table[int(scale)], nil
}`)[0]
	var fields []string
	for _, f := range k.Instances[0].Fields {
		fields = append(fields, fmt.Sprint(f.Offset, " ", f.Type, " ", f.Data))
	}
	expect(t, k.Name, "Run")
	expect(t, fields, []string{
		"0 p.grid ", "4 bool ", "8 unsafe.Pointer ", "16 uint8 ", "24 [5]uint64 ", "64 string kept", "80 []uint8 ", "104 unsafe.Pointer ",
	})
	expect(t, k.Instances[0].Func.RecordSize, 112)
	expect(t, k.Instances[0].Func.Directives, []ir.Directive{{Name: "schedule", Text: "cpu out.unroll(i)", Pos: ir.Pos{File: "in.go", Line: 7, Col: 17}}})
}

func TestRecipes(t *testing.T) {
	instance := frontendtest.Source(t, `import ("errors"; "fmt"; "io"; "strconv")
type code int16
func (code) Error() string { return "" }
type located struct{ at int; x float32 }
func (*located) Error() string { return "" }
var reason = "variable"
func panicf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }
//weft:kernel
func f(n int, x float32) error {
	switch n {
	case 0: panic("a \"b\"\n")
	case 1: panic(reason)
	case 2: panic(fmt.Sprintf("%d %v", n*3, x > 0))
	case 3: return code(n)
	case 4: return &located{n, x}
	case 5: return errors.New("at " + strconv.Itoa(n))
	case 6: return fmt.Errorf("short: %w", io.EOF)
	case 7: panicf("%v %v", uint8(n), "text")
	}
	return io.EOF
}`)[0].Instances[0]
	var recipes []string
	for _, r := range instance.Recipes {
		recipes = append(recipes, fmt.Sprint(r.IsPanic, r.IsError, " ", r))
	}
	expect(t, recipes, []string{
		`true false "a \"b\"\n"`,
		`true false p.reason`,
		`true false fmt.Sprintf("%d %v", int(details[0]), bool(details[1] != 0))`,
		`false true p.code(details[0])`,
		`false true &p.located{int(details[0]), float32(math.Float32frombits(uint32(details[1]))), }`,
		`false true errors.New("at " + strconv.Itoa(int(details[0])))`,
		`false true fmt.Errorf("short: %w", io.EOF)`,
		`true false fmt.Errorf("%v %v", uint8(details[0]), "text", )`,
		`false true io.EOF`,
	})

	record := struct {
		n      int
		x      float32
		result [5]uint64
	}{n: 4, x: 1}
	expect(t, ir.Interpret(instance.Func, unsafe.Pointer(&record)), nil)
	expect(t, record.result, [5]uint64{5, 4, 0x3f800000})
	record.n = 2
	expect[error](t, ir.Interpret(instance.Func, unsafe.Pointer(&record)),
		&ir.Fault{Kind: ir.FirstPanic + 2, Pos: ir.Pos{File: "in.go", Line: 13, Col: 10}, Details: [8]uint64{6, 1}})
}

func TestInstances(t *testing.T) {
	var names []string
	for _, k := range frontendtest.Source(t, `
type float interface{ ~float32 | ~float64 }
type metres float64
type box[T any] struct{ v T }

//weft:kernel
func first[S ~[]E, E float](x S) E { return x[0] }

//weft:kernel
func (b *box[T]) isInt() bool { _, ok := any(b.v).(int); return ok }

var _, _ = first([]metres{}), box[int8]{}`) {
		for _, instance := range k.Instances {
			names = append(names, fmt.Sprint(instance.Func.Name, " ", instance.ExactTypes))
		}
	}
	expect(t, names, []string{
		"first[[]float32, float32] false", "first[[]float64, float64] false", "first[[]p.metres, p.metres] false", "isInt[int8] true",
	})
}

func TestReached(t *testing.T) {
	k := frontendtest.Source(t, `import "math/bits"
const width = 4
const size = 2 * width
const other = 1
type row [size]uint8
var table row
func (r *row) at(i int) uint8 { return bits.RotateLeft8(r[i], 1) }
func (r *row) unused() int { return other }

//weft:kernel
func f(i int) uint8 { return table.at(i) }`)[0]
	var names []string
	for _, d := range k.Reached {
		names = append(names, firstName(d))
	}
	expect(t, strings.Join(names, " "), "bits.RotateLeft8 p.width p.size p.row p.table p.at p.f")
}

func firstName(d frontend.Declaration) string {
	nodes := slices.Collect(ast.Preorder(d.Node))
	if fn, ok := d.Node.(*ast.FuncDecl); ok {
		nodes = []ast.Node{fn.Name}
	}
	name := nodes[slices.IndexFunc(nodes, func(n ast.Node) bool { _, ok := n.(*ast.Ident); return ok })]
	return d.Package.Types.Name() + "." + types.ExprString(name.(ast.Expr))
}

func TestPrivateTables(t *testing.T) {
	loader := frontend.NewLoader()
	compile := func(call string) ([]*frontend.Kernel, error) {
		pkg, err := loader.Source("in.go", "package p; import \"./testdata/tables\"\n//weft:kernel\nfunc f(i int) int { return tables."+call+"(i) }")
		if err != nil {
			t.Fatal(err)
		}
		return frontend.Compile(pkg)
	}
	kernels, err := compile("Fixed")
	if err != nil {
		t.Fatal(err)
	}
	var data []string
	for _, f := range kernels[0].Instances[0].Fields[2:] {
		data = append(data, f.Data)
	}
	expect(t, data, []string{"\x00\x01\x04\x09", "\x02\x00\x03\x00\x05\x00", "xyz", "\x07\x08"})
	for _, call := range []string{"Assigned", "Shared", "Derived"} {
		if _, err := compile(call); err == nil || !strings.Contains(err.Error(), "is private to its package") {
			t.Errorf("%s: got %v", call, err)
		}
	}
}

func TestLoopsThatCannotEnd(t *testing.T) {
	kernels := frontendtest.Source(t, `
//weft:kernel
func wraps(n uint8) { for i := uint8(0); i <= n; i++ {} }

func deaf(yield func() bool) { yield(); yield() }

//weft:kernel
func iterates(n uint8) { for range deaf { if n == 255 { break } } }`)
	for i, kind := range []ir.FaultKind{ir.WrapFault, ir.IteratorFault} {
		f, n := kernels[i].Instances[0].Func, uint8(254)
		expect(t, ir.Interpret(f, unsafe.Pointer(&n)), nil)
		n++
		if fault, ok := errors.AsType[*ir.Fault](ir.Interpret(f, unsafe.Pointer(&n))); !ok || fault.Kind != kind {
			t.Errorf("%s: got %v", f.Name, fault)
		}
	}
}
