package cost

import "github.com/weft-go/weft/internal/ir"

// Delays returns, for each value in b that waits for one of sources, the cycles by which it follows them.
func Delays(b *ir.Block, sources []*ir.Value, latency func(*ir.Op) float64) map[*ir.Value]float64 {
	if len(sources) == 0 {
		return nil
	}
	delays := map[*ir.Value]float64{}
	for _, v := range sources {
		delays[v] = 0
	}
	for op := range b.All() {
		for _, arg := range op.Args {
			if at, waits := delays[arg]; waits {
				for _, v := range op.Results {
					delays[v] = max(delays[v], at+latency(op))
				}
			}
		}
	}
	return delays
}
