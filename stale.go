package weft

// This file notices that source has changed since weft gen ran. Package stamp
// makes the comparisons.

import (
	"embed"
	"fmt"
	"log"
	"sync"

	"github.com/weft-go/weft/internal/stamp"
)

// A Stamp is one fact that held when weft gen ran, and must still hold for the
// kernel to be used: the hash of some declarations, the version of a module, or
// a build constraint.
type Stamp = stamp.Stamp

// A Start is where a function stood when weft gen ran, so that a panic can name
// its line after it has moved.
type Start = stamp.Start

// A Package is the source that the kernels of one generated file came from.
type Package struct {
	Format int       // of the generated file
	Path   string    // the import path
	Name   string    // as in the package clause
	Tests  bool      // whether test files count
	Files  *embed.FS // the Go files of the directory

	reading sync.Once
	sources *stamp.Sources
	logging sync.Once
}

var registered sync.Map // import path to *Package

// Register is for generated code. It lets kernels that reach into p from other
// packages of its module see whether it has changed.
func Register(p *Package) { registered.Store(p.Path, p) }

func (p *Package) read() *stamp.Sources {
	p.reading.Do(func() { p.sources = stamp.NewSources(p.Files, p.Name, p.Tests) })
	return p.sources
}

func readRegistered(path string) *stamp.Sources {
	if p, ok := registered.Load(path); ok {
		return p.(*Package).read()
	}
	return nil
}

func (p *Package) program() stamp.Program {
	return stamp.Program{Own: p.read(), Other: readRegistered, Build: sync.OnceValue(stamp.ThisBuild)}
}

// check returns the reason why a kernel with these stamps is stale, or nil.
func (p *Package) check(stamps []Stamp) error {
	if p.Format != stamp.Format {
		return fmt.Errorf("it has format %d, and this version of Weft reads format %d", p.Format, stamp.Format)
	}
	program := p.program()
	for _, s := range stamps {
		if err := program.Check(s); err != nil {
			return err
		}
	}
	return nil
}

// stale reports a stale kernel: as an error if the environment is strict, and
// otherwise in the log, once for all the kernels of p.
func (p *Package) stale(kernel string, cause error, env environment) error {
	err := fmt.Errorf("generated code is stale: %w; run go generate in %s", cause, p.Path)
	if env.strict {
		return err
	}
	p.logging.Do(func() { log.Printf("weft: kernel %s runs as plain Go: %v", kernel, err) })
	return nil
}
