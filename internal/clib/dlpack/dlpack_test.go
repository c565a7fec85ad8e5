package dlpack

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weft-go/weft/internal/difftest/portable"
	"github.com/weft-go/weft/internal/gpu/ptx"
	"github.com/weft-go/weft/internal/host"
	"github.com/weft-go/weft/internal/host/simulator"
	"github.com/weft-go/weft/internal/ir"
)

const source = `package p

//weft:kernel
func addRows(a float32, rows [][]float32, y []float32) float32 {
	for j := range y {
		for _, row := range rows {
			y[j] += a * row[j]
		}
	}
	return y[0]
}

//weft:kernel
func saxpy(a float32, x, y []float32) {
	for i := range x {
		y[i] += a * x[i]
	}
}

var step = [2]float32{6, 7}

//weft:kernel
func raised(a [100]float32) [100]float32 {
	for i := range a {
		a[i] += step[i%2]
	}
	return a
}`

// load returns a kernel's function, which returns its message.
func load(t testing.TB, index int) func(tensors ...*Tensor) string {
	kernels, err := portable.Translate(source)
	if err != nil {
		t.Fatal(err)
	}
	description, err := json.Marshal(kernels[index].Kernel)
	if err != nil {
		t.Fatal(err)
	}
	f, message := Load(string(description)), make([]byte, 200)
	return func(tensors ...*Tensor) string {
		if f(unsafe.Pointer(&tensors[0]), len(tensors), unsafe.Pointer(&message[0]), uint64(len(message))) == 0 {
			return ""
		}
		text, _, _ := strings.Cut(string(message), "\x00")
		return text
	}
}

func floats(device int32, data []float32, shape ...int64) *Tensor {
	return &Tensor{
		Data: unsafe.Pointer(&data[0]), DeviceType: device, DataType: DataType{2, 32, 1},
		Rank: int32(len(shape)), Shape: unsafe.SliceData(shape),
	}
}

// The simulator refuses an access to memory that is not its own.
func TestTensorsOnTheGPU(t *testing.T) {
	gpu := simulator.New(ptx.Typical())
	host.Register("cuda", func() (host.Driver, error) { return gpu, nil })
	address, err := gpu.Alloc(4 * 8)
	if err != nil {
		t.Fatal(err)
	}
	memory := unsafe.Slice((*float32)(ir.Pointer(address)), 8)
	for i := range memory {
		memory[i] = float32(1 + i)
	}
	addRows, two, result := load(t, 0), floats(cpuDevice, []float32{2}), []float32{0}

	upsideDown := floats(cudaDevice, memory[3:], 2, 2)
	upsideDown.Strides = &[]int64{-3, 1}[0]
	message := addRows(two, upsideDown, floats(managedDevice, memory[6:], 2), floats(cpuDevice, result))
	if message != "" || !slices.Equal(memory[6:], []float32{17, 22}) || result[0] != 17 || gpu.Launches == 0 {
		t.Errorf("got %v and %v after %d launches: %s", memory, result, gpu.Launches, message)
	}
	y := []float32{0, 0}
	if message := addRows(two, upsideDown, floats(pinnedDevice, y, 2), floats(cpuDevice, result)); !slices.Equal(y, []float32{10, 14}) {
		t.Errorf("with y on the CPU, got %v: %s", y, message)
	}
	if message := load(t, 1)(two, floats(cudaDevice, memory, 3), floats(cudaDevice, memory[1:], 3)); !slices.Equal(memory[:5], []float32{1, 4, 11, 26, 5}) {
		t.Errorf("with tensors that overlap, got %v: %s", memory, message)
	}

	second := floats(cudaDevice, memory, 2)
	second.DeviceID = 1
	for want, tensors := range map[string][]*Tensor{
		"argument y: it is on GPU 1":  {two, upsideDown, second, two},
		"argument r0: it is on the G": {two, upsideDown, floats(cpuDevice, y, 2), floats(cudaDevice, memory)},
		"argument rows: its 10995116": {two, floats(cpuDevice, y, 1<<40, 0), second, two},
		"runtime error: index out of": {two, upsideDown, floats(cudaDevice, memory[5:], 3), two},
	} {
		if got := addRows(tensors...); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACallAllocatesNothing(t *testing.T) {
	saxpy, x := load(t, 1), floats(cpuDevice, make([]float32, 8), 8)
	tensors := []*Tensor{floats(cpuDevice, []float32{2}), x, x}
	if n := testing.AllocsPerRun(10, func() { saxpy(tensors...) }); n != 0 {
		t.Errorf("it allocates %v times", n)
	}
}

func TestALargeValueIsCopied(t *testing.T) {
	in, out := make([]float32, 100), make([]float32, 100)
	if message := load(t, 2)(floats(cpuDevice, in, 100), floats(cpuDevice, out, 100)); in[99] != 0 || out[99] != 7 {
		t.Errorf("the argument ends in %v, and the result in %v: %s", in[99], out[99], message)
	}
}
