package more

// floyd finds the shortest paths between all pairs of n nodes.
//
//weft:kernel
func floyd(edges, dist []int32, n int) {
	copy(dist, edges)
	for k := range n {
		for i := range n {
			via := dist[i*n+k]
			for j := range n {
				dist[i*n+j] = min(dist[i*n+j], via+dist[k*n+j])
			}
		}
	}
}
