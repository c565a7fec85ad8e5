package stamp

// This file keeps panics pointing at the right line. Edits around a function do
// not make a kernel stale, but they do move it from where the IR says it is.

import (
	"bytes"
	"path"
)

// A Start is where a function stood when a kernel was generated.
type Start struct {
	Func string // as in Stamp.Names
	File string // as in the IR: a base name, after its package's path if that is not the kernel's
	Line int    // of the keyword func
}

// Follow returns where a line of a function that was at one of the starts is
// now. The starts of a file must be in order.
func (p Program) Follow(starts []Start, file string, line int) (string, int) {
	var within Start
	for _, s := range starts {
		if s.File == file && s.Line <= line {
			within = s
		}
	}
	sources := p.Own
	pkg, base := path.Split(file)
	if pkg != "" {
		sources = p.Other(path.Clean(pkg))
	}
	if sources == nil {
		return file, line
	}
	index, _ := sources.index()
	candidates := index[within.Func]
	for _, d := range candidates {
		if d.file == base || len(candidates) == 1 { // the others belong to other builds
			return pkg + d.file, line - within.Line + 1 + bytes.Count(d.before, []byte("\n"))
		}
	}
	return file, line
}
