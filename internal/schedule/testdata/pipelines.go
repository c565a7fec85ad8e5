// Package pipelines has kernels that hand temporaries from nest to nest.
package pipelines

import "math"

func clamp(v, lo, hi int) int {
	if v < lo {
		return lo
	}
	if v > hi {
		return hi
	}
	return v
}

// unsharp ends in a flat loop.
//
// want: out.unflatten(i, smooth, y); smooth.inline(); out.strips(i0, 128).split(i01, 4); across.store_at(out, i00).compute_at(out, i010); out.unroll(i011)
//
//test:inputs in[(w+4)*(h+4)]; base[w*h]; out[w*h]
//weft:kernel
func unsharp(in, base, out []float64, w, h int) {
	across := make([]float64, w*(h+4))
	for y := range h + 4 {
		for x := range w {
			p := in[y*(w+4)+x:]
			across[y*w+x] = (p[0] + 4*p[1] + 6*p[2] + 4*p[3] + p[4]) * 0.0625
		}
	}
	smooth := make([]float64, w*h)
	for y := range h {
		for x := range w {
			i := y*w + x
			smooth[i] = (across[i] + 4*across[i+w] + 6*across[i+2*w] + 4*across[i+3*w] + across[i+4*w]) * 0.0625
		}
	}
	for i := range w * h {
		out[i] = base[i] + 1.5*(base[i]-smooth[i])
	}
}

// edges leaves the borders of its temporaries zero.
//
// want: grey.unflatten(i, size, y); out.strips(y, 128).split(y1, 4); size.store_at(out, y0).compute_at(out, y10); grey.store_at(out, y0).compute_at(out, y10); out.unroll(y11)
//
//test:inputs rgb[3*w*h]; out[w*h]
//weft:kernel
func edges(rgb []uint8, out []float32, w, h int) {
	grey := make([]float32, w*h)
	for i := range w * h {
		grey[i] = 0.299*float32(rgb[3*i]) + 0.587*float32(rgb[3*i+1]) + 0.114*float32(rgb[3*i+2])
	}
	size := make([]float32, w*h)
	for y := 1; y < h-1; y++ {
		for x := 1; x < w-1; x++ {
			i := y*w + x
			gx := grey[i-w+1] + 2*grey[i+1] + grey[i+w+1] - grey[i-w-1] - 2*grey[i-1] - grey[i+w-1]
			gy := grey[i+w-1] + 2*grey[i+w] + grey[i+w+1] - grey[i-w-1] - 2*grey[i-w] - grey[i-w+1]
			size[i] = float32(math.Sqrt(float64(gx*gx + gy*gy)))
		}
	}
	for y := 1; y < h-1; y++ {
		for x := 1; x < w-1; x++ {
			i := y*w + x
			out[i] = size[i] - max(size[i-1], size[i+1], size[i-w], size[i+w])
		}
	}
}

// clamped repeats the pixels at the edges.
//
// want: out.strips(y, 128); tmp.store_at(out, y0).compute_at(out, y1).peel(x)
//
//test:inputs in[w*h]; out[w*h]
//weft:kernel
func clamped(in, out []float32, w, h int) {
	weights := [5]float32{0.0625, 0.25, 0.375, 0.25, 0.0625}
	tmp := make([]float32, w*h)
	for y := range h {
		for x := range w {
			var sum float32
			for k := range 5 {
				sum += weights[k] * in[y*w+clamp(x+k-2, 0, w-1)]
			}
			tmp[y*w+x] = sum
		}
	}
	for y := range h {
		for x := range w {
			var sum float32
			for k := range 5 {
				sum += weights[k] * tmp[min(max(y+k-2, 0), h-1)*w+x]
			}
			out[y*w+x] = sum
		}
	}
}

// erode tests each neighbour against the edges.
//
// want: out.peel(x)
//
//test:inputs in[w*h]; out[w*h]
//weft:kernel
func erode(in, out []uint8, w, h int) {
	for y := range h {
		for x := range w {
			least := uint8(255)
			for dy := -1; dy <= 1; dy++ {
				for dx := -1; dx <= 1; dx++ {
					if y+dy >= 0 && y+dy < h && x+dx >= 0 && x+dx < w {
						least = min(least, in[(y+dy)*w+x+dx])
					}
				}
			}
			out[y*w+x] = least
		}
	}
}

func laplace(a []float64, i, w, plane int) float64 {
	return a[i-1] + a[i+1] + a[i-w] + a[i+w] + a[i-plane] + a[i+plane] - 6*a[i]
}

// biharmonic has three dimensions.
//
// want: out.strips(z, 128).split(z1, 4); tmp.store_at(out, z0).compute_at(out, z10); out.unroll(z11); tmp.unroll(z, 2)
//
//test:inputs in[(w+4)*(h+4)*(d+4)]; out[w*h*d]; w < 20; h < 9; d < 24
//weft:kernel
func biharmonic(in, out []float64, w, h, d int) {
	tmp := make([]float64, (w+2)*(h+2)*(d+2))
	for z := range d + 2 {
		for y := range h + 2 {
			for x := range w + 2 {
				tmp[(z*(h+2)+y)*(w+2)+x] = laplace(in, ((z+1)*(h+4)+y+1)*(w+4)+x+1, w+4, (w+4)*(h+4))
			}
		}
	}
	for z := range d {
		for y := range h {
			for x := range w {
				out[(z*h+y)*w+x] = laplace(tmp, ((z+1)*(h+2)+y+1)*(w+2)+x+1, w+2, (w+2)*(h+2))
			}
		}
	}
}

type gradient struct{ x, y float32 }

// twoOutputs has a temporary of structs, which two nests read.
//
// want: curl.fuse(div, x); div.strips(y, 128); g.store_at(div, y0).compute_at(div, y1)
//
//test:inputs in[(w+4)*(h+4)]; div[w*h]; curl[w*h]
//weft:kernel
func twoOutputs(in, div, curl []float32, w, h int) {
	g := make([]gradient, (w+2)*(h+2))
	for y := range h + 2 {
		for x := range w + 2 {
			i := (y+1)*(w+4) + x + 1
			dx, dy := in[i+1]-in[i-1], in[i+w+4]-in[i-w-4]
			g[y*(w+2)+x] = gradient{dx / (1 + dx*dx + dy*dy), dy / (1 + dx*dx + dy*dy)}
		}
	}
	for y := range h {
		for x := range w {
			i := (y+1)*(w+2) + x + 1
			div[y*w+x] = g[i+1].x - g[i-1].x + g[i+w+2].y - g[i-w-2].y
		}
	}
	for y := range h {
		for x := range w {
			i := (y+1)*(w+2) + x + 1
			curl[y*w+x] = g[i+1].y - g[i-1].y - g[i+w+2].x + g[i-w-2].x
		}
	}
}

// halve reads every other row.
//
// want: tmp.inline(); out.unroll(y, 4)
//
//test:inputs in[(2*w+2)*(2*h+2)]; out[w*h]
//weft:kernel
func halve(in, out []float32, w, h int) {
	tmp := make([]float32, w*(2*h+2))
	for y := range 2*h + 2 {
		for x := range w {
			p := in[y*(2*w+2)+2*x:]
			tmp[y*w+x] = p[0] + 3*(p[1]+p[2]) + p[3]
		}
	}
	for y := range h {
		for x := range w {
			i := 2*y*w + x
			out[y*w+x] = (tmp[i] + 3*(tmp[i+w]+tmp[i+2*w]) + tmp[i+3*w]) / 64
		}
	}
}

// signal has one dimension.
//
// want: out.split(i, 1024); level.compute_at(out, i0)
//
//test:inputs in[n+3]; out[n]
//weft:kernel
func signal(in, out []float32, n int) {
	level := make([]float32, n+3)
	for i := range level {
		level[i] = float32(math.Exp(float64(in[i])))
	}
	for i := range n {
		out[i] = level[i] + level[i+1] + level[i+2] + level[i+3]
	}
}

// energy feeds a reduction.
//
// want: d.inline()
//
//test:inputs x[n]; y[n]; near(r0)
//weft:kernel
func energy(x, y []float32, n int) (sum float32) {
	d := make([]float32, n)
	for i := range n {
		d[i] = x[i] - y[i]
	}
	//weft:parallel
	for i := range n {
		sum += d[i] * d[i]
	}
	return sum
}

// difference must not fuse across a neighbour.
//
// want: t.inline(); d.peel(i)
//
//test:inputs d[n]
//weft:kernel
func difference(d []int64, n int) {
	t := make([]int64, n)
	//weft:parallel
	for i := range n {
		t[i] = int64(i * i)
	}
	//weft:parallel
	for i := range n {
		if i > 0 {
			d[i] = t[i] - t[i-1]
		}
	}
}

// box has a radius that is known only at run time.
//
// want: out.strips(y, 128); tmp.store_at(out, y0).compute_at(out, y1)
//
//test:inputs in[w*h]; out[w*h]; sizes(r); r < 4
//weft:kernel
func box(in, out []int32, w, h, r int) {
	tmp := make([]int32, w*h)
	for y := range h {
		for x := r; x < w-r; x++ {
			var sum int32
			for k := -r; k <= r; k++ {
				sum += in[y*w+x+k]
			}
			tmp[y*w+x] = sum
		}
	}
	for y := r; y < h-r; y++ {
		for x := range w {
			var sum int32
			for k := -r; k <= r; k++ {
				sum += tmp[(y+k)*w+x]
			}
			out[y*w+x] = sum
		}
	}
}

// separable takes its weights from the caller, and clamps at the edges.
//
// want: out.strips(y, 128); tmp.store_at(out, y0).compute_at(out, y1).peel(x)
//
//test:inputs in[w*h]; out[w*h]; weights[2*r+1]; sizes(r); r < 4
//weft:kernel
func separable(in, out, weights []float32, w, h, r int) {
	tmp := make([]float32, w*h)
	for y := range h {
		for x := range w {
			var sum float32
			for k := -r; k <= r; k++ {
				sum += weights[k+r] * in[y*w+clamp(x+k, 0, w-1)]
			}
			tmp[y*w+x] = sum
		}
	}
	for y := range h {
		for x := range w {
			var sum float32
			for k := -r; k <= r; k++ {
				sum += weights[k+r] * tmp[clamp(y+k, 0, h-1)*w+x]
			}
			out[y*w+x] = sum
		}
	}
}

// planar has a batch of images.
//
// want: t.compute_at(out, k)
//
//test:inputs in[c*(w+2)*(h+2)]; out[c*w*h]; c < 5
//weft:kernel
func planar(in, out []float32, w, h, c int) {
	t := make([]float32, c*(h+2)*w)
	for k := range c {
		for y := range h + 2 {
			for x := range w {
				p := in[(k*(h+2)+y)*(w+2)+x:]
				t[(k*(h+2)+y)*w+x] = (p[0] + p[1] + p[2]) / 3
			}
		}
	}
	for k := range c {
		for y := range h {
			for x := range w {
				i := (k*(h+2)+y)*w + x
				out[(k*h+y)*w+x] = (t[i] + t[i+w] + t[i+2*w]) / 3
			}
		}
	}
}

// ranged ends with a loop whose length has nothing to do with the rows.
//
// want: out.unflatten(i, tmp, y); tmp.inline()
//
//test:inputs in[w*(h+1)]; out[w*h-w*h/7]
//weft:kernel
func ranged(in, out []float32, w, h int) {
	tmp := make([]float32, w*h)
	for y := range h {
		for x := range w {
			tmp[y*w+x] = in[y*w+x] - in[(y+1)*w+x]*float32(x)
		}
	}
	for i := range out {
		out[i] += tmp[i]
	}
}
