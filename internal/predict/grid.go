package predict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/internal/syntax"
	"github.com/mle/mle/model"
)

// Grid is documented in package mle.
type Grid struct {
	Column   string
	From, To float64
	Points   int
	Log      bool
	At       map[string][]any
}

const defaultGridPoints, mostGridRows = 101, 1_000_000

// Rows returns a table with every column that a fit's predictions need.
func (g Grid) Rows(fitted *bind.Fitted) (*model.Data, error) {
	covariates, summed, err := fitted.GridColumns()
	if err != nil {
		return nil, err
	}
	uses := fitted.Uses()
	axes, err := g.stated(uses)
	if err != nil {
		return nil, err
	}
	if g.Column != "" {
		i := slices.IndexFunc(covariates, func(c bind.Covariate) bool { return c.Column == g.Column })
		if i < 0 {
			return nil, fmt.Errorf("%w: no prediction depends on a column %s%s", problem.ErrSettings, g.Column, frame.Offer(g.Column, covariateNames(covariates)))
		}
		cells, err := g.along(covariates[i], frame.FactorOf(fitted.Coding, g.Column))
		if err != nil {
			return nil, fmt.Errorf("%w: the grid over %s: %w", problem.ErrSettings, g.Column, err)
		}
		axes = slices.Insert(axes, 0, model.Text(g.Column, cells))
	}
	for _, c := range covariates {
		if slices.ContainsFunc(axes, func(axis model.Column) bool { return axis.Name == c.Column }) {
			continue
		}
		if !summed {
			return nil, fmt.Errorf("%w: the fit was saved without a typical value of %s; state one", problem.ErrSettings, c.Column)
		}
		axes = append(axes, model.Text(c.Column, []string{cmp.Or(c.Level, frame.LevelName(c.Typical))}))
	}
	return crossed(axes, uses)
}

func covariateNames(covariates []bind.Covariate) (names []string) {
	for _, c := range covariates {
		names = append(names, c.Column)
	}
	return names
}

// stated returns the values of At, as text.
func (g Grid) stated(uses []model.Use) (axes []model.Column, err error) {
	var names []string
	for _, u := range uses {
		names = append(names, u.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(g.At)) {
		switch {
		case !slices.Contains(names, name):
			return nil, fmt.Errorf("%w: the model has no column %s%s", problem.ErrSettings, name, syntax.Suggest(name, names))
		case name == g.Column:
			return nil, fmt.Errorf("%w: %s is both the grid's column and held", problem.ErrSettings, name)
		case len(g.At[name]) == 0:
			return nil, fmt.Errorf("%w: there is no value to hold %s at", problem.ErrSettings, name)
		}
		axis := model.Column{Name: name}
		for _, value := range g.At[name] {
			axis.Text = append(axis.Text, fmt.Sprint(value))
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// along returns the values of the grid's own column, as text.
func (g Grid) along(c bind.Covariate, factor *frame.Factor) (cells []string, err error) {
	fitted, points := g.From == 0 && g.To == 0, cmp.Or(g.Points, defaultGridPoints)
	if fitted {
		g.From, g.To, g.Log = c.Low, c.High, g.Log || c.Log
	}
	switch {
	case factor != nil && fitted:
		return frame.Labels(factor), nil
	case factor != nil:
		return nil, errors.New("it has levels, and so no range")
	case fitted && c.Low == c.High:
		return nil, errors.New("the fit has no range of it; state one")
	case !numeric.Finite(g.To-g.From) || g.From == g.To:
		return nil, fmt.Errorf("it is from %v to %v, want two different finite numbers", g.From, g.To)
	case g.Log && min(g.From, g.To) <= 0:
		return nil, fmt.Errorf("it is from %v to %v, want numbers above 0 for equal ratios", g.From, g.To)
	case points < 2 || points > mostGridRows:
		return nil, fmt.Errorf("the number of points is %d, want 2 to %d", points, mostGridRows)
	}
	for i := range points {
		share := float64(i) / float64(points-1)
		x := (1-share)*g.From + share*g.To
		if g.Log {
			x = math.Pow(g.From, 1-share) * math.Pow(g.To, share)
		}
		if fitted && c.Whole && g.Points == 0 { // a model may allow no other
			x = math.Round(x)
		}
		cells = append(cells, frame.LevelName(bind.Decimal(x)+0))
	}
	return slices.Compact(cells), nil
}

// crossed returns a row for each combination of some columns' cells, of which the first changes fastest.
func crossed(axes []model.Column, uses []model.Use) (*model.Data, error) {
	rows, run := 1, 1
	for _, axis := range axes {
		rows *= len(axis.Text)
		if rows > mostGridRows {
			return nil, fmt.Errorf("%w: the grid has more than the limit of %d rows", problem.ErrSettings, mostGridRows)
		}
	}
	table := &model.Data{Source: &model.Source{File: "the grid", Rows: rows, Line: func(row int) int { return row + 1 }}}
	for _, axis := range axes {
		cells := make([]string, rows)
		for row := range cells {
			cells[row] = axis.Text[row/run%len(axis.Text)]
		}
		column, err := AsUsed(model.Text(axis.Name, cells), uses)
		if err != nil {
			return nil, err
		}
		table.Columns, table.Source.Header = append(table.Columns, column), append(table.Source.Header, axis.Name)
		run *= len(axis.Text)
	}
	return table, nil
}

// AsUsed makes a column of text one of numbers, if the model reads it so.
func AsUsed(c model.Column, uses []model.Use) (model.Column, error) {
	if !slices.ContainsFunc(uses, func(u model.Use) bool { return u.Name == c.Name && u.Kind == model.AsNumbers }) {
		return c, nil
	}
	numbers := make([]float64, len(c.Text))
	for row, text := range c.Text {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) {
			return c, fmt.Errorf("%w: want a number for %s, not %q", problem.ErrSettings, c.Name, text)
		}
		numbers[row] = x
	}
	return model.Numbers(c.Name, numbers), nil
}
