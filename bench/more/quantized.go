package more

// quantized multiplies an m by k matrix of bytes by the transpose of an n by k one.
//
//weft:kernel
func quantized(a, b []uint8, c []int32, m, n, k int) {
	//weft:parallel
	for i := range m {
		for j := range n {
			var sum int32
			for p := range k {
				sum += int32(a[i*k+p]) * int32(int8(b[j*k+p]))
			}
			c[i*n+j] = sum
		}
	}
}
