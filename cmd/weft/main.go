// Weft generates and inspects the compiled forms of functions marked
// //weft:kernel. Run weft help for its commands.
package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/weft-go/weft/internal/gen"
)

func main() {
	root := newRoot()
	if kernel := builtKernel(); kernel != nil {
		root = builtCommand(kernel)
	}
	root.SetArgs(forParser(root, os.Args[1:]))
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "weft",
		Short:         "Weft compiles ordinary Go functions to vector, multicore and GPU code.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	var config gen.Config
	root.PersistentFlags().StringVar(&config.Tags, "tags", "", "build `tags`, as for go build")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(genCommand(&config), emitCommand(&config), explainCommand(&config), devicesCommand())
	root.AddCommand(runCommand(&config), tuneCommand(&config), checkCommand(&config), benchCommand(&config), buildCommand(&config))
	addCompletions(root, &config)
	return root
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	return info.Main.Version + " " + info.GoVersion
}

var negativeNumber = regexp.MustCompile(`^-\.?\d`)

// notAFlag hides a negative number from the flag parser. No real argument holds it.
const notAFlag = "\x00"

// forParser lets a flag start with one dash, as in Go's own tools, and an argument be negative.
func forParser(root *cobra.Command, args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if len(arg) > 2 && arg[0] == '-' && unicode.IsLetter(rune(arg[1])) {
			args[i] = "-" + arg
		} else if negativeNumber.MatchString(arg) && (i == 0 || !takesValue(root, args[i-1])) {
			args[i] = notAFlag + arg
		}
	}
	return args
}

// takesValue reports whether word is a flag that the next word belongs to.
func takesValue(cmd *cobra.Command, word string) bool {
	flag := cmd.Flag(strings.TrimPrefix(word, "--"))
	if len(word) == 2 {
		flag = cmd.Flags().ShorthandLookup(word[1:])
	}
	return strings.HasPrefix(word, "-") && flag != nil && flag.NoOptDefVal == "" ||
		slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return takesValue(sub, word) })
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nRun '%s -help' for details", err, cmd.UseLine(), cmd.CommandPath())
}

// argumentCount is cobra.RangeArgs with the command's usage in its error.
func argumentCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := cobra.RangeArgs(least, most)(cmd, args); err != nil {
			return usageError(cmd, fmt.Errorf("wrong number of arguments: %d", len(args)))
		}
		return nil
	}
}
