package frontend

import "go/types"

// A Field is one field of a call record. The receiver comes first, then the
// parameters, the results, and what the kernel reads from outside.
type Field struct {
	Kind   FieldKind
	Type   types.Type // of the field itself
	Offset int64      // as the gc compiler lays the struct out on a 64-bit machine

	Index int        // of a Parameter, Result or ErrorResult in the signature
	Var   *types.Var // of a Variable
	Data  string     // of a Constant

	// ByAddress says that the field is an unsafe.Pointer to the receiver,
	// parameter, result or variable, and not a copy. A result starts as zero.
	ByAddress bool

	// Shadowed says that //weft:grad names the parameter, or that the result has a seed.
	Shadowed bool
}

// A FieldKind says what the caller puts in a field, or takes from it.
type FieldKind int

// The kinds of field.
const (
	Receiver FieldKind = iota
	Parameter
	Result
	// ErrorResult is a result of type error, as an array of uint64. If element
	// 0 is 0 the error is nil; if it is k+1, the error is Recipes[k] on the
	// other elements.
	ErrorResult
	Variable // a package variable that the kernel's package can name
	Constant // a string that holds Data: a string constant, or a table
)
