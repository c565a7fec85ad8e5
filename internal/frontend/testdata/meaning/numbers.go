package p

import (
	"math"
	"math/bits"
	"math/cmplx"
)

//weft:kernel
func shifts(x []int8, y []uint64, n []uint16) {
	for i, k := range n {
		x[i] = x[i]>>k ^ x[i]<<uint8(k) ^ x[i]>>300 ^ 1<<(k&7)
		y[i] = y[i]<<(k&127) | y[i]>>int8(k&63) + y[i]>>2.0 + y[i]>>math.MaxUint
	}
}

//weft:kernel
func negativeShift(x uint32, n int8) uint32 { return x << n }

//weft:kernel
func divide(a, b int8, c, d uintptr) (int8, int8, uintptr) { return a / b, a % b, c / d &^ ^c }

type celsius float32

//weft:kernel
func conversions(a int64, b uint8, c float64) (int8, uint64, celsius, float64, bool) {
	return int8(a), uint64(int8(b)), celsius(c), float64(uint64(a)), c != c || -c < 0
}

//weft:kernel
//weft:nofma
func unfused(x, y []float64) {
	for i := range x {
		y[i] -= x[i]*y[i] - min(x[i], 2, y[i])*3
		x[i]++
	}
}

//weft:kernel
func complexArithmetic(x, y []complex128, z []complex64) (same int) {
	for i := range x {
		if x[i] == y[i] || z[i] != 0 {
			same++
		}
		x[i], y[i] = x[i]/y[i], -x[i]*y[i]+cmplx.Conj(x[i])-2i
		z[i] = z[i]*complex64(y[i]) + complex(imag(z[i]), real(z[i]))/z[i]
	}
	return same
}

//weft:kernel
func complexSpecials(out *[256]complex128) {
	special := [4]float64{0, -2, math.Inf(1), math.NaN()}
	for i := range out {
		out[i] = complex(special[i&3], -special[i>>2&3]) / complex(-special[i>>4&3], special[i>>6])
	}
}

//weft:kernel
func exactFunctions(x []float64, y []float32) {
	for i, v := range x {
		whole, fraction := math.Modf(v)
		mantissa, exponent := math.Frexp(v)
		x[i] = math.Floor(v) + math.Sqrt(math.Abs(fraction)) + math.Copysign(math.Ldexp(mantissa, exponent/2), 1) +
			math.FMA(whole, 3, math.RoundToEven(v)) + math.Pow10(exponent%40) + math.Dim(v, 1)
		y[i] = float32(math.Sqrt(float64(y[i]))) + float32(math.Ceil(float64(y[i])))
	}
}

//weft:kernel
//test:inputs between(x, -30, 30)
func gamma(x []float64) {
	for i, v := range x {
		x[i] = math.Gamma(v)
	}
}

//weft:kernel
func bitFunctions(x []uint64, counts []int) {
	for i, v := range x {
		counts[i] = bits.OnesCount8(uint8(v)) + bits.Len32(uint32(v))<<8 + bits.TrailingZeros16(uint16(v))<<16 + bits.LeadingZeros(uint(v))<<24
		hi, lo := bits.Mul64(v, bits.ReverseBytes64(v))
		sum, carry := bits.Add64(hi, lo, 1)
		x[i] = bits.RotateLeft64(sum, -i) + carry + uint64(bits.Reverse8(uint8(v))) + bits.Reverse64(v) + bits.Rem64(hi, lo, v|1)
	}
}

//weft:kernel
func longDivision(hi, lo, d uint64) (uint64, uint64) { return bits.Div64(hi, lo, d) }
