package main

import (
	"os"
	"strings"
	"testing"
)

func TestChartIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	panels, err := read(strings.NewReader(string(page)))
	if err != nil {
		t.Fatal(err)
	}
	chart, err := os.ReadFile("../../docs/performance.svg")
	if err != nil || strings.ReplaceAll(string(chart), "\r", "") != draw(panels) {
		t.Errorf("run: go run ./bench/chart < docs/performance.md > docs/performance.svg (%v)", err)
	}
}
