package schedule

import "github.com/weft-go/weft/internal/ir"

import "github.com/weft-go/weft/internal/machine"

func Apply(f *ir.Func, m machine.Machine, guards bool) error { return nil }
