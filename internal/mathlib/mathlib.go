package mathlib

import "github.com/weft-go/weft/internal/ir"

func Inline(*ir.Func) error { return nil }
