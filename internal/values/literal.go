package values

// This file reads and prints literals, in the form that fmt prints them:
// 2.5, [1 2 3], {1 [2 3]}. Commas may stand for the spaces.

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var literalToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\[\]{}]|[^\[\]{},\s]+`)

// Words splits text at the spaces that are outside all brackets and quotes.
func Words(text string) (words []string) {
	start, depth, quoted := 0, 0, false
	for i, r := range text + " " {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted && i < len(text):
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case unicode.IsSpace(r) && depth <= 0 || i == len(text):
			if word := strings.TrimSpace(text[start:i]); word != "" {
				if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
					word = unquoted
				}
				words = append(words, word)
			}
			start = i
		}
	}
	return words
}

type literalParser struct {
	tokens []string
	random *rand.Rand
}

func parseLiteral(v reflect.Value, text string, random *rand.Rand) error {
	if isNumber(v.Type()) {
		return parseNumber(v, text)
	}
	p := literalParser{literalToken.FindAllString(text, -1), random}
	if len(p.tokens) > 0 && !isOpening(p.tokens[0]) && text != "nil" {
		return fmt.Errorf("cannot read %.40q: want a literal such as [1 2 3], zeros:SIZE, random:SIZE, a .npy file or an image", text)
	}
	if err := p.value(v); err != nil {
		return err
	} else if len(p.tokens) > 0 {
		return fmt.Errorf("unexpected %.40q after the literal", p.tokens[0])
	}
	return nil
}

func isOpening(token string) bool { return token == "[" || token == "{" }

var errUnfinished = errors.New("the literal ends too soon; put it in quotes if it has spaces")

func (p *literalParser) value(v reflect.Value) error {
	if len(p.tokens) == 0 {
		return errUnfinished
	}
	token := p.tokens[0]
	if v.Kind() == reflect.Pointer && token != "nil" {
		v.Set(reflect.New(v.Type().Elem()))
		return p.value(v.Elem())
	}
	p.tokens = p.tokens[1:]
	switch {
	case token == "nil" && (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice):
		return nil
	case isOpening(token) && !isNumber(v.Type()) && v.Kind() != reflect.String:
		return p.items(v)
	}
	if unquoted, err := strconv.Unquote(token); err == nil && token[0] == '"' {
		token = unquoted
	}
	return (&Value{Go: v}).parse(token, p.random) // a part may be a file or made up, too
}

func (p *literalParser) items(v reflect.Value) error {
	for i := 0; len(p.tokens) > 0; i++ {
		ended := p.tokens[0] == "]" || p.tokens[0] == "}"
		if v.Kind() == reflect.Slice && !ended {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		} else if v.Kind() == reflect.Slice && i == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		n, part := parts(v)
		if ended != (i == n) {
			return fmt.Errorf("want %d items between the brackets", n)
		} else if ended {
			if p.tokens = p.tokens[1:]; v.Kind() == reflect.Slice {
				v.SetCap(n)
			}
			return nil
		}
		if err := p.value(part(i)); err != nil {
			return err
		}
	}
	return errUnfinished
}

func parseNumber(v reflect.Value, text string) (err error) {
	switch {
	case v.CanInt():
		err = parseInto(v.SetInt)(strconv.ParseInt(text, baseOf(text), v.Type().Bits()))
	case v.CanUint():
		err = parseInto(v.SetUint)(strconv.ParseUint(text, baseOf(text), v.Type().Bits()))
	case v.CanFloat():
		err = parseInto(v.SetFloat)(strconv.ParseFloat(text, v.Type().Bits()))
	case v.CanComplex():
		err = parseInto(v.SetComplex)(strconv.ParseComplex(text, v.Type().Bits()))
	default:
		err = parseInto(v.SetBool)(strconv.ParseBool(text))
	}
	if err != nil {
		return fmt.Errorf("cannot read %.40q as %v: %w", text, v.Type(), errors.Unwrap(err))
	}
	return nil
}

// baseOf allows Go's prefixes and underscores, but does not take 010 for eight.
func baseOf(text string) int {
	if strings.ContainsAny(text, "xXoObB_") {
		return 0
	}
	return 10
}

func parseInto[T any](set func(T)) func(T, error) error {
	return func(value T, err error) error {
		set(value)
		return err
	}
}

// Text returns v as a literal. Of a slice longer than most, it shows that many elements.
func (v Value) Text(most int) string {
	var out strings.Builder
	writeLiteral(&out, v.Go, most)
	return out.String()
}

func writeLiteral(out *strings.Builder, v reflect.Value, most int) {
	n, part := parts(v)
	brackets := "[]"
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			out.WriteString("nil")
			return
		} else if n == 1 {
			writeLiteral(out, v.Elem(), most)
			return
		}
		fallthrough
	default:
		fmt.Fprint(out, v)
		return
	case reflect.Struct:
		brackets, most = "{}", max(most, n)
	case reflect.Slice, reflect.Array:
	}
	out.WriteByte(brackets[0])
	for i := range min(n, most) {
		if i > 0 {
			out.WriteByte(' ')
		}
		writeLiteral(out, part(i), most)
	}
	if n > most {
		fmt.Fprintf(out, " ... and %d more", n-most)
	}
	out.WriteByte(brackets[1])
}

// MarshalJSON implements json.Marshaler. Infinities and NaN are strings, and a
// complex number is a pair.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(plain(v.Go)) }

func plain(v reflect.Value) any {
	n, part := parts(v)
	switch {
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)), v.Kind() == reflect.Interface && !v.IsNil():
		return fmt.Sprint(v)
	case v.CanComplex():
		return plain(reflect.ValueOf([]float64{real(v.Complex()), imag(v.Complex())}))
	case v.Kind() == reflect.Pointer && n == 1:
		return plain(part(0))
	case v.Kind() == reflect.Struct:
		fields := map[string]any{}
		for i := range n {
			fields[v.Type().Field(i).Name] = plain(part(i))
		}
		return fields
	case part != nil:
		list := make([]any, n)
		for i := range list {
			list[i] = plain(part(i))
		}
		return list
	}
	return v.Interface()
}
