package main

import (
	"strings"
	"testing"
)

func TestEveryKernelRuns(t *testing.T) {
	var out strings.Builder
	if err := run(nil, &out, 1); err != nil || strings.Count(out.String(), "\n") != len(cases)+2 {
		t.Errorf("got %v and\n%s", err, &out)
	}
	if run([]string{"none"}, &out, 1) == nil {
		t.Error("an unknown kernel was accepted")
	}
}
