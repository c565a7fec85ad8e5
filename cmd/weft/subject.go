package main

// This file is what the commands that call a kernel share: finding it, reading
// its arguments, and compiling it for a device.

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/engine"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/values"
)

const argumentsHelp = `Give one word for each parameter, in order or as NAME=WORD:

  2.5  true  '[1 2 3]'  '{1 [2 3]}'   a number, a slice or array, a struct
  zeros:480x640                       zeros of that shape
  random:1000  random:1000:-5..5      random numbers
  x.npy                               a NumPy array
  in.png  in.jpg:gray                 an image, or its :gray, :rgb or :rgba form

A receiver comes first, and package variables that the kernel reads come last. One
that never changes can be left out.`

// A subject is the instance of a kernel that a command is about.
type subject struct {
	*portable.Kernel
	file   *gen.File // nil in a program from weft build
	source *frontend.Kernel
}

// openSubject takes a name such as dot or, for a generic kernel, sum[float32].
func openSubject(config gen.Config, path, name string) (*subject, error) {
	file, err := gen.Open(config, path)
	if err != nil {
		return nil, err
	}
	plain, typeArgs, hasTypeArgs := strings.Cut(name, "[")
	kernel, err := file.Find(plain)
	if err != nil {
		return nil, err
	}
	var titles []string
	for _, instance := range kernel.Instances {
		title := gen.Title(kernel, instance)
		if hasTypeArgs && strings.HasSuffix(withoutSpaces(title), withoutSpaces("["+typeArgs)) || !hasTypeArgs && len(kernel.Instances) == 1 {
			described, err := portable.New(kernel, instance, config.Tags)
			return &subject{described, file, kernel}, err
		}
		titles = append(titles, title)
	}
	return nil, fmt.Errorf("%s does not name one instance: choose among %s", name, strings.Join(titles, ", "))
}

// onSubject makes the body of a command that starts with FILE.go KERNEL.
func onSubject(config *gen.Config, run func(cmd *cobra.Command, s *subject, words []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := openSubject(*config, args[0], args[1])
		if err != nil {
			return err
		}
		return run(cmd, s, args[2:])
	}
}

func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

// place gives an error from the compiler a path that works from here.
func (s *subject) place(err error) error {
	if s.file == nil || err == nil {
		return err
	}
	return s.file.Place(err)
}

func (s *subject) call(device string, layout *invoke.Layout, args []reflect.Value) ([]reflect.Value, error) {
	if device == "go" {
		results, _, err := s.CallGo(args, 0)
		return results, err
	}
	code, err := s.compile(device)
	if err != nil {
		return nil, err
	}
	return layout.Call(code, args)
}

func (s *subject) compile(device string) (*engine.Kernel, error) {
	backend, err := engine.Open(device)
	if err != nil {
		return nil, err
	}
	code, err := engine.New(s.IR.Func, backend, compile.Options{})
	return code, s.place(err)
}

// callFlags say where a call runs, and on what random data.
type callFlags struct {
	device string
	seed   uint64
}

func (flags *callFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&flags.device, "device", cmp.Or(os.Getenv("WEFT_DEVICE"), "cpu"), "the `device` to run on; see weft devices")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the seed of random arguments")
}

// fileKernelAndArguments is the cobra.PositionalArgs of FILE.go KERNEL [args].
var fileKernelAndArguments = argumentCount(2, math.MaxInt)

// readArguments gives a package variable its fixed value, unless words has another.
func readArguments(layout *invoke.Layout, words []string, seed uint64) ([]values.Value, error) {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.TrimPrefix(word, notAFlag)
	}
	var args, wanted []values.Value
	var places []int // of those in args
	var advice string
	for _, slot := range layout.Inputs {
		arg := values.Value{Name: slot.Name, Spelling: slot.Spelling, Go: reflect.New(slot.Type).Elem()}
		isNamed := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, slot.Name+"=") })
		if args = append(args, arg); slot.Fixed.IsValid() && !isNamed && len(words) < len(layout.Inputs) {
			arg.Go.Set(slot.Fixed)
			continue
		}
		if slot.IsVariable && len(words) == len(wanted) {
			advice = "\nThe package is not initialised, so give the value of its variable " + slot.Name + " too"
		}
		wanted, places = append(wanted, arg), append(places, len(args)-1)
	}
	if err := values.Parse(wanted, words, seed); err != nil {
		return nil, fmt.Errorf("%w%s", err, advice)
	}
	for i, v := range wanted { // they now have shapes
		args[places[i]] = v
	}
	return args, nil
}

func goValues(list []values.Value) []reflect.Value {
	out := make([]reflect.Value, len(list))
	for i, v := range list {
		out[i] = v.Go
	}
	return out
}
