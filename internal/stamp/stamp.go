// Package stamp decides whether generated code still matches the program that
// it is linked into. The generator records what a kernel reaches as a list of
// stamps; the first call takes each again and compares.
//
// Source that the user can edit is embedded in the program and compared by a
// hash of its tokens. Other modules are compared by version.
package stamp

import (
	"fmt"
	"strings"
)

// Format numbers the agreement between generated files and the run time: the
// IR's text and meaning, the call record and the hash. Change it with any of them.
const Format = 1

// A Stamp is one fact that held when a kernel was generated: the tokens of some
// declarations, the version of a module, or a build constraint.
type Stamp struct {
	Package string // an import path, or "" for the kernel's own package
	Names   string // its declarations, separated by spaces; a method is Type.Method
	Hash    string // see Sources.Hash

	Module  string // a module path, or Standard
	Version string

	Build string // an expression as after //go:build
}

// A Program is what stamps are checked against.
type Program struct {
	Own   *Sources
	Other func(path string) *Sources // nil if that package did not embed its sources
	Build func() Build
}

// Check returns the reason why s no longer holds, or nil.
func (p Program) Check(s Stamp) error {
	switch {
	case s.Module != "":
		return p.Build().checkVersion(s.Module, s.Version)
	case s.Build != "":
		return p.Build().checkConstraint(s.Build)
	case s.Package == "":
		return checkHash(p.Own, s, "its source")
	}
	return checkHash(p.Other(s.Package), s, "package "+s.Package)
}

func checkHash(sources *Sources, s Stamp, what string) error {
	if sources == nil {
		return fmt.Errorf("%s has lost its generated file", what)
	}
	hash, err := sources.Hash(strings.Fields(s.Names))
	if err == nil && hash != s.Hash {
		return fmt.Errorf("%s has changed", what)
	}
	return err
}
