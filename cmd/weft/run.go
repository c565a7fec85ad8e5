package main

import (
	"encoding/json"
	"fmt"
	"go/token"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/values"
	"github.com/weft-go/weft/internal/wholefile"
)

type runFlags struct {
	callFlags
	saves []string
	json  bool
}

func runCommand(config *gen.Config) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] FILE.go KERNEL [arguments]",
		Short: "Compile a kernel and call it once",
		Long: `Run prints each result on a line. If the kernel has none, it shows the arguments
that the kernel writes. The file needs no module.

` + argumentsHelp,
		Example: `  weft run avg.go average 1000
  weft run -device cuda dot.go dot x.npy random:1000
  weft run -o out.png blur.go blur in.png zeros:480x640x3 h=480 w=640`,
		Args: fileKernelAndArguments,
		RunE: onSubject(config, flags.run),
	}
	flags.addTo(cmd)
	return cmd
}

func (flags *runFlags) addTo(cmd *cobra.Command) {
	flags.callFlags.addTo(cmd)
	cmd.Flags().StringArrayVarP(&flags.saves, "save", "o", nil, "save a result or a written argument as `[NAME=]FILE`, a .npy or .png file; may be repeated")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object of the results and written arguments")
}

func (flags *runFlags) run(cmd *cobra.Command, s *subject, words []string) error {
	layout := s.Layout()
	paths, err := flags.destinations(layout)
	if err != nil {
		return err
	}
	args, err := readArguments(layout, words, flags.seed)
	if err != nil {
		return err
	}
	returned, err := s.call(flags.device, layout, goValues(args))
	if err != nil {
		return err
	}
	var results, written []values.Value
	for i, slot := range layout.Results {
		if failure, ok := returned[i].Interface().(error); ok {
			return fmt.Errorf("%s returned an error: %w", s.Name, failure)
		} else if !slot.IsError() {
			results = append(results, values.Value{Name: slot.Name, Spelling: slot.Spelling, Go: returned[i]})
		}
	}
	for i, slot := range layout.Inputs {
		if slot.IsWritten {
			written = append(written, args[i])
		}
	}
	if err := save(slices.Concat(results, written), paths, args); err != nil {
		return err
	}
	isSaved := func(v values.Value) bool { return paths[v.Name] != nil }
	if len(results) > 0 && !flags.json {
		written = nil
	}
	return flags.print(cmd.OutOrStdout(), slices.DeleteFunc(results, isSaved), slices.DeleteFunc(written, isSaved))
}

// destinations returns the files for each output, by its name.
func (flags *runFlags) destinations(layout *invoke.Layout) (map[string][]string, error) {
	var outputs []string
	for i, slot := range slices.Concat(layout.Results, layout.Inputs) {
		if slot.IsWritten || i < len(layout.Results) && !slot.IsError() {
			outputs = append(outputs, slot.Name)
		}
	}
	paths := map[string][]string{}
	for _, text := range flags.saves {
		name, path, named := strings.Cut(text, "=")
		if named = named && token.IsIdentifier(name); !named && len(outputs) == 1 {
			name, path = outputs[0], text
		} else if !named || !slices.Contains(outputs, name) {
			return nil, fmt.Errorf("cannot save %s: want NAME=FILE, and the kernel's outputs are (%s)", text, strings.Join(outputs, ", "))
		}
		if err := values.CheckFormat(path); err != nil {
			return nil, err
		}
		paths[name] = append(paths[name], path)
	}
	return paths, nil
}

// save writes no file unless all can be encoded.
func save(outputs []values.Value, paths map[string][]string, args []values.Value) error {
	files := map[string][][]byte{}
	for _, v := range outputs {
		for _, path := range paths[v.Name] {
			if files[path] != nil {
				return fmt.Errorf("cannot save two outputs as %s", path)
			}
			var err error
			if files[path], err = v.Encode(path, args); err != nil {
				return err
			}
		}
	}
	for path, parts := range files {
		if err := wholefile.Write(path, path, 0o666, parts...); err != nil {
			return err
		}
	}
	return nil
}

// shownElements is how much of a written argument is printed.
const shownElements = 32

func (flags *runFlags) print(out io.Writer, results, written []values.Value) error {
	if flags.json {
		object := map[string]values.Value{}
		for _, v := range slices.Concat(results, written) {
			object[v.Name] = v
		}
		return json.NewEncoder(out).Encode(object)
	}
	var text strings.Builder
	for _, v := range results {
		fmt.Fprintln(&text, v.Text(math.MaxInt))
	}
	for _, v := range written {
		fmt.Fprintln(&text, v.Name, "=", v.Text(shownElements))
	}
	_, err := io.WriteString(out, text.String())
	return err
}
