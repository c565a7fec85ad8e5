package wholefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnInterruptLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a b")
	if err := Write(path, "name", 0o600, []byte("o"), nil, []byte("ld")); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	err := replace(ctx, path, 0o600, [][]byte{[]byte("new")})
	text, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || string(text) != "old" || len(files) != 1 {
		t.Errorf("got error %v, text %q and files %v", err, text, files)
	}
}
