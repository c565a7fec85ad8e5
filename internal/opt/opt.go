package opt

import "github.com/weft-go/weft/internal/ir"

func Clean(*ir.Func) {}

func Optimize(*ir.Func) {}

func HoistChecks(*ir.Func) {}

func Unroll(*ir.Func) {}

func HoistLoads(*ir.Func) {}

func Narrow(*ir.Func) {}

func Tidy(*ir.Func) {}
