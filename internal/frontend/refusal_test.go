package frontend_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-go/weft/internal/frontend"
)

// refusals compiles a file, and returns its errors by line.
func refusals(t *testing.T, loader *frontend.Loader, source string) map[int]*frontend.Error {
	t.Helper()
	pkg, err := loader.Source("in.go", source)
	if err != nil {
		t.Fatal(err)
	}
	byLine := map[int]*frontend.Error{}
	if _, err = frontend.Compile(pkg); err == nil {
		return byLine
	}
	for _, err := range err.(interface{ Unwrap() []error }).Unwrap() {
		refusal, ok := errors.AsType[*frontend.Error](err)
		if !ok || byLine[refusal.Pos.Line] != nil {
			t.Fatalf("unexpected error: %v", err)
		}
		byLine[refusal.Pos.Line] = refusal
	}
	return byLine
}

// TestRefusals expects an error at each comment of the form ERROR column "regexp".
func TestRefusals(t *testing.T) {
	expectation, loader := regexp.MustCompile(`// ERROR (\d+) "(.*)"$`), frontend.NewLoader()
	for name, source := range readAll(t, "testdata/refused/*.go") {
		found := refusals(t, loader, source)
		for i, line := range strings.Split(source, "\n") {
			want, got := expectation.FindStringSubmatch(line), found[i+1]
			switch {
			case want == nil && got == nil:
			case want == nil || got == nil || want[1] != fmt.Sprint(got.Pos.Column) || !regexp.MustCompile(want[2]).MatchString(got.Msg):
				t.Errorf("%s:%d: %s\ngot %v", name, i+1, line, got)
			}
		}
	}
}

func TestSpacedDirective(t *testing.T) {
	got := refusals(t, frontend.NewLoader(), "package p\n// weft:kernel\nfunc f() {}")[2]
	if got == nil || !strings.Contains(got.Msg, "write //weft:kernel") {
		t.Errorf("got %v", got)
	}
}

func TestInliningHasALimit(t *testing.T) {
	source := "package p\n//weft:kernel\nfunc f0(x int) int { return f1(x) }; func f40(x int) int { return x };"
	for i := 1; i < 40; i++ {
		source += fmt.Sprintf("func f%d(x int) int { return f%d(f%[2]d(x)) };", i, i+1)
	}
	got := refusals(t, frontend.NewLoader(), source)[3]
	if got == nil || !strings.Contains(got.Msg, "too large once its calls are inlined") {
		t.Errorf("got %v", got)
	}
}
