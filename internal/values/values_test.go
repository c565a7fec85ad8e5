package values

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func parseAs[T any](word string) (Value, error) {
	list := []Value{{Name: "v", Go: reflect.ValueOf(new(T)).Elem()}}
	err := Parse(list, []string{word}, 1)
	return list[0], err
}

// textAs returns a word as a T, or why it is none.
func textAs[T any](word string) string {
	v, err := parseAs[T](word)
	if err != nil {
		return err.Error()
	}
	return v.Text(math.MaxInt)
}

// saved returns the path of a file that holds value.
func saved[T any](t *testing.T, name string, value T, shape ...int) string {
	path := filepath.Join(t.TempDir(), name)
	parts, err := Value{Go: reflect.ValueOf(&value).Elem(), Shape: shape}.Encode(path, nil)
	if err == nil {
		err = os.WriteFile(path, slices.Concat(parts...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

type mixed struct {
	a int8
	b [2]float32
	c bool
}

func TestWordsBecomeValues(t *testing.T) {
	records := saved(t, "records.npy", []mixed{{1, [2]float32{2, 3}, true}, {-4, [2]float32{5, 6.5}, false}})
	picture := saved(t, "picture.png", []float32{0, 0.5, 1, -1, 2, float32(math.NaN())}, 1, 2, 3)
	for _, c := range [][2]string{
		{textAs[[]string](`["a ]" b,"\""]`), `[a ] b "]`},
		{textAs[[][]int]("[[1,2] [] nil zeros:1]"), "[[1 2] [] [] [0]]"},
		{textAs[mixed]("{1 [2 3] true} 4"), `unexpected "4" after the literal`},
		{textAs[[]mixed](records), "[{1 [2 3] true} {-4 [5 6.5] false}]"},
		{textAs[[][]float32](records), "[[1 2 3 1] [-4 5 6.5 0]]"},
		{textAs[[][2]float64](records), "[[1 2] [3 1] [-4 5] [6.5 0]]"},
		{textAs[[]complex64](saved(t, "a.npy", []int8{-1})), "[(-1+0i)]"},
		{textAs[[]uint64](saved(t, "a.npy", []int64{math.MaxInt64})), "[9223372036854775807]"},
		{textAs[[]int32](records), "number 6, 6.5, does not fit in int32"},
		{textAs[[]uint8](saved(t, "a.npy", append(make([]int64, 1000), 256))), "number 1000, 256, does not fit in uint8"},
		{textAs[[]float32](saved(t, "a.npy", []float64{math.Inf(1), 1e39})), "number 1, 1e+39, does not fit in float32"},
		{textAs[[]uint8](picture), "[0 128 255 0 255 0]"},
		{textAs[[]uint16](picture + ":gray"), "[26781 38469]"},
		{textAs[[]int](saved(t, "a.png", []uint8{9, 8, 7, 6}, 1, 1, 4)), "[9 8 7 6]"},
		{textAs[[]uint16](saved(t, "a.png", []uint16{1, 300, 65535}, 1, 1, 3)), "[1 300 65535]"},
		{textAs[[]float64](saved(t, "a.png", []bool{true, false}, 2, 1)), "[1 0]"},
	} {
		if !strings.HasSuffix(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestMixedFieldsAreSavedExactly(t *testing.T) {
	type pair struct {
		N int64
		X float32
	}
	v, _ := parseAs[[]pair]("[{9007199254740993 1}]")
	if _, err := v.Encode("a.npy", nil); !strings.Contains(fmt.Sprint(err), "9007199254740993 does not fit in float64") {
		t.Errorf("got %v", err)
	}
}
