package more

// nearest labels each of n points with the closest of k centres, in dim dimensions.
//
//weft:kernel
func nearest(points, centres []float32, label []int32, n, k, dim int) {
	//weft:parallel
	for i := range n {
		best, at := float32(1e30), 0
		for c := range k {
			var dist float32
			for d := range dim {
				diff := points[i*dim+d] - centres[c*dim+d]
				dist += diff * diff
			}
			if dist < best {
				best, at = dist, c
			}
		}
		label[i] = int32(at)
	}
}
