package stamp

// This file hashes declarations by their tokens. Comments, layout, line endings
// and the file that a declaration stands in leave the hash alone; directives
// and the imports that the declaration uses are part of it.

import (
	"encoding/hex"
	"go/token"
	"hash/fnv"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// GeneratedPrefix starts the name of every file that weft gen writes.
const GeneratedPrefix = "weft_gen"

// Pattern matches the Go files of a directory that the go command does not ignore.
const Pattern = "[^._]*.go"

// Sources are the files of one package. They are safe for concurrent use.
type Sources struct {
	index func() (map[string][]*declaration, error)
}

// NewSources finds the package of the given name at the root of files, with or
// without its test files. It reads nothing until it is asked for a hash.
func NewSources(files fs.FS, name string, tests bool) *Sources {
	return &Sources{sync.OnceValues(func() (map[string][]*declaration, error) {
		paths, err := fs.Glob(files, Pattern)
		index := map[string][]*declaration{}
		for _, path := range paths {
			if strings.HasPrefix(path, GeneratedPrefix) || !tests && strings.HasSuffix(path, "_test.go") {
				continue
			}
			text, err := fs.ReadFile(files, path)
			if err != nil {
				return nil, err
			}
			for _, d := range outline(text, name) {
				for _, declared := range d.names {
					index[declared] = append(index[declared], d)
				}
			}
		}
		return index, err
	})}
}

// Hash digests every declaration of the given names, whatever its build
// constraints. A name may have none, as long as nothing hides the builtin len,
// say: declaring it later changes the hash.
func (s *Sources) Hash(names []string) (string, error) {
	index, err := s.index()
	if err != nil {
		return "", err
	}
	var digests []string
	for _, name := range names {
		for _, d := range index[name] {
			digests = append(digests, d.digest())
		}
	}
	slices.Sort(digests)
	return hex.EncodeToString(sum([]byte(strings.Join(digests, "")))), nil
}

// sum guards against accidents, not attacks; a cryptographic hash would add
// its packages' start-up work to every program.
func sum(data []byte) []byte {
	h := fnv.New64a()
	h.Write(data)
	return h.Sum(nil)
}

// hashTokens digests the text of one declaration.
func hashTokens(text []byte, imports []importSpec) string {
	var out []byte
	var qualifier string // the previous token, if it is a name
	separator := token.ILLEGAL
	for l := newLexer(text); l.tok != token.EOF; l.next() {
		for _, directive := range l.directives {
			out = append(append(out, directive...), 0)
		}
		if l.tok == token.SEMICOLON || l.tok == token.COMMA {
			if separator != token.ILLEGAL { // as in for ;;
				out = append(out, byte(separator))
			}
			separator = l.tok
			continue
		}
		// Breaking a line before a closing bracket adds a separator.
		if separator != token.ILLEGAL && !closes(l.tok) {
			out = append(out, byte(separator))
		}
		out = append(append(append(out, byte(l.tok)), l.spelling()...), 0)
		if l.tok == token.PERIOD {
			out = appendImports(out, imports, qualifier)
		}
		separator, qualifier = token.ILLEGAL, l.lit
	}
	return string(sum(appendImports(out, imports, ".")))
}

func appendImports(out []byte, imports []importSpec, name string) []byte {
	for _, spec := range imports {
		if slices.Contains(spec.names, name) {
			out = append(out, spec.path...)
		}
	}
	return out
}
