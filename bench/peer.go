package main

// This file builds the peer: the same loops in C, with OpenMP's annotations.

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weft-go/weft/bench/cases"
)

//go:embed peer
var peerSources embed.FS

func buildPeer(dir string) (subject, error) {
	if err := os.CopyFS(dir, peerSources); err != nil {
		return subject{}, err
	}
	compiler, worker := cmp.Or(os.Getenv("CC"), "cc"), filepath.Join(dir, "worker.exe")
	build := exec.Command(compiler, "-O3", "-march=native", "-ffast-math", "-fopenmp",
		"-o", worker, filepath.Join(dir, "peer", "worker.c"), "-lm")
	if output, err := build.CombinedOutput(); err != nil {
		cause, _, _ := strings.Cut(string(output), "\n")
		return subject{}, fmt.Errorf("%s: %w %s", compiler, err, cause)
	}
	return subject{"C", func(b cases.Case, _ cases.Size) *exec.Cmd { return exec.Command(worker, b.Name) }}, nil
}
