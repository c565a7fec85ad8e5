// Chart draws the tables of docs/performance.md, so that the figures stand in
// one place only.
//
//	go run ./bench/chart < docs/performance.md > docs/performance.svg
//
// It takes each table with a column "speed" and draws a bar for each kernel, on
// a logarithmic scale, from 1 to the figure in that column.
package main

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

type bar struct {
	name  string
	speed float64
}

type panel struct {
	title string
	bars  []bar
}

func main() {
	panels, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(draw(panels))
}

func read(markdown io.Reader) (panels []panel, err error) {
	title, column := "", -1
	lines := bufio.NewScanner(markdown)
	for lines.Scan() {
		cells := strings.Split(strings.ReplaceAll(lines.Text(), " ", ""), "|")
		switch heading, isHeading := strings.CutPrefix(lines.Text(), "### "); {
		case isHeading:
			title = heading
		case len(cells) == 1:
			column = -1
		case slices.Contains(cells, "speed"):
			column, panels = slices.Index(cells, "speed"), append(panels, panel{title: title})
		case column >= 0 && column < len(cells) && cells[1] != "---":
			speed, err := strconv.ParseFloat(cells[column], 64)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", title, cells[1], err)
			}
			name := strings.TrimSpace(strings.Split(lines.Text(), "|")[1])
			panels[len(panels)-1].bars = append(panels[len(panels)-1].bars, bar{name, speed})
		}
	}
	return panels, lines.Err()
}

// Sizes in pixels.
const (
	panelWidth, panelHeight = 440, 370
	axis, octave, row       = 190, 38, 18
)

func draw(panels []panel) string {
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`,
		2*panelWidth, (len(panels)+1)/2*panelHeight)
	add(`<rect width="100%%" height="100%%" fill="white"/>`)
	for i, p := range panels {
		add(`<g transform="translate(%d %d)">`, i%2*panelWidth, i/2*panelHeight)
		add(`<text x="10" y="22" font-weight="bold">%s: speed against the best compiler</text>`, html.EscapeString(p.title))
		for k, b := range p.bars {
			y, length := 36+k*row, octave*math.Log2(b.speed)
			colour := map[bool]string{true: "#2b7bba", false: "#d1603d"}[length >= 0]
			add(`<text x="110" y="%d" text-anchor="end">%s</text>`, y+11, html.EscapeString(b.name))
			add(`<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`, axis+min(length, 0), y, math.Abs(length), row-4, colour)
			add(`<text x="%.1f" y="%d">%.3gx</text>`, axis+max(length, 0)+4, y+11, b.speed)
		}
		add(`<path d="M%d 32 v%d" stroke="#444"/></g>`, axis, len(p.bars)*row+4)
	}
	add(`</svg>`)
	return svg.String()
}
