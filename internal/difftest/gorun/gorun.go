// Package gorun runs Go source as Go. It builds many functions into one
// program, since the go command is slow to start, and then makes calls to
// them in that program.
package gorun

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/weft-go/weft/internal/difftest/call"
)

// A Func is a function in a file that imports only the standard library.
type Func struct {
	Source    string
	Expr      string   // "dot", "sum[float32]" or "(*Grid).step"
	Variables []string // package variables that each call sets: see call.Target
}

// Available reports whether this machine has the go command.
func Available() bool {
	_, err := exec.LookPath("go")
	return err == nil
}

const mainSource = `package main

import (
	"log"
	"os"

	"batch/call"
)

var funcs = make([]call.Target, %d)

func main() {
	if err := call.Serve(os.Stdin, os.Stdout, funcs); err != nil {
		log.Fatal(err)
	}
}
`

// A Mode is the flags of Go's compiler.
type Mode string

// Without its optimiser Go builds sooner, and is a plainer reference.
const (
	Plain     Mode = "-N -l -dwarf=false"
	Optimized Mode = "-dwarf=false"
)

// Launch builds a program in a temporary directory, and starts it.
func Launch(funcs []Func, mode Mode) (*Process, error) {
	dir, err := os.MkdirTemp("", "weft-go-")
	if err != nil {
		return nil, err
	}
	// Where a running program cannot be removed, Close does it.
	defer func() { _ = os.RemoveAll(dir) }()
	path, err := build(dir, funcs, mode)
	if err != nil {
		return nil, err
	}
	return start(path)
}

// build writes a program into the empty directory dir, and returns its path.
func build(dir string, funcs []Func, mode Mode) (string, error) {
	files := map[string]string{"go.mod": "module batch\n\ngo 1.26\n", "main.go": fmt.Sprintf(mainSource, len(funcs))}
	for i, f := range funcs {
		text, err := isolate(f, i)
		if err != nil {
			return "", err
		}
		files[fmt.Sprintf("func%d.go", i)] = text
	}
	if err := writeAll(dir, files); err != nil {
		return "", err
	}
	// On amd64, v1 keeps Go from fusing.
	build := exec.Command("go", "build", "-gcflags="+string(mode), "-ldflags=-s -w", "-o", "batch.exe")
	build.Dir, build.Env = dir, append(os.Environ(), "GOFLAGS=", "GOWORK=off", "GOAMD64=v1")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return filepath.Join(dir, "batch.exe"), nil
}

func writeAll(dir string, files map[string]string) error {
	err := os.CopyFS(filepath.Join(dir, "call"), call.Source)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return err
}

// A Process is a running program from Launch. It is safe for concurrent use.
type Process struct {
	mu       sync.Mutex
	cmd      *exec.Cmd
	stdin    io.Closer
	stderr   strings.Builder
	requests *gob.Encoder
	outcomes *gob.Decoder
}

func start(path string) (*Process, error) {
	p := &Process{cmd: exec.Command(path)}
	p.cmd.Stderr = &p.stderr
	stdin, errIn := p.cmd.StdinPipe()
	stdout, errOut := p.cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	p.stdin, p.requests, p.outcomes = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return p, p.cmd.Start()
}

// Func returns what makes calls to the function at the given index of Launch's list.
func (p *Process) Func(index int) func(*call.Call) (*call.Outcome, error) {
	return func(c *call.Call) (*call.Outcome, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		outcome := new(call.Outcome)
		err := p.requests.Encode(call.Request{Func: index, Call: c})
		if err == nil {
			err = p.outcomes.Decode(outcome)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("the Go program failed: %w", err), p.Close(), errors.New(p.stderr.String()))
		}
		return outcome, nil
	}
}

// Close ends the program.
func (p *Process) Close() error {
	return errors.Join(p.stdin.Close(), p.cmd.Wait(), os.RemoveAll(filepath.Dir(p.cmd.Path)))
}
