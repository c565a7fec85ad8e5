// Package kernels holds the benchmark's kernels, one to a file, written the
// way a Go programmer would write them first. Do not tune them.
package kernels

import "math"

//go:generate go run github.com/weft-go/weft/cmd/weft gen

func exp(x float32) float32  { return float32(math.Exp(float64(x))) }
func log(x float32) float32  { return float32(math.Log(float64(x))) }
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
func abs(x float32) float32  { return float32(math.Abs(float64(x))) }
