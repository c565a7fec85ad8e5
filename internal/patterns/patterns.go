package patterns

import "github.com/weft-go/weft/internal/ir"

func Recognize(*ir.Func) error { return nil }
