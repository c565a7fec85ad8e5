package main

// This file is weft explain -html. Package html/template keeps source text as text.

import (
	_ "embed"
	"html/template"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft-go/weft/internal/compile"
	"github.com/weft-go/weft/internal/frontend"
	"github.com/weft-go/weft/internal/gen"
	"github.com/weft-go/weft/internal/ir"
)

//go:embed page.html
var pageTemplate string

// A section is the part of the page about one instance of a kernel.
type section struct {
	Title  string
	Files  []sourceFile
	Passes []passListing
}

type sourceFile struct {
	Name  string
	Lines []sourceLine
}

type sourceLine struct {
	Number  int
	Text    string
	Remarks []string
}

type passListing struct {
	Name, IR  string
	Took      string
	Unchanged bool
}

func writePage(out io.Writer, file *gen.File, kernels []*frontend.Kernel, o compile.Options) error {
	var sections []section
	for _, kernel := range kernels {
		for _, instance := range kernel.Instances {
			last := instance.Func.Listing()
			s := section{Title: gen.Title(kernel, instance), Passes: []passListing{{Name: beforeAnyPass, IR: last}}}
			o.After = func(pass string, f *ir.Func, took time.Duration) {
				listing := f.Listing()
				s.Passes, last = append(s.Passes, passListing{pass, listing, duration(took), listing == last}), listing
			}
			f, err := compile.Run(instance.Func, o)
			if err != nil {
				return file.Place(err)
			}
			s.Files = annotated(file, f)
			sections = append(sections, s)
		}
	}
	return template.Must(template.New("").Parse(pageTemplate)).Execute(out, sections)
}

// annotated returns the kernel's file and any other that has a remark.
func annotated(file *gen.File, f *ir.Func) (files []sourceFile) {
	for _, r := range slices.Concat([]ir.Remark{{Pos: f.Pos}}, remarksOf(f)) {
		pos := file.Position(r.Pos)
		i := slices.IndexFunc(files, func(s sourceFile) bool { return s.Name == pos.Filename })
		if i < 0 {
			i, files = len(files), append(files, readSource(pos.Filename))
		}
		if pos.Line < 1 || pos.Line > len(files[i].Lines) { // it is in Weft's own library
			files[i].Lines = append(files[i].Lines, sourceLine{Number: pos.Line, Remarks: []string{r.Text}})
		} else if line := &files[i].Lines[pos.Line-1]; r.Text != "" {
			line.Remarks = append(line.Remarks, r.Text)
		}
	}
	return files
}

// readSource gives a file that cannot be read no lines.
func readSource(name string) sourceFile {
	s := sourceFile{Name: name}
	text, _ := os.ReadFile(name)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		s.Lines = append(s.Lines, sourceLine{Number: len(s.Lines) + 1, Text: strings.TrimRight(line, "\r\n")})
	}
	return s
}
