package main

// This file has the derivatives as a careful programmer would write them, with
// the signatures of the generated ones. They use no mathematics but the chain rule.

import "math"

func rosenbrockGrad(x, dx []float64, seed float64) (total float64) {
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		total += 100*a*a + b*b
		da := 200 * a * seed
		dx[i] -= 2 * (x[i]*da + b*seed)
		dx[i+1] += da
	}
	return total
}

func rosenbrockTangent(x, dx []float64) (total, dtotal float64) {
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		total += 100*a*a + b*b
		dtotal += 200*a*(dx[i+1]-2*x[i]*dx[i]) - 2*b*dx[i]
	}
	return total, dtotal
}

func lineGrad(x, y []float64, slope, offset, seed float64) (total, dslope, doffset float64) {
	for i, v := range x {
		e := slope*v + offset - y[i]
		total, dslope, doffset = total+e*e, dslope+e*v, doffset+e
	}
	return total, 2 * seed * dslope, 2 * seed * doffset
}

func lineTangent(x, y []float64, slope, dslope, offset, doffset float64) (total, dtotal float64) {
	for i, v := range x {
		e := slope*v + offset - y[i]
		total, dtotal = total+e*e, dtotal+e*(dslope*v+doffset)
	}
	return total, 2 * dtotal
}

func greatest(x []float64) float64 {
	top := math.Inf(-1)
	for _, v := range x {
		top = max(top, v)
	}
	return top
}

func logSumExpGrad(x, dx []float64, seed float64) float64 {
	y := logSumExp(x)
	for i, v := range x {
		dx[i] += seed * math.Exp(v-y)
	}
	return y
}

func logSumExpTangent(x, dx []float64) (y, dy float64) {
	top, sum := greatest(x), 0.0
	for i, v := range x {
		e := math.Exp(v - top)
		sum, dy = sum+e, dy+e*dx[i]
	}
	return top + math.Log(sum), dy / sum
}

func matVecGrad(a, da, x, dx, y, dy []float64) {
	for i := range y {
		sum, d := 0.0, dy[i]
		for j, v := range x {
			w := a[i*len(x)+j]
			sum += w * v
			da[i*len(x)+j] += d * v
			dx[j] += d * w
		}
		y[i], dy[i] = sum, 0
	}
}

func matVecTangent(a, da, x, dx, y, dy []float64) {
	for i := range y {
		sum, dsum := 0.0, 0.0
		for j, v := range x {
			w := a[i*len(x)+j]
			sum, dsum = sum+w*v, dsum+(da[i*len(x)+j]*v+w*dx[j])
		}
		y[i], dy[i] = sum, dsum
	}
}

func smoothingGrad(x []float64, alpha, seed float64) (total, dalpha float64) {
	errors, level := make([]float64, len(x)), 0.0
	for i, v := range x {
		e := v - level
		errors[i], total, level = e, total+e*e, level+alpha*e
	}
	dlevel := 0.0
	for i := len(x) - 1; i >= 0; i-- {
		dalpha += dlevel * errors[i]
		dlevel -= alpha*dlevel + 2*seed*errors[i]
	}
	return total, dalpha
}

func smoothingTangent(x []float64, alpha, dalpha float64) (total, dtotal float64) {
	level, dlevel := 0.0, 0.0
	for _, v := range x {
		e := v - level
		total, dtotal = total+e*e, dtotal-2*e*dlevel
		level, dlevel = level+alpha*e, dlevel+(dalpha*e-alpha*dlevel)
	}
	return total, dtotal
}

func springsGrad(points, dpoints []point, net []spring, seed float64) (energy float64) {
	for _, s := range net {
		dx, dy := points[s.to].x-points[s.from].x, points[s.to].y-points[s.from].y
		length := math.Sqrt(dx*dx + dy*dy)
		stretch := length - s.rest
		energy += stretch * stretch
		pull, from, to := 2*seed*stretch/length, &dpoints[s.from], &dpoints[s.to]
		to.x, to.y = to.x+pull*dx, to.y+pull*dy
		from.x, from.y = from.x-pull*dx, from.y-pull*dy
	}
	return energy
}

func springsTangent(points, dpoints []point, net []spring) (energy, denergy float64) {
	for _, s := range net {
		dx, dy := points[s.to].x-points[s.from].x, points[s.to].y-points[s.from].y
		length := math.Sqrt(dx*dx + dy*dy)
		stretch, from, to := length-s.rest, dpoints[s.from], dpoints[s.to]
		energy += stretch * stretch
		denergy += 2 * stretch / length * (dx*(to.x-from.x) + dy*(to.y-from.y))
	}
	return energy, denergy
}

func depositGrad(x, dx, density, ddensity []float64) {
	scale := float64(len(density) / 2)
	for i, v := range x {
		k := int(v * scale)
		t := v*scale - float64(k)
		density[k] += 1 - t
		density[k+1] += t
		dx[i] += scale * (ddensity[k+1] - ddensity[k])
	}
}

func depositTangent(x, dx, density, ddensity []float64) {
	scale := float64(len(density) / 2)
	for i, v := range x {
		k := int(v * scale)
		t, dt := v*scale-float64(k), dx[i]*scale
		density[k] += 1 - t
		density[k+1] += t
		ddensity[k] -= dt
		ddensity[k+1] += dt
	}
}

func renderGrad(opacity, dopacity, colour, dcolour []float64, scale, seed float64) (seen float64) {
	lights, light := make([]float64, 0, len(opacity)), 1.0
	for i := 0; i < len(opacity) && light > 1e-3; i++ {
		a := scale * opacity[i]
		lights, seen, light = append(lights, light), seen+light*a*colour[i], light*(1-a)
	}
	dlight := 0.0
	for i := len(lights) - 1; i >= 0; i-- {
		a := scale * opacity[i]
		dcolour[i] += seed * lights[i] * a
		dopacity[i] += scale * lights[i] * (seed*colour[i] - dlight)
		dlight = dlight*(1-a) + seed*a*colour[i]
	}
	return seen
}

func renderTangent(opacity, dopacity, colour, dcolour []float64, scale float64) (seen, dseen float64) {
	light, dlight := 1.0, 0.0
	for i := 0; i < len(opacity) && light > 1e-3; i++ {
		a, da := scale*opacity[i], scale*dopacity[i]
		seen += light * a * colour[i]
		dseen += (dlight*a+light*da)*colour[i] + light*a*dcolour[i]
		light, dlight = light*(1-a), dlight*(1-a)-light*da
	}
	return seen, dseen
}

func rootsGrad(x, dx []float64) {
	steps := make([]float64, 0, 16)
	for i, a := range x {
		r := 1.0
		for steps = steps[:0]; math.Abs(r*r*r-a) > 1e-9; r = (2*r + a/(r*r)) / 3 {
			steps = append(steps, r)
		}
		dr, da := dx[i], 0.0
		for k := len(steps) - 1; k >= 0; k-- {
			over := 1 / steps[k]
			da += dr * over * over * (1.0 / 3)
			dr *= (1 - a*over*over*over) * (2.0 / 3)
		}
		x[i], dx[i] = r, da
	}
}

func rootsTangent(x, dx []float64) {
	for i, a := range x {
		r, dr := 1.0, 0.0
		for math.Abs(r*r*r-a) > 1e-9 {
			q := a / (r * r)
			r, dr = (2*r+q)/3, (2*dr+(dx[i]-2*q*r*dr)/(r*r))/3
		}
		x[i], dx[i] = r, dr
	}
}

func solveGrad(d, dd, x, dx []float64) {
	n := len(x)
	scratch := make([]float64, 3*n)
	c, dc, rest := scratch[:n], scratch[n:2*n], scratch[2*n:]
	before, last := 0.0, 0.0
	for i, v := range x {
		before, rest[i] = 1/(4+d[i]-before), v-last
		last = rest[i] * before
		c[i], x[i] = before, last
	}
	for i := n - 2; i >= 0; i-- {
		x[i] -= c[i] * x[i+1]
	}
	for i := range n - 1 {
		dc[i] = -dx[i] * x[i+1]
		dx[i+1] -= dx[i] * c[i]
	}
	dbefore, dlast := 0.0, 0.0
	for i := n - 1; i >= 0; i-- {
		dy := dx[i] + dlast
		dbefore = (dc[i] + dbefore + dy*rest[i]) * c[i] * c[i]
		dx[i], dd[i], dlast = dy*c[i], dd[i]-dbefore, -dy*c[i]
	}
}

func solveTangent(d, dd, x, dx []float64) {
	c, dc := make([]float64, len(x)), make([]float64, len(x))
	var before, dbefore, last, dlast float64
	for i, v := range x {
		before = 1 / (4 + d[i] - before)
		dbefore = (dbefore - dd[i]) * before * before
		last, dlast = (v-last)*before, (dx[i]-dlast)*before+(v-last)*dbefore
		c[i], dc[i], x[i], dx[i] = before, dbefore, last, dlast
	}
	for i := len(x) - 2; i >= 0; i-- {
		x[i], dx[i] = x[i]-c[i]*x[i+1], dx[i]-dc[i]*x[i+1]-c[i]*dx[i+1]
	}
}
