package more

// editdistance fills the n+1 by m+1 table of distances between prefixes of a and b.
//
//weft:kernel
func editdistance(a, b []uint8, d []int32, n, m int) {
	w := m + 1
	for j := range w {
		d[j] = int32(j)
	}
	for i := range n + 1 {
		d[i*w] = int32(i)
	}
	for i := 1; i <= n; i++ {
		for j := 1; j <= m; j++ {
			var change int32
			if a[i-1] != b[j-1] {
				change = 1
			}
			d[i*w+j] = min(d[(i-1)*w+j]+1, d[i*w+j-1]+1, d[(i-1)*w+j-1]+change)
		}
	}
}
