package stamp

// This file cuts a source file into its top-level declarations. It runs at a
// kernel's first call, on the whole package, so it builds no syntax tree and
// jumps over everything in braces.

import (
	"bytes"
	"go/scanner"
	"go/token"
	"path"
	"strings"
	"sync"
	"unicode"
)

// A declaration is a function, or a const, type or var with all its specs.
type declaration struct {
	names  []string
	text   []byte
	digest func() string
	file   string
	before []byte // the file, up to the line of the keyword
}

// An importSpec has each name that the file might know the package by.
type importSpec struct {
	names []string
	path  string
}

// outline returns the declarations of a file, if it belongs to the named package.
func outline(file string, text []byte, pkg string) []*declaration {
	l := newLexer(text)
	if l.next(); l.lit != pkg {
		return nil
	}
	l.skipTo(token.SEMICOLON)
	var imports []importSpec
	var declarations []*declaration
	for l.tok != token.EOF {
		// The directives of a declaration lie between it and the one before.
		start := l.end
		l.next()
		before := text[:l.end]
		var names []string
		switch l.tok {
		case token.IMPORT:
			l.specs(func() { imports = append(imports, l.importSpec()) })
		case token.CONST, token.TYPE, token.VAR:
			l.specs(func() { names = append(names, l.identifiers()...) })
		case token.FUNC:
			names = append(names, l.functionName())
		}
		l.skipTo(token.SEMICOLON)
		body := text[start:l.end]
		digest := sync.OnceValue(func() string { return hashTokens(body, imports) })
		declarations = append(declarations, &declaration{names, body, digest, file, before})
	}
	return declarations
}

// specs calls visit at the start of each spec after a keyword.
func (l *lexer) specs(visit func()) {
	if l.next(); l.tok != token.LPAREN {
		visit()
		return
	}
	for l.tok != token.RPAREN && l.tok != token.EOF {
		if l.next(); l.tok != token.RPAREN {
			visit()
			l.skipTo(token.SEMICOLON)
		}
	}
	l.next()
}

func (l *lexer) identifiers() []string {
	names := []string{l.lit}
	for l.next(); l.tok == token.COMMA; l.next() {
		l.next()
		names = append(names, l.lit)
	}
	return names
}

func (l *lexer) importSpec() importSpec {
	if l.tok != token.STRING {
		name := l.spelling()
		l.next()
		return importSpec{[]string{name}, l.lit}
	}
	// The name is one of the last words, as in "math/rand/v2" and "gopkg.in/yaml.v3".
	dir, last := path.Split(l.lit)
	if len(last) > 1 && last[0] == 'v' && unicode.IsDigit(rune(last[1])) {
		last = path.Base(dir) + "/" + last
	}
	return importSpec{strings.FieldsFunc(last, func(r rune) bool { return strings.ContainsRune("\"`/.-", r) }), l.lit}
}

// functionName reads what follows func, and returns Name or Type.Name.
func (l *lexer) functionName() string {
	if l.next(); l.tok != token.LPAREN {
		return l.lit
	}
	var receiver string
	for l.next(); l.tok != token.RPAREN && l.tok != token.EOF; l.skip() {
		if l.tok == token.IDENT {
			receiver = l.lit
		}
	}
	l.next()
	return receiver + "." + l.lit
}

// A lexer is a scanner.Scanner that can jump ahead.
type lexer struct {
	tok        token.Token
	lit        string
	end        int      // the offset in text after the first byte of tok
	directives []string // the //weft: comments before tok

	scanner scanner.Scanner
	text    []byte
	origin  int // the offset in text at which the scanner started
}

func newLexer(text []byte) *lexer {
	l := &lexer{text: text}
	l.seek(0)
	return l
}

func (l *lexer) seek(offset int) {
	l.origin = offset
	rest := l.text[offset:]
	l.scanner.Init(token.NewFileSet().AddFile("", 1, len(rest)), rest, nil, scanner.ScanComments)
	l.next()
}

func (l *lexer) next() {
	l.directives = nil
	for {
		var pos token.Pos
		if pos, l.tok, l.lit = l.scanner.Scan(); l.tok != token.COMMENT {
			l.end = min(l.origin+int(pos), len(l.text)) // positions count from 1
			return
		}
		if strings.HasPrefix(l.lit, "//weft:") {
			l.directives = append(l.directives, strings.Join(strings.Fields(l.lit), " "))
		}
	}
}

// spelling returns the token's text, with numbers in one case, as gofmt may change it.
func (l *lexer) spelling() string {
	switch l.tok {
	case token.INT, token.FLOAT, token.IMAG:
		return strings.ToLower(l.lit)
	case token.IDENT, token.CHAR, token.STRING:
		return l.lit
	}
	return l.tok.String()
}

func closes(tok token.Token) bool {
	return tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE
}

// skipTo stops at the given token, or at a bracket that closes an earlier one.
func (l *lexer) skipTo(stop token.Token) {
	for l.tok != stop && l.tok != token.EOF && !closes(l.tok) {
		l.skip()
	}
}

// skip moves past one token, or past a pair of brackets.
func (l *lexer) skip() {
	switch l.tok {
	case token.LPAREN, token.LBRACK:
		l.next()
		l.skipTo(token.EOF)
	case token.LBRACE:
		l.seek(closingBrace(l.text, l.end))
	}
	l.next()
}

// closingBrace finds the brace that matches the one just before offset i. It is
// ten times as fast as scanning the tokens in between.
func closingBrace(text []byte, i int) int {
	for depth := 1; i < len(text); i++ {
		switch c := text[i]; c {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		case '"', '\'', '`':
			for i++; i < len(text) && text[i] != c; i++ {
				if text[i] == '\\' && c != '`' {
					i++
				}
			}
		case '/':
			i += commentLength(text[i:])
		}
	}
	return len(text)
}

// commentLength returns how many bytes after the first belong to a comment that
// starts text.
func commentLength(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("//")):
		return max(bytes.IndexByte(text, '\n'), 0)
	case bytes.HasPrefix(text, []byte("/*")):
		return bytes.Index(text[2:], []byte("*/")) + 3
	}
	return 0
}
