// Package wholefile writes files that are never seen half-written.
package wholefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// Write replaces the file at path, which errors call name, with the given parts.
// An existing file keeps its permissions, and a symbolic link is followed. An
// interrupt during the write is an error, and leaves nothing behind.
func Write(path, name string, perm fs.FileMode, parts ...[]byte) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := replace(ctx, path, perm, parts); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err)) // without the draft's name
	}
	return nil
}

func replace(ctx context.Context, path string, perm fs.FileMode, parts [][]byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	// The go command ignores a name that starts with a dot.
	draft := filepath.Join(filepath.Dir(path), fmt.Sprint(".weft-draft-", os.Getpid()))
	if err = create(ctx, draft, perm, parts); err == nil && old != nil {
		err = os.Chmod(draft, old.Mode().Perm()|perm&0o100)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may not exist
	}
	return err
}

// step is how much is written between looks for an interrupt.
const step = 16 << 20

func create(ctx context.Context, path string, perm fs.FileMode, parts [][]byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	for _, part := range parts {
		for chunk := range slices.Chunk(part, step) {
			if err == nil && ctx.Err() == nil {
				_, err = f.Write(chunk)
			}
		}
	}
	return cmp.Or(err, f.Close(), context.Cause(ctx))
}
