package values

// This file reads literals, in the form that fmt prints them:
// 2.5, [1 2 3], {1 [2 3]}. Commas may stand for the spaces.

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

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
				words = append(words, unquoted(word))
			}
			start = i
		}
	}
	return words
}

func unquoted(word string) string {
	if text, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return text
	}
	return word
}

type literalParser struct {
	token, rest string // token is "" at the end
	random      *rand.Rand
}

// next moves past spaces and one comma, to a mark, a quoted string or a word.
func (p *literalParser) next() {
	text := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(p.rest), ","))
	end := strings.IndexFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '[' || r == ']' || r == '{' || r == '}'
	})
	if end < 0 {
		end = len(text)
	} else if end == 0 {
		end = 1
	}
	if strings.HasPrefix(text, `"`) {
		quoted, _ := strconv.QuotedPrefix(text) // or else the quote is part of a word
		end = cmp.Or(len(quoted), end)
	}
	p.token, p.rest = text[:end], text[end:]
}

func parseLiteral(v reflect.Value, text string, random *rand.Rand) error {
	if isNumber(v.Type()) {
		return parseNumber(v, text)
	}
	p := literalParser{rest: text, random: random}
	if p.next(); p.token != "" && !isOpening(p.token) && text != "nil" {
		return fmt.Errorf("cannot read %.40q: want a literal such as [1 2 3], zeros:SIZE, random:SIZE, a .npy file or an image", text)
	}
	if err := p.value(v); err != nil {
		return err
	} else if p.token != "" {
		return fmt.Errorf("unexpected %.40q after the literal", p.token)
	}
	return nil
}

func isOpening(token string) bool { return token == "[" || token == "{" }

var errUnfinished = errors.New("the literal ends too soon; put it in quotes if it has spaces")

func (p *literalParser) value(v reflect.Value) error {
	token := p.token
	if token == "" {
		return errUnfinished
	}
	if v.Kind() == reflect.Pointer && token != "nil" {
		v.Set(reflect.New(v.Type().Elem()))
		return p.value(v.Elem())
	}
	switch p.next(); {
	case isNumber(v.Type()) && parseNumber(v, token) == nil:
		return nil
	case token == "nil" && (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice):
		return nil
	case isOpening(token) && !isNumber(v.Type()) && v.Kind() != reflect.String:
		return p.items(v, token)
	}
	return (&Value{Go: v}).parse(unquoted(token), p.random) // a part may be a file or made up, too
}

// items reads up to the bracket that matches opening.
func (p *literalParser) items(v reflect.Value, opening string) error {
	closing := "]"
	if opening == "{" {
		closing = "}"
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	n, part := parts(v)
	for i := 0; p.token != ""; i++ {
		ended := p.token == "]" || p.token == "}"
		switch {
		case ended && p.token != closing:
			return fmt.Errorf("want %s to close %s, and got %s", closing, opening, p.token)
		case p.token == ",":
			return fmt.Errorf("an item is missing between two commas, after the first %d", i)
		case v.Kind() == reflect.Slice && ended:
			v.SetCap(i)
		case v.Kind() == reflect.Slice:
			v.Grow(1)
			v.SetLen(i + 1)
		case ended != (i == n):
			return fmt.Errorf("want %d items between the brackets", n)
		}
		if ended {
			p.next()
			return nil
		} else if err := p.value(part(i)); err != nil {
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
