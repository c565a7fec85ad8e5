package p

//weft:kernel
//test:inputs a[m*k]; b[k*n]; c[m*n]
//test:also m == 139; n == 44; k == 20
//test:shape shared barrier loadwide
func product(a, b, c []float32, m, n, k int) {
	//weft:parallel
	for i := range m {
		for j := range n {
			sum := c[i*n+j]
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

//weft:kernel
//test:inputs a[batch*m*k]; b[k*n]; c[batch*m*n]
//test:also batch == 2; m == 17; n == 137; k == 9
//test:shape shared
func flippedProducts(a, b, c []int16, batch, m, n, k int) {
	//weft:parallel
	for s := range batch {
		for i := range m {
			for j := range n {
				var sum int16
				for p := range k {
					sum = sum*3 + a[(s*k+p)*m+i]*b[j*k+p]
				}
				c[(s*m+i)*n+j] = sum
			}
		}
	}
}

//weft:kernel
//test:inputs in[cin*(h+2)*(w+2)]; weights[cout*cin*9]; out[cout*h*w]
//test:also cin == 2; cout == 9; w == 11; h == 10
func convolution(in, weights, out []float32, cin, cout, w, h int) {
	//weft:parallel
	for o := range cout {
		for y := range h {
			for x := range w {
				var sum float32
				for c := range cin {
					for ky := range 3 {
						for kx := range 3 {
							sum += in[(c*(h+2)+y+ky)*(w+2)+x+kx] * weights[((o*cin+c)*3+ky)*3+kx]
						}
					}
				}
				out[(o*h+y)*w+x] = sum
			}
		}
	}
}

//weft:kernel
//test:inputs x[n+m]; w[m]; y[n]
//test:also n == 50; m == 19
//test:shape loadwide
func window(x, w, y []float32) {
	//weft:parallel
	for i := range y {
		var sum float32
		for k, weight := range w {
			sum += x[i+k] * weight
		}
		y[i] = sum
	}
}

//weft:kernel
//test:inputs a[m*k]; b[n*k]; c[m*n]
//test:also m == 26; n == 25; k == 75
//test:shape matrixfma
func byteProduct(a, b []uint8, c []int32, m, n, k int) {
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

//weft:kernel
//test:inputs a[m*k]; b[k*n]; c[m*n]
//test:also m == 24; n == 40; k == 64
//test:shape matrixfma
func maskedBytes(a []int16, b []int8, c []uint32, m, n, k int) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += uint32(int8(a[i*k+p]>>3)) * uint32(b[p*n+j]^5)
			}
		}
	}
}

// The products wrap, so they are not the matrix units'.
//
//weft:kernel
//test:inputs a[m*k]; b[n*k]; c[m*n]
//test:also m == 24; n == 24; k == 32
func wrappedBytes(a, b []uint8, c []int32, m, n, k int) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += int32(int16(a[i*k+p]) * int16(b[j*k+p]))
			}
		}
	}
}

// Row 0 is empty, and its elements of a and c would be out of range.
//
//weft:kernel
//test:inputs a[n*k]; b[n*k]; c[n*n]
//test:also n == 147; k == 17
//test:shape matrixfma
func lowerTriangle(a, b, c []float64, n, k int) {
	//weft:parallel
	for i := range n {
		for j := range i {
			sum := c[i*n+j-1]
			for p := range k {
				sum += a[(i-1)*k+p] * b[j*k+p]
			}
			c[i*n+j-1] = sum
		}
	}
}

//weft:kernel
//test:inputs a[k*n]; c[n*n]
//test:also n == 141; k == 34
//test:shape matrixfma
func upperTriangle(a []uint8, c []int32, n, k int) {
	//weft:parallel
	for i := range n {
		for j := i; j < n; j++ {
			var sum int32
			for p := range k {
				sum += int32(a[p*n+i]) * int32(a[p*n+j])
			}
			c[i*n+j] = sum
		}
	}
}

//weft:kernel
//test:inputs a[m*k]; b[k*n]; c[n*m]
//test:also m == 25; n == 43; k == 19
//test:shape matrixfma
func scaledProduct(a []float64, b []float32, c []float64, alpha float64, m, n, k int) {
	//weft:parallel
	for i := range m {
		for j := range n {
			for p := range k {
				c[j*m+i] -= alpha * a[i*k+p] * float64(b[p*n+j])
			}
		}
	}
}
