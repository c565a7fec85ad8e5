// Package golden reads the lines of a golden test's "run" section:
//
//	smear [7 8 9] => a = [7 7 7]
//	shift [1..5] a[1:] 2 => a[3] = 1; r0 = 0.5
//	divide [0*3] => panic at line 4
//
// A line names a kernel, gives its arguments, and says what they and the
// results hold afterwards. In a list, 1..5 is a range and 0*3 is three zeros.
// Structs, arrays and complex numbers are lists too, and an argument such as
// a[1:] shares memory with an earlier one. The tests are in testdata.
package golden

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-go/weft/internal/difftest"
	"github.com/weft-go/weft/internal/difftest/call"
)

// A Run is one line.
type Run struct {
	Kernel       string
	text         string
	arguments    []literal
	expectations []string
}

// A literal is a word or a list.
type literal struct {
	word  string
	items []literal
}

var (
	tokens    = regexp.MustCompile(`\w+\[\d*:\d*\]|"[^"]*"|[\[\]{}]|[^\s\[\]{}]+`)
	rangeForm = regexp.MustCompile(`^(-?\d+)\.\.(-?\d+)$`)
	repeat    = regexp.MustCompile(`^(.+)\*(\d+)$`)
	sliceForm = regexp.MustCompile(`^(\w+)\[(\d*):(\d*)\]$`)
	equation  = regexp.MustCompile(`^(\w+)(?:\[(\d+)\])? = (.*)$`)
)

// Parse reads a line.
func Parse(line string) (*Run, error) {
	before, after, _ := strings.Cut(line, " => ")
	name, arguments, _ := strings.Cut(before, " ")
	if after == "" {
		return nil, fmt.Errorf("%q expects nothing", line)
	}
	return &Run{name, before, parseLiterals(arguments), strings.Split(after, "; ")}, nil
}

func parseLiterals(text string) []literal {
	open := [][]literal{nil}
	for _, word := range tokens.FindAllString(text, -1) {
		switch top := len(open) - 1; {
		case word == "[" || word == "{":
			open = append(open, nil)
		case top > 0 && (word == "]" || word == "}"):
			open = append(open[:top-1], append(open[top-1], literal{items: open[top]}))
		default:
			open[top] = append(open[top], expand(word)...)
		}
	}
	return open[0]
}

func expand(word string) (list []literal) {
	if m := repeat.FindStringSubmatch(word); m != nil {
		return slices.Repeat(expand(m[1]), number(m[2], 0))
	}
	m := rangeForm.FindStringSubmatch(word)
	if m == nil {
		return []literal{{word: word}}
	}
	for n := number(m[1], 0); n <= number(m[2], 0); n++ {
		list = append(list, literal{word: strconv.Itoa(n)})
	}
	return list
}

func number(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

// words returns the words of l, without their brackets.
func (l literal) words() (list []string) {
	if l.word != "" {
		return []string{l.word}
	}
	for _, item := range l.items {
		list = append(list, item.words()...)
	}
	return list
}

func parseScalar(word string, kind reflect.Kind) (call.Scalar, error) {
	s := call.Scalar{Kind: kind}
	var err error
	switch kind {
	case reflect.Bool:
		if word != "false" {
			s.Bits = 1
		}
	case reflect.Float32, reflect.Float64:
		var x float64
		x, err = strconv.ParseFloat(word, 64)
		if s.Bits = math.Float64bits(x); kind == reflect.Float32 {
			s.Bits = uint64(math.Float32bits(float32(x)))
		}
	default:
		s.Bits, err = strconv.ParseUint(strings.TrimPrefix(word, "-"), 0, 64)
		if word[0] == '-' {
			s.Bits = -s.Bits
		}
	}
	return s, err
}

// Check makes the call in every way, and checks what the line expects.
func (r *Run) Check(k *difftest.Kernel, checker *difftest.Checker) error {
	m, err := newMemory(r.text, k.Signature, r.arguments)
	if err != nil {
		return err
	}
	outcome, err := checker.Check(m.Call)
	if err != nil {
		return err
	}
	if p := outcome.Panic; p != nil {
		if got := fmt.Sprint("panic at line ", p.Line); got != r.expectations[0] {
			return fmt.Errorf("%s: %s: %s", r.text, got, p.Value)
		}
		return nil
	}
	for _, expectation := range r.expectations {
		if failed := m.expect(k, outcome, expectation); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: want %s: %w", r.text, expectation, failed))
		}
	}
	return err
}

func (m *memory) expect(k *difftest.Kernel, outcome *call.Outcome, expectation string) error {
	parts := equation.FindStringSubmatch(expectation)
	if parts == nil {
		return errors.New("it returned")
	}
	name, want := parts[1], literal{items: parseLiterals(parts[3])}.words()
	got := m.scalars(outcome, name, number(parts[2], -1))
	if len(got) != len(want) {
		return fmt.Errorf("got %v", got)
	}
	for i, word := range want {
		x, err := parseScalar(word, got[i].Kind)
		if err != nil {
			return err
		}
		if got[i].String() != x.String() && !k.Matches(name, got[i], x) {
			return fmt.Errorf("got %v", got)
		}
	}
	return nil
}
