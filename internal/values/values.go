// Package values turns the words of a command line into a kernel's arguments,
// and what the kernel leaves into text and files.
//
// Files and made-up data all pass through an npy.Array: numbers with a shape.
// array.go puts those into a Go value of any type, and back.
package values

import (
	"errors"
	"fmt"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/npy"
)

// A Value is an argument or a result.
type Value struct {
	Name     string
	Spelling string        // of its type, as in the source
	Go       reflect.Value // addressable
	Shape    []int         // of the array that it came from, if any
}

// Parse sets each value from a word. A word NAME=TEXT is for the value of that
// name, and the others are taken in order. A seed fixes the random data.
func Parse(values []Value, words []string, seed uint64) error {
	texts, err := match(values, words)
	if err != nil {
		return err
	}
	for i := range values {
		v := &values[i]
		if err := v.parse(texts[i], rand.New(rand.NewPCG(seed, uint64(i)))); err != nil {
			return fmt.Errorf("argument %s %s: %w", v.Name, v.Spelling, err)
		}
	}
	return nil
}

func match(values []Value, words []string) (map[int]string, error) {
	texts := map[int]string{}
	var unnamed []string
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		i := slices.IndexFunc(values, func(v Value) bool { return v.Name == name })
		if _, twice := texts[i]; ok && twice {
			return nil, fmt.Errorf("argument %s is given twice", name)
		} else if ok && i >= 0 {
			texts[i] = text
		} else if ok && token.IsIdentifier(name) {
			return nil, fmt.Errorf("no argument is called %s: the kernel takes %s", name, list(values))
		} else {
			unnamed = append(unnamed, word)
		}
	}
	if len(words) != len(values) {
		return nil, fmt.Errorf("wrong number of arguments: %d, and the kernel takes %s", len(words), list(values))
	}
	for i := range values {
		if _, ok := texts[i]; !ok {
			texts[i], unnamed = unnamed[0], unnamed[1:]
		}
	}
	return texts, nil
}

func list(values []Value) string {
	var parts []string
	for _, v := range values {
		parts = append(parts, v.Name+" "+v.Spelling)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (v *Value) parse(text string, random *rand.Rand) error {
	var a npy.Array
	var err error
	kind, rest, _ := strings.Cut(text, ":")
	path, channels := cutChannels(text)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case v.Go.Kind() == reflect.String:
		v.Go.SetString(text)
		return nil
	case kind == "zeros" || kind == "random":
		a, err = v.invent(kind, rest, random)
	case extension == ".npy":
		a, err = load(text, func(f *os.File, size int64) (npy.Array, error) { return npy.Read(f, size) })
	case slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif"}, extension):
		a, err = load(path, func(f *os.File, _ int64) (npy.Array, error) { return v.readImage(f, channels) })
	default:
		return parseLiteral(v.Go, text, random)
	}
	if err != nil {
		return err
	}
	return v.setArray(a)
}

func load(path string, read func(f *os.File, size int64) (npy.Array, error)) (a npy.Array, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return a, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return a, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return a, err
	}
	a, err = read(f, info.Size())
	if err = errors.Join(err, f.Close()); err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// CheckFormat reports whether Encode knows the format of a file with this name.
func CheckFormat(path string) error {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".npy" && extension != ".png" {
		return fmt.Errorf("cannot save %s: its name must end in .npy or .png", path)
	}
	return nil
}

// Encode returns the contents of a file that holds v, in parts. If v came from no
// array, it takes the shape of the first of others that has as many numbers.
func (v Value) Encode(path string, others []Value) ([][]byte, error) {
	var picture []byte
	a, err := v.array(others)
	if err == nil && strings.EqualFold(filepath.Ext(path), ".npy") {
		return [][]byte{a.Header(), a.Bytes()}, nil
	} else if err == nil {
		picture, err = encodePNG(a, v.isPremultiplied())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot save %s as %s: %w", v.Name, path, err)
	}
	return [][]byte{picture}, nil
}
