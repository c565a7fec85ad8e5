package main

// These kernels are a third suite, of what array libraries do not express well:
// loops that end when their data say so, structs, scratch memory and scatters.

// rays blends the samples along each ray, until hardly any light gets through.
//
//weft:kernel
//weft:grad opacity colour seen
func rays(opacity, colour, seen []float32, samples int) {
	//weft:parallel
	for r := range seen {
		var total float32
		light := float32(1)
		for s := 0; s < samples && light > 0.01; s++ {
			a := 0.1 * opacity[s*len(seen)+r]
			total += light * a * colour[s*len(seen)+r]
			light *= 1 - a
		}
		seen[r] = total
	}
}

// kepler replaces each mean anomaly by the eccentric one, which it finds by iteration.
//
//weft:kernel
//weft:grad anomaly eccentricity
func kepler(anomaly, eccentricity []float32) {
	//weft:parallel
	for i, mean := range anomaly {
		e, x := 0.4*eccentricity[i], mean
		for {
			next := mean + e*sin(x)
			if abs(next-x) < 1e-4 {
				break
			}
			x = next
		}
		anomaly[i] = x
	}
}

// cloth returns the energy of the springs between the neighbours in a grid of bodies.
//
//weft:kernel
//weft:grad bodies
func cloth(bodies []body, n int) (energy float32) {
	spring := func(a, b *body) float32 {
		dx, dy, dz := a.x-b.x, a.y-b.y, a.z-b.z
		stretch := sqrt(dx*dx+dy*dy+dz*dz) - 0.5
		return stretch * stretch
	}
	//weft:parallel
	for i := range n - 1 {
		//weft:parallel
		for j := range n - 1 {
			b := &bodies[i*n+j]
			energy += spring(b, &bodies[i*n+j+1]) + spring(b, &bodies[(i+1)*n+j]) + b.mass*b.z
		}
	}
	return energy
}

// splat shares each point among the four pixels around it, and returns the squared error of the image.
//
//weft:kernel
//weft:grad x y
func splat(x, y, target []float32, n int) (loss float32) {
	image := make([]float32, n*n)
	//weft:parallel
	for p := range x {
		u, v := x[p]*float32(n/2), y[p]*float32(n/2)
		i, j := int(u), int(v)
		s, t := u-float32(i), v-float32(j)
		image[i*n+j] += (1 - s) * (1 - t)
		image[i*n+j+1] += (1 - s) * t
		image[(i+1)*n+j] += s * (1 - t)
		image[(i+1)*n+j+1] += s * t
	}
	//weft:parallel
	for k, v := range image {
		loss += (v - target[k]) * (v - target[k])
	}
	return loss
}

// recurrent runs a gated recurrence along time in each channel, in place.
//
//weft:kernel
//weft:grad x gain
func recurrent(x, gain []float32, steps int) {
	//weft:parallel
	for c, g := range gain {
		var state float32
		for t := range steps {
			state = tanh(g*x[t*len(gain)+c] - 0.5*state)
			x[t*len(gain)+c] = state
		}
	}
}

// attention sets each row of out to a mean of the rows of v, weighted by how well those of k match that of q.
//
//weft:kernel
//weft:grad q k v out
func attention(q, k, v, out []float32, n, dims int) {
	//weft:parallel
	for i := range n {
		weights := make([]float32, n)
		var total float32
		for j := range weights {
			var score float32
			for d := range dims {
				score += q[i*dims+d] * k[j*dims+d]
			}
			weights[j] = exp(score / float32(dims))
			total += weights[j]
		}
		for d := range dims {
			var sum float32
			for j, w := range weights {
				sum += w * v[j*dims+d]
			}
			out[i*dims+d] = sum / total
		}
	}
}
