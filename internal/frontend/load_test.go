package frontend

import (
	"os/exec"
	"strings"
	"testing"
)

func TestLoaderFindsGo(t *testing.T) {
	load := func() error {
		l := NewLoader()
		l.context.GOROOT = t.TempDir()
		_, err := l.Source("in.go", `package p; import _ "unicode/utf8"`)
		return err
	}
	if _, err := exec.LookPath("go"); err == nil {
		if err := load(); err != nil {
			t.Error(err)
		}
	}
	t.Setenv("PATH", "")
	if err := load(); err == nil || !strings.Contains(err.Error(), "install Go, or set GOROOT") {
		t.Errorf("without Go: got %v", err)
	}
}
