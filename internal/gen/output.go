package gen

// This file writes a generated file: its imports, the functions that users
// call, and after those, the data that the run time reads.

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/stamp"
)

const (
	runtimePath     = "github.com/weft-go/weft"
	packageVariable = "weftPackage"
	filesVariable   = "weftFiles"
)

// A text is Go source under construction. Layout is left to gofmt.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

type output struct {
	target
	unit    *unit
	pkg     string            // the package's name
	suffix  string            // that keeps this file's variables apart from the others'
	imports map[string]string // path to name
	own     scope             // the names of those, and of call records and their functions

	functions, data text
}

func newOutput(u *unit, pkg string, t target) *output {
	o := &output{target: t, unit: u, pkg: pkg, imports: map[string]string{}, own: scope{}}
	if t.name != stamp.MainFile {
		stem := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(t.name, "weft_"), "gen_"), ".go")
		o.suffix = "Of" + capitalized(strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '_'
		}, stem))
	}
	return o
}

// freeName returns name, or a like one if the package or this file has a use for it.
func (o *output) freeName(name string) string {
	s := o.unit.checkedSyntax()
	declared := o.unit.loader.sources(o.unit.Dir, o.pkg, true)
	for declared.Declares(name) || s.taken[name] != "" || s.taken[strings.TrimSuffix(name, deviceSuffix)] != "" || o.own[name] {
		name += "_"
	}
	return name
}

// importAs imports a package, under its own name if that is free.
func (o *output) importAs(name, path string) string {
	if o.imports[path] == "" {
		name = o.freeName(name)
		o.imports[path], o.own[name] = name, true
	}
	return o.imports[path]
}

func (o *output) pointer() string { return o.importAs("unsafe", "unsafe") + ".Pointer" }

func (o *output) runtime() string { return o.importAs("weft", runtimePath) }

func (o *output) qualify(p *types.Package) string {
	if p.Path() == o.unit.PkgPath {
		return ""
	}
	return o.importAs(p.Name(), p.Path())
}

func (o *output) typeString(t types.Type) string { return types.TypeString(t, o.qualify) }

func (o *output) kernel(k *frontend.Kernel, stamps []stamp.Stamp) {
	w := newWrapper(o, k)
	w.newForm().write()
	if o.unit.checkedSyntax().hasDeviceForm(k.Mark) {
		w.newForm().onDevice().write()
	}
	if k.HasGrad {
		w.writeDerivatives()
	}
	o.storeKernel(w, stamps)
}

// storeKernel declares the variable that the run time reads.
func (o *output) storeKernel(w *wrapper, stamps []stamp.Stamp) {
	k, original := w.source, w.original()
	kind := "Kernel"
	if w.generic() {
		kind = "Generic"
	}
	o.data.line("\n// %s is %s in Weft's IR. Its Compile method does the work of the first call early.", w.handle, original)
	o.data.line("var %s = %s.%s{", w.handle, o.runtime(), kind)
	o.data.line("Name: %q, Package: &%s,", original, packageVariable+o.suffix)
	o.data.line("Stamps: []%s.Stamp{%s},", o.runtime(), elements(stamps, stampFields))
	o.data.line("Starts: []%s.Start{%s},", o.runtime(), elements(o.unit.starts(k), startFields))
	if !w.generic() {
		o.data.line("IR: %s,\n}", rawString(k.Instances[0].Func.String()))
		return
	}
	o.data.line("Instances: []%s.Instance{", o.runtime())
	for _, instance := range k.Instances {
		exact := ""
		if instance.ExactTypes {
			exact = "Exact: true, "
		}
		o.data.line("{Types: %s, %sIR: %s},", o.typeList(instance.TypeArgs), exact, rawString(instance.Func.String()))
	}
	o.data.line("},\n}")
}

// typeList spells type arguments as weft.Instance wants them.
func (o *output) typeList(list []types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = o.typeString(t)
	}
	return "(*func(" + strings.Join(names, ", ") + "))(nil)"
}

// elements spells those of a slice of structs, one a line if there are several.
func elements[T any](list []T, fields func(T) string) (text string) {
	if len(list) == 1 {
		return "{" + fields(list[0]) + "}"
	}
	for _, element := range list {
		text += "\n{" + fields(element) + "},"
	}
	return text + "\n"
}

func startFields(s stamp.Start) string {
	return fmt.Sprintf("Func: %q, File: %q, Line: %d", s.Func, s.File, s.Line)
}

func stampFields(s stamp.Stamp) string {
	var fields []string
	for _, field := range [][2]string{
		{"Package", s.Package}, {"Names", s.Names}, {"Hash", s.Hash},
		{"Module", s.Module}, {"Version", s.Version}, {"Build", s.Build},
	} {
		if field[1] != "" {
			fields = append(fields, field[0]+": "+strconv.Quote(field[1]))
		}
	}
	return strings.Join(fields, ", ")
}

// rawString quotes IR, whose printer has escaped every awkward character but one.
func rawString(ir string) string { return "`\n" + strings.ReplaceAll(ir, "`", "` + \"`\" + `") + "`" }

func (o *output) source() ([]byte, error) {
	weft, embed := o.runtime(), o.importAs("embed", "embed")
	var t text
	t.line("%s\n", stamp.Header)
	if o.build != "" {
		t.line("//go:build %s\n", o.build)
	}
	t.line("package %s\n\nimport (", o.pkg)
	for _, standard := range []bool{true, false} {
		for _, imported := range slices.Sorted(maps.Keys(o.imports)) {
			if first, _, _ := strings.Cut(imported, "/"); strings.Contains(first, ".") == standard {
				continue
			}
			if name := o.imports[imported]; name != path.Base(imported) {
				t.WriteString(name + " ")
			}
			t.line("%q", imported)
		}
		t.line("")
	}
	t.line(")\n%s", o.functions.String())
	t.line("// A kernel's first call compares these files with its stamps, to see if it is stale.\n//")
	t.line("//go:embed %s\nvar %s %s.FS\n", stamp.Pattern, filesVariable+o.suffix, embed)
	tests := ""
	if isTest(o.name) {
		tests = "Tests: true, "
	}
	t.line("var %s = %s.Package{Format: %d, Path: %q, Name: %q, %sFiles: &%s}\n%s",
		packageVariable+o.suffix, weft, stamp.Format, o.unit.PkgPath, o.pkg, tests, filesVariable+o.suffix, o.data.String())
	formatted, err := format.Source([]byte(t.String()))
	if err != nil {
		return nil, fmt.Errorf("internal error: %s of %s would not parse: %w", o.name, o.unit.PkgPath, err)
	}
	return formatted, nil
}

// stampSource returns the stampFile of a package.
func stampSource(u *unit) ([]byte, error) {
	s := u.checkedSyntax()
	o := newOutput(u, s.name, target{name: stampFile})
	o.functions.line("\n// Kernels of other packages reach into this one, and must notice when it changes.")
	o.functions.line("func init() { %s.Register(&%s) }", o.runtime(), packageVariable+o.suffix)
	return o.source()
}
