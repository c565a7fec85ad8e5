package main

//go:generate go run github.com/weft-go/weft/cmd/weft gen

// miss lets an n by n stiffening membrane go from the given heights, and returns
// how far it is from target after some steps. It leaves the last heights in height.
//
//weft:kernel
//weft:grad height
func miss(height, target []float32, n, steps int) float32 {
	const dt, stiffening, damping = 0.2, 0.05, 0.9995
	speed := make([]float32, n*n)
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				h := height[i*n+j]
				pull := height[i*n+j-1] + height[i*n+j+1] + height[(i-1)*n+j] + height[(i+1)*n+j] - 4*h
				speed[i*n+j] = damping*speed[i*n+j] + dt*(pull-stiffening*h*h*h)
			}
		}
		for i := range speed {
			height[i] += dt * speed[i]
		}
	}
	var sum float32
	//weft:parallel
	for i := range target {
		sum += (height[i] - target[i]) * (height[i] - target[i])
	}
	return sum / float32(len(target))
}
