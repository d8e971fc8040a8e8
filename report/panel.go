package report

import (
	"image/color"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	paper, barFill, grey = color.White, color.Gray{215}, color.Gray{80}
	// Okabe and Ito's colours, which stay distinct with any common colour blindness.
	hues = []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}}
	dashes = [][]vg.Length{nil, {6, 2}, {2, 2}, {6, 2, 2, 2}}
)

func lettering(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Handler: plot.DefaultTextHandler,
		Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}}
}

// printable returns s on one line of at most n letters, without what XML forbids.
func printable(s string, n int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return string(runes)
}

// setRanges gives each axis that has no range that of the series.
func (p *Panel) setRanges() {
	var xs, ys []float64
	for _, s := range p.Series {
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
	}
	p.X, p.Y = p.X.around(xs), p.Y.around(ys)
}

// drawNote writes the note in lines at the foot of a canvas, and returns the rest of that.
func (p Panel) drawNote(c draw.Canvas) draw.Canvas {
	const mostLines, size, leading = 3, 7, 8.5
	style := lettering(size)
	style.Color, style.XAlign = grey, draw.XCenter
	var lines []string
	for word := range strings.FieldsSeq(printable(p.Note, 1000)) {
		if n := len(lines); n > 0 && style.Width(lines[n-1]+" "+word) < c.Size().X {
			lines[n-1] += " " + word
		} else if n == mostLines {
			lines[n-1] += "…"
			break
		} else {
			lines = append(lines, printable(word, 60))
		}
	}
	for _, line := range slices.Backward(lines) {
		c.FillText(style, vg.Point{X: c.Center().X, Y: c.Min.Y}, line)
		c.Min.Y += leading
	}
	return c
}

// draw lets the library see only the unit square, so that no scale of data is special.
func (p Panel) draw(c draw.Canvas) {
	p.setRanges()
	frame := plot.New()
	letters := 58
	if p.Wide {
		letters *= 2
	}
	frame.Title.Text, frame.Title.TextStyle.Font, frame.Title.Padding = printable(p.Title, letters), lettering(10).Font, 4
	p.X.setUp(&frame.X)
	p.Y.setUp(&frame.Y)
	frame.Legend.TextStyle.Font, frame.Legend.ThumbnailWidth = lettering(8).Font, 16
	frame.Legend.Padding = 1.5
	if p.Y.Names != nil && len(p.Y.Names) == 0 {
		frame.HideY()
	}
	radius := p.dotRadius()
	for _, s := range p.Series {
		m := marks{s, p.X, p.Y, radius}
		frame.Add(m)
		if s.Name != "" {
			frame.Legend.Add(printable(s.Name, 32), m)
		}
	}
	frame.Legend.Top, frame.Legend.Left = p.emptiestCorner()
	frame.Draw(p.drawNote(c))
}

// dotRadius is smaller, the more dots there are.
func (p Panel) dotRadius() vg.Length {
	const few = 80
	dots := 0
	for _, s := range p.Series {
		if s.Mark == Points || s.Mark == Rings {
			dots += len(s.Y)
		}
	}
	switch {
	case dots > mostScattered:
		return 0.8
	case dots > few:
		return 1.3
	}
	return 2.2
}

func (p Panel) emptiestCorner() (top, left bool) {
	var crowd [4]int // top right, top left, bottom right, bottom left
	for _, s := range p.Series {
		for i := range s.Y {
			x, y := p.X.place(s.X[i]), p.Y.place(s.Y[i])
			for corner, inside := range []bool{x > 0.6 && y > 0.7, x < 0.4 && y > 0.7,
				x > 0.6 && (y < 0.3 || s.Mark == Bars), x < 0.4 && (y < 0.3 || s.Mark == Bars)} {
				if inside {
					crowd[corner]++
				}
			}
		}
	}
	best := slices.Index(crowd[:], slices.Min(crowd[:]))
	return best < 2, best%2 == 1
}

// marks draws a series and its key.
type marks struct {
	Series
	across, up Axis
	radius     vg.Length // of a dot
}

func (m marks) pen() draw.LineStyle {
	pen := draw.LineStyle{Color: grey, Width: 1.1}
	if m.Colour > 0 {
		pen = draw.LineStyle{Color: hues[(m.Colour-1)%len(hues)], Width: 1.5, Dashes: dashes[(m.Colour-1)%len(dashes)]}
	}
	switch m.Mark {
	case Guide:
		pen.Width, pen.Dashes = 0.6, []vg.Length{3, 3}
	case Range:
		pen.Width, pen.Dashes = 2.5, nil
	case Trace:
		pen.Width, pen.Dashes = 0.9, nil
	case Band:
		pen.Color, pen.Width, pen.Dashes = pale(pen.Color), 6, nil
	}
	return pen
}

// pale returns a colour through which three quarters of what is behind it shows.
func pale(c color.Color) color.Color {
	r, g, b, _ := c.RGBA()
	return color.NRGBA{R: uint8(r >> 8), G: uint8(g >> 8), B: uint8(b >> 8), A: 0x40}
}

func (m marks) Plot(c draw.Canvas, _ *plot.Plot) {
	at := func(x, y float64) vg.Point {
		return vg.Point{X: c.X(m.across.place(x)), Y: c.Y(m.up.place(y))}
	}
	var line []vg.Point
	for i, y := range m.Y {
		if !m.across.takes(m.X[i]) || !m.up.takes(y) {
			continue
		}
		switch p := at(m.X[i], y); m.Mark {
		case Bars:
			q := at(m.X[i+1], 0)
			box := []vg.Point{p, {X: q.X, Y: p.Y}, q, {X: p.X, Y: q.Y}, p}
			c.FillPolygon(barFill, c.ClipPolygonXY(box))
			c.StrokeLines(draw.LineStyle{Color: color.Gray{160}, Width: 0.4}, c.ClipLinesXY(box)...)
		case Points, Rings:
			m.dot(c, p)
		default:
			line = append(line, p)
		}
	}
	if len(line) > 1 && m.Mark == Band {
		c.FillPolygon(m.pen().Color, c.ClipPolygonXY(line))
	} else if len(line) > 1 {
		c.StrokeLines(m.pen(), c.ClipLinesXY(line)...)
	}
}

func (m marks) dot(c draw.Canvas, p vg.Point) {
	style := draw.GlyphStyle{Color: m.pen().Color, Radius: m.radius, Shape: draw.CircleGlyph{}}
	if m.Mark == Rings {
		style.Shape, style.Radius = draw.RingGlyph{}, m.radius+0.4
	}
	c.DrawGlyph(style, p)
}

func (m marks) Thumbnail(c *draw.Canvas) {
	pen, middle := m.pen(), c.Center()
	switch m.Mark {
	case Points, Rings:
		m.dot(*c, middle)
		return
	case Bars:
		pen.Color, pen.Width = barFill, 6
	}
	c.StrokeLine2(pen, c.Min.X, middle.Y, c.Max.X, middle.Y)
}
