package dlpack

// This file checks that a tensor can stand for a Go type.

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/weft-go/weft/internal/npy"
	"github.com/weft-go/weft/internal/values"
)

// A Tensor is DLPack's DLTensor.
type Tensor struct {
	Data                 unsafe.Pointer
	DeviceType, DeviceID int32
	Rank                 int32
	DataType             DataType
	Shape, Strides       *int64 // in elements; no strides means compact rows
	ByteOffset           uint64
}

// A DataType is DLPack's DLDataType.
type DataType struct {
	Code, Bits uint8
	Lanes      uint16
}

// DLDeviceType.
const (
	cpuDevice     = 1
	cudaDevice    = 2
	pinnedDevice  = 3  // kDLCUDAHost
	managedDevice = 13 // kDLCUDAManaged
)

func (t *Tensor) isOnGPU() bool {
	return t != nil && (t.DeviceType == cudaDevice || t.DeviceType == managedDevice)
}

func (t *Tensor) start() uint64 { return uint64(uintptr(t.Data)) + t.ByteOffset }

// Limits, beyond any machine's memory.
const (
	maxRank  = 64
	maxBytes = 1 << 47
	maxRows  = 1 << 28 // each takes a slice header
)

var (
	codeNames = map[uint8]string{0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
	codes     = map[byte]uint8{'i': 0, 'u': 1, 'f': 2, 'c': 5, 'b': 6} // by the first letter of a Go kind
)

func (t DataType) String() string {
	if name, ok := codeNames[t.Code]; ok && t.Lanes == 1 {
		return fmt.Sprint(name, t.Bits)
	}
	return fmt.Sprintf("code %d with %d lanes of %d bits", t.Code, t.Lanes, t.Bits)
}

// A Form is the tensors that can stand for a Go type.
type Form struct {
	slices   int // around the element: 0, 1 or 2
	numbers  int // in the element
	align    uint64
	dataType DataType
}

// FormOf accepts a value whose numbers are all of one type, a slice of those, or a slice of slices.
func FormOf(t reflect.Type) (f Form, ok bool) {
	for ; t.Kind() == reflect.Slice; t = t.Elem() {
		f.slices++
	}
	number, count := values.Uniform(t)
	if count == 0 || f.slices > 2 {
		return f, false
	}
	f.numbers, f.align, f.dataType = count, uint64(t.Align()), DataType{codes[number.Kind().String()[0]], uint8(8 * number.Size()), 1}
	return f, true
}

// IsSlice reports whether the tensors differ in size.
func (f Form) IsSlice() bool { return f.slices > 0 }

func (f Form) String() string {
	shape := []string{"", "...", "rows, columns"}[f.slices]
	if f.numbers > 1 && f.slices > 0 {
		shape += ", "
	}
	if f.numbers > 1 {
		shape += fmt.Sprint(f.numbers)
	}
	return fmt.Sprintf("%v of shape (%s)", f.dataType, shape)
}

func (f *Form) numberBytes() int { return int(f.dataType.Bits / 8) }

// bytesAt returns those of one element.
func (f *Form) bytesAt(start unsafe.Pointer) []byte {
	return unsafe.Slice((*byte)(start), f.numbers*f.numberBytes())
}

// slice returns the elements that hold count numbers.
func (f *Form) slice(start uint64, count int) header {
	if f.numbers > 1 {
		count /= f.numbers
	}
	return header{start, count, count}
}

// rows returns how many a tensor of count numbers has, and the bytes from each to the next.
func (f *Form) rows(t *Tensor, count int) (n, stride int) {
	switch {
	case f.slices < 2:
		return 1, 0
	case count == 0:
		return int(*t.Shape), 0
	case t.Strides == nil:
		return int(*t.Shape), count / int(*t.Shape) * f.numberBytes()
	}
	return int(*t.Shape), int(*t.Strides) * f.numberBytes()
}

// check returns how many numbers t has.
func (f *Form) check(t *Tensor) (count int, err error) {
	switch {
	case t == nil:
		return 0, errors.New("the tensor is NULL")
	case t.DeviceType != cpuDevice && t.DeviceType != pinnedDevice && !t.isOnGPU():
		return 0, fmt.Errorf("its device type is %d, want kDLCPU or kDLCUDA", t.DeviceType)
	case t.isOnGPU() && f.slices == 0:
		return 0, errors.New("it is on the GPU, where only a slice may be")
	case t.isOnGPU() && t.DeviceID != 0:
		return 0, fmt.Errorf("it is on GPU %d, want GPU 0", t.DeviceID)
	case t.DataType != f.dataType:
		return 0, fmt.Errorf("its element type is %v, want %v", t.DataType, f.dataType)
	}
	if count, err = f.checkShape(t); err != nil || count == 0 {
		return 0, err
	} else if t.Data == nil || t.start()&(f.align-1) != 0 {
		return 0, fmt.Errorf("its data is NULL, or not aligned to %d bytes", f.align)
	}
	return count, f.checkStrides(t)
}

func (f *Form) checkShape(t *Tensor) (count int, err error) {
	if rank := f.slices + min(f.numbers-1, 1); int(t.Rank) < rank || int(t.Rank) > rank && f.slices != 1 || t.Rank > maxRank {
		return 0, fmt.Errorf("its rank is %d, want %v", t.Rank, *f)
	} else if t.Rank > 0 && t.Shape == nil {
		return 0, errors.New("its shape is NULL")
	}
	shape := unsafe.Slice(t.Shape, t.Rank)
	for i, size := range shape {
		if size < 0 || f.numbers > 1 && i == len(shape)-1 && size != int64(f.numbers) {
			return 0, fmt.Errorf("its dimension %d is %d, want %v", i, size, *f)
		}
	}
	if f.slices == 2 && shape[0] > maxRows {
		return 0, fmt.Errorf("its %d rows are over the limit of %d", shape[0], maxRows)
	}
	return npy.Count(shape, f.numberBytes(), maxBytes)
}

// checkStrides lets the rows of a slice of slices lie anywhere.
func (f *Form) checkStrides(t *Tensor) error {
	if t.Strides == nil {
		return nil
	}
	shape, strides := unsafe.Slice(t.Shape, t.Rank), unsafe.Slice(t.Strides, t.Rank)
	for i, compact := len(shape)-1, int64(1); i >= f.slices/2; i, compact = i-1, compact*shape[i] {
		if shape[i] > 1 && strides[i] != compact {
			return fmt.Errorf("its strides are %v for shape %v, want contiguous rows", strides, shape)
		}
	}
	return nil
}
