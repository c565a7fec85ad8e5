package main

// This file runs a subject in a worker process. All workers, Go and C, speak one
// protocol, in which numbers are native int64s:
//
//	in:  the number of arguments, then each one's size and bytes
//	     then any number of counts
//	out: for each count, the nanoseconds that so many calls took;
//	     after the first, also the bytes of every argument

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/weft-go/weft/bench/cases"
)

// A subject is one implementation of the kernels.
type subject struct {
	name    string
	command func(b cases.Case, s cases.Size) *exec.Cmd
}

// workerVariable turns this program into the worker for "kernel size".
const workerVariable = "WEFT_BENCH_WORKER"

// goSubject calls the generated functions on a device. On "go" they are plain Go.
func goSubject(name, device string) subject {
	return subject{name, func(b cases.Case, s cases.Size) *exec.Cmd {
		self, err := os.Executable()
		cmd := exec.Command(self)
		cmd.Err = errors.Join(cmd.Err, err)
		cmd.Env = append(os.Environ(), workerVariable+"="+b.Name+" "+string(s), "WEFT_DEVICE="+device, "WEFT_STRICT=1")
		return cmd
	}}
}

// serve is the Go worker.
func serve(job string, in io.Reader, out io.Writer) error {
	name, sizeName, _ := strings.Cut(job, " ")
	chosen, err := cases.Choose(name)
	if err != nil {
		return err
	}
	c := chosen[0].Prepare(cases.Size(sizeName))
	p := pipe{Reader: in, Writer: out}
	for range p.number() { // it has drawn the same arguments itself
		p.skip(p.number())
	}
	for first := true; ; first = false {
		count := p.number()
		if p.err != nil {
			return nil // the other end has finished
		}
		start := time.Now()
		for range count {
			c.Run()
		}
		p.send(int64(time.Since(start)))
		for i := 0; first && i < len(c.Args); i++ {
			p.send(cases.Memory(c.Args[i]))
		}
	}
}

// A pipe does nothing after its first error.
type pipe struct {
	io.Reader
	io.Writer
	err error
}

func (p *pipe) send(data any) {
	if p.err == nil {
		p.err = binary.Write(p, binary.NativeEndian, data)
	}
}

func (p *pipe) number() (n int64) {
	if p.err == nil {
		p.err = binary.Read(p, binary.NativeEndian, &n)
	}
	return n
}

func (p *pipe) bytes(n int) []byte {
	data := make([]byte, n)
	if p.err == nil {
		_, p.err = io.ReadFull(p, data)
	}
	return data
}

func (p *pipe) skip(n int64) {
	if p.err == nil {
		_, p.err = io.CopyN(io.Discard, p, n)
	}
}

// seconds has the worker make count calls, and returns the time of one.
func (p *pipe) seconds(count int64) float64 {
	p.send(count)
	return time.Duration(p.number()).Seconds() / float64(count)
}

// A measurement is what one worker did. Times are in seconds.
type measurement struct {
	first, warm float64
	after       [][]byte // the arguments after the first call
}

// measure spends at least the budget on warm calls, or if that is zero, makes none.
func measure(who subject, b cases.Case, s cases.Size, c cases.Call, budget time.Duration) (measurement, error) {
	cmd := who.command(b, s)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return measurement{}, err
	}
	p := &pipe{Reader: out, Writer: in}
	p.send(int64(len(c.Args)))
	for _, arg := range c.Args {
		p.send(int64(len(cases.Memory(arg))))
		p.send(cases.Memory(arg))
	}
	m := measurement{first: p.seconds(1)}
	for _, arg := range c.Args {
		m.after = append(m.after, p.bytes(len(cases.Memory(arg))))
	}
	if budget > 0 {
		m.warm = warmTime(p, budget.Seconds())
	}
	if err := errors.Join(in.Close(), cmd.Wait()); err != nil {
		cause, _, _ := strings.Cut(stderr.String(), "\n")
		return m, fmt.Errorf("%w: %s", err, cause)
	}
	return m, p.err
}

// warmTime returns the median over batches that are long enough to hide the clock.
func warmTime(p *pipe, budget float64) float64 {
	const shortestBatch, fewestBatches = 4e-3, 3
	var samples []float64
	count, total := int64(1), 0.0
	for p.err == nil && (len(samples) < fewestBatches || total < budget) {
		each := p.seconds(count)
		if batch := each * float64(count); batch < shortestBatch {
			count, samples, total = 2*count, nil, 0
		} else {
			samples, total = append(samples, each), total+batch
		}
	}
	if p.err != nil {
		return 0
	}
	return median(samples)
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
