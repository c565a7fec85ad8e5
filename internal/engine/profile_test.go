package engine_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"runtime/pprof"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/native"
)

// sampled profiles run again and again, until some sample has a label with the given value.
func sampled(t *testing.T, value string, run func()) {
	t.Helper()
	for range 200 {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			t.Skip(err)
		}
		run()
		pprof.StopCPUProfile()
		unzipped, err := gzip.NewReader(&profile)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(unzipped); err == nil && bytes.Contains(data, []byte(value)) {
			return
		}
	}
	t.Errorf("no sample is labelled %s", value)
}

func TestProfilesNameKernels(t *testing.T) {
	k := kernel(t, strings.Replace(sumSource, "sum", "profiledSum", 1))
	short, long := &sumCall{x: counting(8)}, &sumCall{x: counting(1 << 18)}
	run := func() {
		before := native.CurrentLabels()
		for i := range 50_000 { // the profiler's signal also lands in brief calls
			call := short
			if i%100 == 0 {
				call = long
			}
			if err := k.Run(unsafe.Pointer(call)); err != nil {
				t.Fatal(err)
			}
		}
		if native.CurrentLabels() != before {
			t.Fatal("the caller's labels have changed")
		}
	}
	sampled(t, "profiledSum", run)
	pprof.Do(t.Context(), pprof.Labels("tenant", "someTenant"), func(context.Context) { sampled(t, "someTenant", run) })
}
