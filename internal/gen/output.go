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

	functions, data text
}

func newOutput(u *unit, pkg string, t target) *output {
	o := &output{target: t, unit: u, pkg: pkg, imports: map[string]string{}}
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

// importAs imports a package under its name, or a like one if that is taken.
func (o *output) importAs(name, path string) string {
	if o.imports[path] == "" {
		s, _ := o.unit.syntax()
		declared := o.unit.loader.sources(o.unit.Dir, o.pkg, true)
		generates := func(m frontend.Mark) bool { return m.Name == name || deviceName(m) == name }
		for declared.Declares(name) || slices.ContainsFunc(s.marks, generates) || slices.Contains(slices.Collect(maps.Values(o.imports)), name) {
			name += "_"
		}
		o.imports[path] = name
	}
	return o.imports[path]
}

func (o *output) runtime() string { return o.importAs("weft", runtimePath) }

func (o *output) qualify(p *types.Package) string {
	if p.Path() == o.unit.PkgPath {
		return ""
	}
	return o.importAs(p.Name(), p.Path())
}

func (o *output) typeString(t types.Type) string { return types.TypeString(t, o.qualify) }

func (o *output) kernel(k *frontend.Kernel, stamps []stamp.Stamp) {
	w := newWrapper(o, k, nil)
	w.write(&o.functions)
	if s, _ := o.unit.syntax(); s.hasDeviceForm(k.Mark) {
		newWrapper(o, k, &deviceForm{"_", "_", "_"}).writeDeviceForm(&o.functions)
	}
	o.derivatives(k)

	kind := "Kernel"
	if w.generic() {
		kind = "Generic"
	}
	original := qualified(k.Decl, k.Decl.Name.Name)
	o.data.line("\n// %s is %s in Weft's IR. Its Compile method does the work of the first call early.", w.handle, original)
	o.data.line("var %s = %s.%s{", w.handle, o.runtime(), kind)
	o.data.line("Name: %q,\nPackage: &%s,\nStamps: []%s.Stamp{", original, packageVariable+o.suffix, o.runtime())
	for _, s := range stamps {
		o.data.line("{%s},", stampFields(s))
	}
	o.data.line("},\nStarts: []%s.Start{", o.runtime())
	for _, s := range o.unit.starts(k) {
		o.data.line("{Func: %q, File: %q, Line: %d},", s.Func, s.File, s.Line)
	}
	o.data.line("},")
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
	s, _ := u.syntax() // it has been type-checked
	o := newOutput(u, s.name, target{name: stampFile})
	o.functions.line("\n// Kernels of other packages reach into this one, and must notice when it changes.")
	o.functions.line("func init() { %s.Register(&%s) }", o.runtime(), packageVariable+o.suffix)
	return o.source()
}
