package clike

// This file spells arithmetic in GLSL, with the IR's meaning. GLSL leaves open
// the rounding of quotients, roots and fma, the remainder of a negative number,
// and conversions out of range.

import (
	_ "embed" // for helpers.glsl
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-go/weft/internal/gpu"
	"github.com/weft-go/weft/internal/ir"
)

var glslTemplates = map[ir.Code]string{
	ir.Add:          "$0 + $1",
	ir.Sub:          "$0 - $1",
	ir.Mul:          "$0 * $1",
	ir.MulHi:        "mulHi($0, $1)",
	ir.Div:          "$0 / $1",
	ir.Rem:          "$0 - $0 / $1 * $1",
	ir.Neg:          "-$0",
	ir.And:          "$0 & $1",
	ir.Or:           "$0 | $1",
	ir.Xor:          "$0 ^ $1",
	ir.Not:          "~$0",
	ir.Shl:          "$0 << uint($1)",
	ir.Shr:          "$0 >> uint($1)",
	ir.Min:          "min($0, $1)",
	ir.Max:          "max($0, $1)",
	ir.Sqrt:         "sqrt($0)",
	ir.Floor:        "floor($0)",
	ir.Ceil:         "ceil($0)",
	ir.Trunc:        "trunc($0)",
	ir.RoundEven:    "roundEven($0)",
	ir.FMA:          "fma($0, $1, $2)",
	ir.PopCount:     "$T(popCount($U($0)))",
	ir.LeadingZeros: "$T(leadingZeros($U($0)))",
	ir.Eq:           "$0 == $1",
	ir.Ne:           "$0 != $1",
	ir.Lt:           "$0 < $1",
	ir.Le:           "$0 <= $1",
	ir.Select:       "$0 ? $1 : $2",
	ir.Addr:         "$0 + uint64_t($1)",
	ir.Distance:     "int64_t($0 - $1)",
	ir.Thread:       "int(gl_LocalInvocationID.x)",
	ir.Group:        "int(firstGroup + gl_WorkGroupID.x)",
}

var glslLogic = map[ir.Code]string{ir.And: "$0 && $1", ir.Or: "$0 || $1", ir.Xor: "$0 ^^ $1", ir.Not: "!$0"}

func (gl OpenGL) template(op *ir.Op) string {
	t := op.Result().Type
	sign := func() string { return glslConstant(t.Unsigned(), 1<<(t.Bits()-1)) }
	switch code := op.Code; {
	case t == ir.Bool && glslLogic[code] != "":
		return glslLogic[code]
	case code.IsComparison() && op.Args[0].Type.IsFloat(): // NVIDIA would turn it round for a branch, as if there were no NaN
		return "uint(" + gl.plain(op) + ") != " + hiddenZero
	case gpu.MustStandAlone(op):
		return gl.plain(op) + " ^ int(" + hiddenZero + ")"
	case code == ir.Convert:
		return conversion(t, op.Args[0].Type)
	case code == ir.Bitcast:
		return fromBits(t, toBits(op.Args[0].Type, "$0"))
	case code == ir.Neg && t.IsFloat():
		return fromBits(t, toBits(t, "$0")+" ^ "+sign())
	case code == ir.Abs:
		return fromBits(t, toBits(t, "$0")+" & ~"+sign())
	case code == ir.Floor || code == ir.Ceil || code == ir.Trunc || code == ir.RoundEven: // Mesa loses the sign of a zero
		return fromBits(t, toBits(t, gl.plain(op))+" | "+toBits(t, "$0")+" & "+sign())
	case code == ir.Sqrt && t == ir.F64 && gl.Fuses:
		return "sqrt64($0)"
	case code == ir.FMA && (!gl.Fuses || t == ir.F32 && gl.Flushes):
		return fmt.Sprintf("fma%d($0, $1, $2)", t.Bits())
	}
	return gl.plain(op)
}

// plain spells op by its template. Where float32 arithmetic is not exact it
// takes doubles, which have so many more digits that rounding twice does no harm.
func (gl OpenGL) plain(op *ir.Op) string {
	t, text := op.Result().Type, glslTemplates[op.Code]
	if text == "" {
		panic(fmt.Sprintf("clike: %v is not legal", op.Code))
	}
	if len(op.Args) > 0 && op.Args[0].Type == ir.F32 && (gl.Flushes || op.Code == ir.Div || op.Code == ir.Sqrt) {
		text = "$T(" + strings.NewReplacer("$0", "double($0)", "$1", "double($1)").Replace(text) + ")"
	}
	return strings.NewReplacer("$T", glslTypes[t], "$U", glslTypes[t.Unsigned()]).Replace(text)
}

// toBits and fromBits go between a value and the uint or uint64_t that stores it.
func toBits(t ir.Type, x string) string {
	return apply(x, t, "floatBitsToUint", "doubleBitsToUint64", glslTypes[t.Unsigned()])
}

func fromBits(t ir.Type, x string) string {
	return apply(x, t, "uintBitsToFloat", "uint64BitsToDouble", glslTypes[t])
}

func apply(x string, t ir.Type, forF32, forF64, forSigned string) string {
	switch {
	case t == ir.F32:
		return forF32 + "(" + x + ")"
	case t == ir.F64:
		return forF64 + "(" + x + ")"
	case t.IsSigned():
		return forSigned + "(" + x + ")"
	}
	return x
}

func conversion(to, from ir.Type) string {
	plain := glslTypes[to] + "($0)"
	switch {
	case to == ir.F32 && from.IsInt() && from.Size() == 8:
		return "toFloat($0)"
	case !to.IsInt():
		return plain
	case from.IsFloat():
		if from == ir.F32 && to.Size() == 8 { // NVIDIA would go through 32 bits
			plain = glslTypes[to] + "(double($0))"
		}
		least, greatest := to.Limits()
		below, above := 0.0, math.Ldexp(1, to.Bits())
		if to.IsSigned() {
			below, above = -above/2, above/2
		}
		return fmt.Sprintf("$0 <= %s ? %s : $0 >= %s ? %s : %s", glslConstant(from, from.FromFloat(below)), glslConstant(to, least),
			glslConstant(from, from.FromFloat(above)), glslConstant(to, greatest), plain)
	case to.Size() < 4:
		return fmt.Sprintf("bitfieldExtract(%s, 0, %d)", plain, to.Bits())
	case to.Size() == 8 && from.Size() < 8: // the sign that counts is the operand's
		return fmt.Sprintf("%s(%s($0))", glslTypes[to], glslTypes[ir.IntType(8, from.IsSigned())])
	}
	return plain
}

// helpers are functions with blank lines between, each after those that it calls.
//
//go:embed helpers.glsl
var helpers string

var helperName = regexp.MustCompile(`(?m)^\w+ (\w+\()`)

// helpersFor returns those that code needs.
func helpersFor(code string) (text string) {
	for _, helper := range slices.Backward(strings.Split(strings.TrimSpace(strings.ReplaceAll(helpers, "\r", "")), "\n\n")) {
		if call := helperName.FindStringSubmatch(helper)[1]; strings.Contains(text, call) || strings.Contains(code, call) {
			text = helper + "\n\n" + text
		}
	}
	return text
}
