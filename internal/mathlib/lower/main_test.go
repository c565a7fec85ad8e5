package main

import (
	"os"
	"strings"
	"testing"
)

func TestLibraryIsCurrent(t *testing.T) {
	source, err := read("../source")
	if err != nil {
		t.Fatal(err)
	}
	library, err := os.ReadFile("../library.ir")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(string(library), strings.TrimSpace(header(source))) {
		t.Error("library.ir is stale: run go generate ./internal/mathlib")
	}
	if _, err := lower(source); err != nil {
		t.Errorf("the source no longer compiles: %v", err)
	}
}
