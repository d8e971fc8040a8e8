// Package report draws fits and rankings as SVG, PNG or PDF.
//
// [Fit] and [Ranking] return a [Figure], which holds the numbers to be drawn and
// may be changed before it is written.
package report

// The files:
//
//	figure, panel, file  a figure's numbers, and how they are drawn and saved
//	axis, dates          scales and ticks
//	fit                  which panels a fit or a ranking gets
//	sample, empirical    one distribution against its data
//	regression*, curve*  a fitted curve against a covariate
//	survival, series     survival curves, and values against time
//	residuals            quantile residuals
//	profile, contour     profiles and joint regions
//	effects, groups*     random effects, and fits by group

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is a grid of panels under a title.
type Figure struct {
	Title  string
	Panels []Panel
}

// A Panel is one pair of axes and what is drawn on them.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Note is a few small words under the axes.
	Note string
	// Wide gives it a whole row of the grid.
	Wide bool
}

// An Axis shows Min to Max or, if they are equal, all of its series.
type Axis struct {
	Label    string
	Min, Max float64
	// Log makes the scale logarithmic, and Whole puts ticks only at whole numbers.
	Log, Whole bool
	// Dates labels the values as days since 1970.
	Dates bool
	// Names, if any, label the values 0, 1, 2 and so on.
	Names []string
	// Ticks, if any, are the only values that are labelled.
	Ticks []Tick
	// Zero, if set, is where a logarithmic axis shows the value 0.
	Zero float64
}

// A Tick is a label on an axis.
type Tick struct {
	At    float64
	Label string
}

// A Series is a set of points. Those that its axes cannot show are left out.
type Series struct {
	Name string // for the legend, or empty
	Mark Mark
	// Colour is 0 for grey, which suits data. Those from 1 differ in hue and dashes.
	Colour int
	X, Y   []float64
}

// A Mark is a way to draw a series.
type Mark int

// The marks.
const (
	Line   Mark = iota // joins the points
	Points             // a dot at each
	Bars               // of height Y[i], from X[i] to X[i+1]
	Guide              // a thin dashed line
	Range              // a thick line
	Trace              // a thin solid line
	Band               // the pale area that the points enclose
	Rings              // a hollow dot at each
)

func (s *Series) add(x, y float64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// A Format is a kind of picture file.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// formatOf returns the format that a file's name asks for.
func formatOf(path string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if f != SVG && f != PNG && f != PDF {
		return "", fmt.Errorf("the name of the picture %q must end in .svg, .png or .pdf", path)
	}
	return f, nil
}

const panelWidth, panelHeight, titleHeight, margin vg.Length = 290, 220, 26, 10

// Write draws the figure. The same figure gives the same bytes as SVG or PNG.
func (f *Figure) Write(w io.Writer, format Format) error {
	n := max(1, len(f.Panels))
	columns := min(n, max(3, int(math.Sqrt(float64(n)))))
	if n == 4 || n == 1 {
		columns = 2
	}
	cells, rows := f.layOut(columns)
	width, height := panelWidth*vg.Length(columns), panelHeight*vg.Length(rows)+titleHeight
	var canvas vg.CanvasWriterTo
	switch format {
	case SVG:
		canvas = vgsvg.New(width, height)
	case PNG:
		canvas = markedPNG{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(120))}}
	case PDF:
		canvas = westernPDF{vgpdf.New(width, height)}
	default:
		return fmt.Errorf("the format is %q, want svg, png or pdf", format)
	}
	page := draw.New(canvas)
	page.SetColor(paper)
	page.Fill(page.Rectangle.Path())
	heading := lettering(12)
	heading.XAlign, heading.YAlign = draw.XCenter, draw.YTop
	page.FillText(heading, vg.Point{X: width / 2, Y: height - margin}, printable(f.Title, 50*columns))
	columns = min(columns, n)
	tiles := draw.Tiles{Cols: columns, Rows: rows, PadTop: titleHeight + margin/2, PadBottom: margin / 2,
		PadLeft: margin, PadRight: 2 * margin, PadX: 2 * margin, PadY: margin}
	for i, p := range f.Panels {
		tile := tiles.At(page, cells[i]%columns, cells[i]/columns)
		if p.Wide {
			tile.Max.X = tiles.At(page, columns-1, 0).Max.X
		}
		p.draw(tile)
	}
	_, err := canvas.WriteTo(w)
	return err
}

// layOut returns the cell of the grid at which each panel begins, and the number of rows.
func (f *Figure) layOut(columns int) (cells []int, rows int) {
	next := 0
	for _, p := range f.Panels {
		width := 1
		if p.Wide {
			next, width = (next+columns-1)/columns*columns, columns
		}
		cells, next = append(cells, next), next+width
	}
	return cells, max(1, (next+columns-1)/columns)
}

// markedPNG shows a letter that the font lacks as "?", where vgimg would drop it.
type markedPNG struct{ vgimg.PngCanvas }

func (c markedPNG) FillString(face font.Face, at vg.Point, text string) {
	c.PngCanvas.FillString(face, at, strings.Map(func(r rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			return '?'
		}
		return r
	}, text))
}

// westernPDF encodes text for vgpdf, whose fonts have only Windows-1252.
type westernPDF struct{ *vgpdf.Canvas }

func (c westernPDF) FillString(face font.Face, at vg.Point, text string) {
	var encoded []byte
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			b = '?'
		}
		encoded = append(encoded, b)
	}
	c.Canvas.FillString(face, at, string(encoded))
}
