// Package wholefile writes files that are never seen half-written.
package wholefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, which errors call name. An existing file
// keeps its permissions, and a symbolic link is followed.
func Write(path, name string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", name)
	}
	// The go command ignores a name that starts with a dot.
	draft := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	if err = os.WriteFile(draft, data, perm); err == nil && old != nil {
		err = os.Chmod(draft, old.Mode().Perm()|perm&0o100)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may not exist
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	return nil
}
