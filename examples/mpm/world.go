package main

// This file sets the scene, and draws it.

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft-go/weft"
)

// A world is a grid, and particles in Go's memory with a copy on a device.
type world[V vector[V, M], M matrix[V, M], G grid[V]] struct {
	grid      G
	corner    V
	side      int
	particles []particle[V, M]
	device    *weft.Device
	buffer    weft.Buffer[particle[V, M]]
}

const leastSide = 8 * wall

// A block is a cube of material. Its centre and width are fractions of the box's side.
type block struct {
	material material
	centre   vec3
	width    float32
}

var scene = []block{
	{water, vec3{0.3, 0.32, 0.4}, 0.36},
	{jelly, vec3{0.52, 0.66, 0.7}, 0.2},
	{snow, vec3{0.76, 0.72, 0.5}, 0.2},
}

func newWorld[V vector[V, M], M matrix[V, M], G grid[V]](device *weft.Device, g G) (w *world[V, M, G], err error) {
	w = &world[V, M, G]{grid: g, device: device}
	greatestSide := map[int]int{2: 4096, 3: 256}[len(w.corner)]
	for axis := range len(w.corner) {
		lo, hi := g.Bounds(axis)
		if hi-lo < leastSide || hi-lo > greatestSide || axis > 0 && hi-lo != w.side {
			return nil, fmt.Errorf("the grid must have equal sides of %d to %d cells, and axis %d has %d", leastSide, greatestSide, axis, hi-lo)
		}
		w.corner[axis], w.side = float32(lo), hi-lo
	}
	r := rand.New(rand.NewPCG(1, 1))
	for _, b := range scene {
		w.fill(b, r)
	}
	w.buffer, err = weft.Upload(device, w.particles)
	return w, err
}

// fill puts a particle in each half of a cell along each axis.
func (w *world[V, M, G]) fill(b block, r *rand.Rand) {
	across := int(2 * b.width * float32(w.side))
	for place := range int(math.Pow(float64(across), float64(len(w.corner)))) {
		p := particle[V, M]{strain: filled[V](1).Diag(), packing: 1, material: b.material}
		for axis := len(p.x) - 1; axis >= 0; axis, place = axis-1, place/across {
			p.x[axis] = w.corner[axis] + float32(w.side)*(b.centre[axis]-b.width/2) + (float32(place%across)+r.Float32())/2
		}
		w.particles = append(w.particles, p)
	}
}

// gravity makes a fall through the box end at a quarter of the speed of sound.
func (w *world[V, M, G]) gravity() float32 { return lambda / 32 / float32(w.side) }

func (w *world[V, M, G]) advance(steps int) error {
	for range steps {
		if err := StepOn(w.device, w.buffer, w.grid, w.gravity()); err != nil {
			return err
		}
	}
	return w.buffer.Download(w.particles)
}

const (
	pixels = 480
	shades = 16 // of each material
	// The last colours of the palette.
	background = uint8(materials) * shades
	frame      = background + 1
)

func palette() (colours color.Palette) {
	for _, c := range [materials][3]float64{water: {60, 150, 255}, jelly: {255, 95, 80}, snow: {245, 245, 255}} {
		for shade := range shades {
			light := 0.35 + 0.65*float64(shade)/(shades-1)
			colours = append(colours, color.RGBA{uint8(light * c[0]), uint8(light * c[1]), uint8(light * c[2]), 255})
		}
	}
	return append(colours, color.RGBA{14, 18, 30, 255}, color.RGBA{70, 80, 105, 255})
}

// project returns the pixel and the nearness, from 0 to 1, of a point in the unit box.
func project[V vec2 | vec3](p V) (pixel image.Point, nearness float32) {
	x, y, nearness := p[0], p[up], float32(1)
	if last := len(p) - 1; last > up { // look down from the side
		x, y, nearness = 0.05+0.62*p[0]+0.28*(1-p[last]), 0.05+0.68*p[up]+0.22*(1-p[last]), 0.7*p[last]+0.3*p[up]
	}
	return image.Pt(int(x*pixels), int((1-y)*pixels)), nearness
}

// picture draws the particles from the back to the front.
func (w *world[V, M, G]) picture() *image.Paletted {
	type dot struct {
		pixel    image.Point
		nearness float32
		material material
	}
	var dots []dot
	for _, p := range w.particles {
		pixel, nearness := project(p.x.Sub(w.corner).Scale(1 / float32(w.side)))
		dots = append(dots, dot{pixel, nearness, p.material})
	}
	slices.SortStableFunc(dots, func(a, b dot) int { return cmp.Compare(a.nearness, b.nearness) })
	img, size := w.emptyBox(), max(pixels/2/w.side+1, 2)
	for _, d := range dots {
		colour := uint8(d.material)*shades + uint8(min(max(1.4*d.nearness, 0), 1)*(shades-1))
		for k := range size * size {
			img.SetColorIndex(d.pixel.X+k%size-size/2, d.pixel.Y+k/size-size/2, colour)
		}
	}
	return img
}

// emptyBox draws the edges of the walls.
func (w *world[V, M, G]) emptyBox() *image.Paletted {
	img := image.NewPaletted(image.Rect(0, 0, pixels, pixels), palette())
	copy(img.Pix, slices.Repeat([]uint8{background}, len(img.Pix)))
	inset := (wall - 1) / float32(w.side)
	for vertex := range 1 << len(w.corner) {
		for along := range len(w.corner) {
			var p V
			for axis := range len(p) {
				p[axis] = inset + float32(vertex>>axis&1)*(1-2*inset)
			}
			for ; p[along] < 1-inset; p[along] += 1.0 / pixels {
				pixel, _ := project(p)
				img.SetColorIndex(pixel.X, pixel.Y, frame)
			}
		}
	}
	return img
}
