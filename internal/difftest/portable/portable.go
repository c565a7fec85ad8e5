// Package portable translates Go source into kernels that are plain data.
//
// Translating needs the standard library's source. If the environment variable
// WEFT_TEST_IR names a directory, translations are kept there and found there,
// so a machine without Go can run what another has translated.
package portable

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/weft-go/weft/internal/difftest/gorun"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/ir"
)

// A Kernel is one instance of a marked function.
type Kernel struct {
	Go     gorun.Func
	IR     Func
	Fields []Field // of its call record
	Spec   string  // the text of its //test:inputs comments
}

// A Func is IR that can be stored.
type Func struct{ *ir.Func }

// MarshalText implements encoding.TextMarshaler.
func (f Func) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Func) UnmarshalText(text []byte) (err error) {
	f.Func, err = ir.Parse(string(text))
	return err
}

// A Field is a frontend.Field.
type Field struct {
	Kind      frontend.FieldKind
	Name      string
	Type      *Type // of the value, also if the field is its address
	Data      []byte
	ByAddress bool
}

// Translate returns the kernels of a file called in.go.
func Translate(source string) ([]*Kernel, error) {
	dir := os.Getenv("WEFT_TEST_IR")
	if dir == "" {
		return translate(source)
	}
	var kernels []*Kernel
	path := filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(source))))
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &kernels)
		return kernels, err
	}
	if kernels, err = translate(source); err != nil {
		return nil, err
	}
	if data, err = json.Marshal(kernels); err != nil {
		return nil, err
	}
	return kernels, errors.Join(os.MkdirAll(dir, 0o750), os.WriteFile(path, data, 0o600))
}

// loader has checked the imports of earlier files.
var loader struct {
	sync.Mutex
	*frontend.Loader
}

// Check type-checks a file called in.go.
func Check(source string) (*frontend.Package, error) {
	loader.Lock()
	defer loader.Unlock()
	return check(source)
}

func check(source string) (*frontend.Package, error) {
	if loader.Loader == nil {
		loader.Loader = frontend.NewLoader()
	}
	return loader.Source("in.go", source)
}

func translate(source string) ([]*Kernel, error) {
	loader.Lock()
	defer loader.Unlock()
	pkg, err := check(source)
	if err != nil {
		return nil, err
	}
	compiled, err := frontend.Compile(pkg)
	if err != nil {
		return nil, err
	}
	var kernels []*Kernel
	for _, k := range compiled {
		for _, instance := range k.Instances {
			kernel, err := newKernel(k, instance)
			if err != nil {
				return nil, err
			}
			kernel.Go.Source = source
			kernels = append(kernels, kernel)
		}
	}
	if kernels == nil {
		return nil, errors.New("no function is marked //weft:kernel")
	}
	return kernels, nil
}

func newKernel(k *frontend.Kernel, instance *frontend.Instance) (*Kernel, error) {
	out := &Kernel{IR: Func{instance.Func}, Go: gorun.Func{Expr: expression(k.Object, instance.TypeArgs)}}
	for _, comment := range k.Decl.Doc.List {
		if spec, ok := strings.CutPrefix(comment.Text, "//test:inputs"); ok {
			out.Spec += spec + ";"
		}
	}
	sig, err := instantiate(k.Object, instance.TypeArgs)
	if err != nil {
		return nil, err
	}
	for _, f := range instance.Fields {
		field, t := Field{Kind: f.Kind, Data: []byte(f.Data), ByAddress: f.ByAddress}, f.Type
		if v := variable(sig, f); v != nil && f.Kind != frontend.ErrorResult {
			field.Name, t = v.Name(), v.Type()
		}
		if f.Kind == frontend.Variable {
			out.Go.Variables = append(out.Go.Variables, field.Name)
		}
		if field.Type, err = typeOf(t, 0); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", field.Name, k.Name, err)
		}
		out.Fields = append(out.Fields, field)
	}
	return out, nil
}

func variable(sig *types.Signature, f frontend.Field) *types.Var {
	switch f.Kind {
	case frontend.Receiver:
		return sig.Recv()
	case frontend.Parameter:
		return sig.Params().At(f.Index)
	case frontend.Result:
		return sig.Results().At(f.Index)
	}
	return f.Var
}

func instantiate(fn *types.Func, args []types.Type) (*types.Signature, error) {
	sig := fn.Signature()
	if args == nil {
		return sig, nil
	}
	if sig.Recv() != nil {
		return nil, fmt.Errorf("the harness cannot call %s, a method of a generic type", fn.Name())
	}
	instance, err := types.Instantiate(nil, sig, args, false)
	if err != nil {
		return nil, err
	}
	return instance.(*types.Signature), nil
}

// expression spells a function as a value.
func expression(fn *types.Func, args []types.Type) string {
	spell := func(t types.Type) string { return types.TypeString(t, types.RelativeTo(fn.Pkg())) }
	if receiver := fn.Signature().Recv(); receiver != nil {
		return "(" + spell(receiver.Type()) + ")." + fn.Name()
	}
	var names []string
	for _, t := range args {
		names = append(names, spell(t))
	}
	return strings.TrimSuffix(fn.Name()+"["+strings.Join(names, ", ")+"]", "[]")
}
