package tune

import (
	"errors"
	"reflect"
	"time"

	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/invoke"
	"github.com/weft-go/weft/internal/ir"
	"github.com/weft-go/weft/internal/values"
)

// A Workload is one call of a kernel that can be made again and again, each
// time on the same inputs. On a GPU its slices of numbers stay there, so that
// times leave out their copies.
type Workload struct {
	layout        *invoke.Layout
	initial, args []reflect.Value

	gpu      *host.Device
	mirrored map[int][]byte // by argument
}

// NewWorkload returns the call on args, which it never changes, for the named device.
func NewWorkload(layout *invoke.Layout, args []reflect.Value, device string) (w *Workload, err error) {
	w = &Workload{layout: layout, initial: args, mirrored: map[int][]byte{}}
	for _, arg := range args {
		w.args = append(w.args, values.Clone(arg))
	}
	if device == "cpu" || device == "go" {
		return w, nil
	} else if w.gpu, err = host.Open(device); err != nil {
		return nil, err
	}
	for i, arg := range w.args {
		if memory := values.Memory(arg); len(memory) > 0 {
			if err := w.gpu.Mirror(memory); err != nil {
				return nil, errors.Join(err, w.Close())
			}
			w.mirrored[i] = memory
		}
	}
	return w, nil
}

// Close frees what w holds on a GPU.
func (w *Workload) Close() (err error) {
	for _, memory := range w.mirrored {
		err = errors.Join(err, w.gpu.Free(ir.AddressOf(memory)))
	}
	return err
}

// Target returns that of the schedules that w's device follows: cpu or gpu.
func (w *Workload) Target() string {
	if w.gpu != nil {
		return "gpu"
	}
	return "cpu"
}

// Args returns the arguments of the next call, with their initial contents.
func (w *Workload) Args() ([]reflect.Value, error) {
	var err error
	for i, slot := range w.layout.Inputs {
		if !slot.IsWritten {
			continue
		}
		if values.Copy(w.args[i], w.initial[i]); w.mirrored[i] != nil {
			err = errors.Join(err, w.gpu.Upload(ir.AddressOf(w.mirrored[i]), w.mirrored[i]))
		}
	}
	return w.args, errors.Join(err, w.wait())
}

func (w *Workload) wait() error {
	if w.gpu == nil {
		return nil
	}
	return w.gpu.Wait()
}

// An Outcome is the results of a call and the arguments that it wrote.
type Outcome []values.Value

// Outcome makes the call.
func (w *Workload) Outcome(code invoke.Runner) (Outcome, error) {
	args, err := w.Args()
	if err != nil {
		return nil, err
	}
	results, err := w.layout.Call(code, args)
	for i, memory := range w.mirrored {
		if err == nil && w.layout.Inputs[i].IsWritten {
			err = w.gpu.Download(memory, ir.AddressOf(memory))
		}
	}
	if err != nil {
		return nil, err
	}
	return w.Left(results), nil
}

// Left copies the outcome of a call on Args that returned results.
func (w *Workload) Left(results []reflect.Value) (o Outcome) {
	for i, slot := range w.layout.Results {
		o = append(o, values.Value{Name: slot.Name, Go: values.Clone(results[i])})
	}
	for i, slot := range w.layout.Inputs {
		if slot.IsWritten {
			o = append(o, values.Value{Name: slot.Name, Go: values.Clone(w.args[i])})
		}
	}
	return o
}

// Compare describes the first number of o that is not as wanted: see values.Difference.
func (o Outcome) Compare(want Outcome, tolerance float64) error {
	for i, v := range o {
		if text := values.Difference(v.Go, want[i].Go, tolerance); text != "" {
			return errors.New(v.Name + text)
		}
	}
	return nil
}

// Time repeats the call for about the given time, and at least once. It returns
// the shortest, as all that disturbs a measurement adds to it.
func (w *Workload) Time(code invoke.Runner, span time.Duration) (time.Duration, error) {
	var best time.Duration
	for begun := time.Now(); best == 0 || time.Since(begun) < span; {
		args, err := w.Args()
		if err != nil {
			return 0, err
		}
		record, start := w.layout.Record(args), time.Now()
		err = errors.Join(code.Run(record), w.wait())
		if took := max(time.Since(start), 1); err != nil {
			return 0, w.layout.Explain(err)
		} else if best == 0 || took < best {
			best = took
		}
	}
	return best, nil
}
