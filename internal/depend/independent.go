package depend

import "github.com/weft-go/weft/internal/ir"

func MarkIndependent(f *ir.Func, guards bool) error { return nil }
