package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

// TestMain lets the test binary be its own worker.
func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestEveryKernelAgreesWithGo(t *testing.T) {
	var out strings.Builder
	if err := run(nil, &out); err != nil || !strings.Contains(out.String(), "16 of 16 kernels agree") {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestFailures(t *testing.T) {
	t.Setenv("CC", "no-such-compiler")
	for args, want := range map[string]string{
		"-size medium":          "usage",
		"-k dot,fft":            `no kernel "fft"`,
		"-k dot -device abacus": `unknown device "abacus"`,
	} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bench %s: got %v, want an error with %q", args, err, want)
		}
	}
}
