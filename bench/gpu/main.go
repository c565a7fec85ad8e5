// Gpu times the kernels of bench/kernels on a device, with their data already
// there and with it copied for each call, and compares the results with those of
// Weft on the CPU.
//
//	go run ./bench/gpu [-device cuda|opencl|opengl] [-size gpu|large|small|tiny] [-k gemm,blur]
//
// A time is the median, over batches of about 30 ms, of the host's clock per call.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"sync"

	"github.com/weft-go/weft"
	"github.com/weft-go/weft/bench/cases"
	"github.com/weft-go/weft/bench/timing"
	_ "github.com/weft-go/weft/device/cuda"
	_ "github.com/weft-go/weft/device/opencl"
	_ "github.com/weft-go/weft/device/opengl"
)

func main() {
	device := flag.String("device", "cuda", "where the kernels run, as in WEFT_DEVICE")
	size := flag.String("size", "gpu", "`gpu` needs about 24 GB of the host's memory for all the kernels; or large, small or tiny")
	filter := flag.String("k", "", "run only these `kernels`, separated by commas")
	flag.Parse()
	if err := run(*device, cases.Size(*size), *filter); err != nil {
		fmt.Fprintln(os.Stderr, "gpu:", err)
		os.Exit(1)
	}
}

func run(name string, size cases.Size, filter string) error {
	if flag.NArg() > 0 || !slices.Contains([]cases.Size{cases.GPU, cases.Large, cases.Small, cases.Tiny}, size) {
		return errors.New("usage: gpu [-device name] [-size gpu|large|small|tiny] [-k name,name]")
	}
	chosen, err := cases.Choose(filter)
	if err != nil {
		return err
	}
	if err := os.Setenv("WEFT_DEVICE", name); err != nil {
		return err
	}
	if name == reference {
		return writeResults(chosen[0].Prepare(size))
	}
	device, err := weft.Open(name)
	if err != nil {
		return err
	}
	if err := reportOverhead(device, max(map[cases.Size]int{cases.GPU: 256 << 20, cases.Large: 64 << 20}[size], 1<<20)); err != nil {
		return err
	}
	jobs := make([]job, len(chosen))
	var preparing sync.WaitGroup
	for i, c := range chosen {
		jobs[i].Case = c
		preparing.Go(func() { jobs[i].call = c.Prepare(size) })
		preparing.Go(func() { jobs[i].want, jobs[i].err = referenceResults(c, size) })
	}
	preparing.Wait()
	fmt.Printf("%-13s %10s %12s %14s  %s\n", "kernel", "ms", "copying, ms", "first call, ms", "against the CPU")
	var failures error
	for _, j := range jobs {
		if err := j.report(device); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", j.Name, err))
		}
	}
	return failures
}

// reference is the device whose results are the right ones. A process has one
// device, so this program runs itself to get them.
const reference = "cpu"

func writeResults(call cases.Call) error {
	call.Run()
	for _, arg := range call.Args {
		if _, err := os.Stdout.Write(cases.Memory(arg)); err != nil {
			return err
		}
	}
	return nil
}

func referenceResults(c cases.Case, size cases.Size) (io.Reader, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, "-device", reference, "-size", string(size), "-k", c.Name)
	child.Stderr = os.Stderr
	out, err := child.Output()
	return bytes.NewReader(out), err
}

type job struct {
	cases.Case
	call cases.Call
	want io.Reader
	err  error
}

func (j job) report(device *weft.Device) (err error) {
	if j.err != nil {
		return j.err
	}
	mirrors := map[int]weft.Buffer[byte]{}
	for i, arg := range j.call.Args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.Slice && v.Len() > 1 && err == nil { // one element is a result
			mirrors[i], err = weft.Mirror(device, cases.Memory(arg))
		}
	}
	if err != nil {
		return errors.Join(err, closeAll(mirrors))
	}
	call := func() error { j.call.Run(); return nil }
	first, firstErr := timing.Mean(device, 1, call)
	verdict, wrong := j.compare(mirrors)
	warm, warmErr := timing.Median(device, call)
	closeErr := closeAll(mirrors)
	copying, err := timing.Median(device, call)
	fmt.Printf("%-13s %10.4f %12.4f %14.1f  %s\n", j.Name, warm.Seconds()*1e3, copying.Seconds()*1e3, first.Seconds()*1e3, verdict)
	return errors.Join(firstErr, wrong, warmErr, closeErr, err)
}

func closeAll(mirrors map[int]weft.Buffer[byte]) (err error) {
	for _, mirror := range mirrors {
		err = errors.Join(err, mirror.Close())
	}
	return err
}

func (j job) compare(mirrors map[int]weft.Buffer[byte]) (verdict string, err error) {
	var got, want [][]byte
	for i, arg := range j.call.Args {
		got = append(got, cases.Memory(arg))
		want = append(want, make([]byte, len(got[i])))
		if mirror, ok := mirrors[i]; ok {
			err = errors.Join(err, mirror.Download(got[i]))
		}
		_, short := io.ReadFull(j.want, want[i])
		err = errors.Join(err, short)
	}
	if err = errors.Join(err, j.Check(j.call, got, want)); err != nil {
		return "WRONG", err
	}
	if slices.EqualFunc(got, want, bytes.Equal) {
		return "same bits", nil
	}
	return "within tolerance", nil
}
