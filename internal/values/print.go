package values

// This file prints values, as literals and as JSON.

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
)

// isNumbers reports whether v is a slice that can be printed at a stroke.
func isNumbers(v reflect.Value) bool { return v.Kind() == reflect.Slice && isNumber(v.Type().Elem()) }

// Text returns v as a literal. Of a slice longer than most, it shows that many elements.
func (v Value) Text(most int) string {
	var out strings.Builder
	writeLiteral(&out, v.Go, most)
	return out.String()
}

func writeLiteral(out *strings.Builder, v reflect.Value, most int) {
	if isNumbers(v) && v.Len() <= most {
		fmt.Fprint(out, v.Interface())
		return
	}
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
	if isNumbers(v) && n > 0 && v.Type().Elem().Kind() != reflect.Uint8 { // which JSON takes for text
		if text, err := json.Marshal(v.Interface()); err == nil {
			return json.RawMessage(text)
		}
	}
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
