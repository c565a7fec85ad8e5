package main

// This file drives worker processes, and survives their deaths.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// How long a worker may be silent.
const (
	patience   = time.Minute
	goPatience = 5 * time.Minute
)

// A client has a worker, which it starts when it needs one.
type client struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages *json.Decoder
	stderr   bytes.Buffer
}

func (c *client) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := []string{self, "-worker"}
	if *emulator != "" {
		command = append([]string{*emulator}, command...)
	}
	*c = client{cmd: exec.Command(command[0], command[1:]...)}
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, time.Second
	stdout, errOut := c.cmd.StdoutPipe()
	c.stdin, err = c.cmd.StdinPipe()
	c.messages = json.NewDecoder(stdout)
	return errors.Join(err, errOut, c.cmd.Start())
}

// stop ends the worker, and returns its last words.
func (c *client) stop() string {
	if c.cmd == nil {
		return ""
	}
	err := errors.Join(c.stdin.Close(), c.cmd.Wait())
	c.cmd = nil
	lines := strings.Split(cmp.Or(c.stderr.String(), fmt.Sprint(err)), "\n")
	return strings.Join(lines[:min(len(lines), 80)], "\n")
}

// check returns a report for each program of the job, or nil if time ran out.
func (c *client) check(j job) ([]*report, error) {
	if c.cmd == nil {
		if err := c.start(); err != nil {
			return nil, err
		}
	}
	if err := json.NewEncoder(c.stdin).Encode(j); err != nil {
		return nil, err
	}
	reports := make([]*report, len(j.Programs))
	last, finished := c.listen(reports)
	if finished {
		return reports, nil
	}
	words := c.stop()
	if last.Step == goStep || last.Step == "" {
		return nil, fmt.Errorf("a worker failed: %s", words)
	}
	reports[last.Program] = &report{Failure: &failure{Config: last.Step, Pass: "crash or hang", Text: words}}
	return reports, c.checkRest(j, reports)
}

// listen collects reports until the job or the worker ends, and returns the last step.
func (c *client) listen(reports []*report) (last message, finished bool) {
	process := c.cmd.Process
	watchdog := time.AfterFunc(patience, func() {
		if process.Signal(syscall.SIGQUIT) != nil { // which makes it say where it is
			_ = process.Kill() // it may have ended just now
		}
	})
	defer watchdog.Stop()
	for {
		var m message
		switch err := c.messages.Decode(&m); {
		case err != nil || m.Step == "" && m.Report == nil:
			return last, err == nil
		case m.Report != nil:
			reports[m.Program] = m.Report
		case m.Step == goStep:
			last = m
			watchdog.Reset(goPatience)
		default:
			last = m
			watchdog.Reset(patience)
		}
	}
}

// checkRest fills in the reports that a dead worker did not give.
func (c *client) checkRest(j job, reports []*report) error {
	var missing []int
	var programs []program
	for i, r := range reports {
		if r == nil {
			missing, programs = append(missing, i), append(programs, j.Programs[i])
		}
	}
	if j.Programs = programs; programs == nil || j.expired() {
		return nil
	}
	rest, err := c.check(j)
	for i, r := range rest {
		reports[missing[i]] = r
	}
	return err
}

func (j job) expired() bool { return !j.Deadline.IsZero() && time.Now().After(j.Deadline) }

// checkAll shares the programs among workers, a batch at a time.
func checkAll(plan job, programs []program) (*summary, error) {
	size := min(*batchSize, (len(programs)+*processes-1) / *processes)
	batches := make(chan []program, len(programs))
	for batch := range slices.Chunk(programs, size) {
		batches <- batch
	}
	close(batches)
	total, errs := &summary{started: time.Now()}, make([]error, *processes)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			var c client
			defer c.stop()
			for j := plan; errs[i] == nil && !j.expired(); {
				if j.Programs = <-batches; j.Programs == nil {
					return
				}
				var reports []*report
				reports, errs[i] = c.check(j)
				total.add(j.Programs, reports)
			}
		})
	}
	group.Wait()
	return total, errors.Join(errs...)
}
