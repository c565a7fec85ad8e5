package stamp

// This file compares stamps with what the go command recorded in the binary.

import (
	"fmt"
	"go/build/constraint"
	"go/version"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// Standard stands for the standard library where a module path is expected.
// Its version is a language release, such as go1.26.
const Standard = "std"

// A Build says how a program was built.
type Build struct {
	OS, Arch string
	Versions map[string]string // by module path
	Settings map[string]string // as in debug.BuildInfo
}

// ThisBuild describes the running program.
func ThisBuild() Build {
	b := Build{
		OS: runtime.GOOS, Arch: runtime.GOARCH,
		Versions: map[string]string{Standard: Release(runtime.Version())},
		Settings: map[string]string{},
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			b.Versions[module.Path] = module.Version
			if r := module.Replace; r != nil {
				b.Versions[module.Path] = Replaced(r.Path, r.Version)
			}
		}
		for _, setting := range info.Settings {
			b.Settings[setting.Key] = setting.Value
		}
	}
	return b
}

// Release returns the version of the standard library in a toolchain.
func Release(toolchain string) string {
	name, _, _ := strings.Cut(toolchain, " ")
	return version.Lang(name)
}

// Replaced returns the version of a module that go.mod replaces. A directory
// has none.
func Replaced(path, version string) string {
	if !strings.HasPrefix(version, "v") {
		return "(devel)"
	}
	return path + "@" + version
}

func (b Build) checkVersion(module, want string) error {
	// A module has no version if it is the main one, or if the go command did not build the program.
	if got := b.Versions[module]; got != "" && got != want {
		return fmt.Errorf("%s has gone from %s to %s", module, want, got)
	}
	return nil
}

func (b Build) checkConstraint(text string) error {
	expr, err := constraint.Parse("//go:build " + text)
	if err == nil && !expr.Eval(b.hasTag) {
		return fmt.Errorf("it reaches files that need the build constraint %q", text)
	}
	return err
}

// hasTag follows "go help buildconstraint".
func (b Build) hasTag(tag string) bool {
	level, isLevel := strings.CutPrefix(tag, b.Arch+".")
	experiment, isExperiment := strings.CutPrefix(tag, "goexperiment.")
	switch {
	case tag == b.OS, tag == b.Arch, tag == runtime.Compiler, b.lists("-tags", tag):
		return true
	case tag == "linux":
		return b.OS == "android"
	case tag == "darwin":
		return b.OS == "ios"
	case tag == "solaris":
		return b.OS == "illumos"
	case tag == "unix":
		return !slices.Contains([]string{"windows", "plan9", "js", "wasip1"}, b.OS)
	case tag == "cgo":
		return b.Settings["CGO_ENABLED"] == "1"
	case tag == "race", tag == "msan", tag == "asan":
		return b.Settings["-"+tag] == "true"
	case isLevel:
		return level <= b.Settings["GO"+strings.ToUpper(b.Arch)]
	case isExperiment:
		return b.lists("GOEXPERIMENT", experiment)
	}
	return version.IsValid(tag) && version.Compare(tag, b.Versions[Standard]) <= 0
}

func (b Build) lists(setting, item string) bool {
	return slices.Contains(strings.Split(b.Settings[setting], ","), item)
}
