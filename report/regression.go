package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

// A regression is an outcome with its covariates, and the choice of those that a picture shows.
type regression struct {
	fit       *mle.Result
	outcome   *model.Outcome
	earlier   []*model.Outcome // those that the model states before it
	rows      *model.Rows
	seen      []model.Observation
	variables []*bind.Variable // all that a prediction needs
	own       []*bind.Variable // those of the outcome, apart from limits of truncation
	audience  mle.Audience
	// Either of x and colour may be nil.
	x, colour   *bind.Variable
	colourAsked bool
	// palette numbers the colours by their names, so that panels which share it agree.
	palette map[string]int
}

// newRegression returns nil if the outcome's rows cannot be predicted one at a time.
func newRegression(fit *mle.Result, bound *model.Bound, o *model.Outcome, s *Settings) *regression {
	r := &regression{fit: fit, outcome: o, rows: o.Rows(bound.Rows), audience: mle.Known, palette: map[string]int{}, colourAsked: s.Colour != ""}
	if r.rows.Len == 0 || bind.Uncheckable(o) != nil {
		return nil
	}
	r.variables = bind.Variables(bound, r.rows)
	if r.variables == nil && (bind.Conditional(o) || len(o.Covariates()) > 0) {
		return nil
	}
	for _, v := range r.variables {
		if !v.Limit && slices.Contains(o.Covariates(), v.Column) && slices.Min(v.Values) < slices.Max(v.Values) {
			r.own = append(r.own, v)
		}
	}
	switch {
	case len(fit.Random) == 1 && len(fit.Random[0].Names) == 1:
		r.audience = mle.Population
	case len(fit.Random) > 0: // a mean over several effects is slow
		r.audience = mle.Typical
	}
	r.seen, r.earlier = o.Observations(r.rows), bound.Outcomes[:slices.Index(bound.Outcomes, o)]
	return r
}

// table returns n rows in which some variables have the given values, and the others are held.
func (r *regression) table(n int, given map[*bind.Variable][]float64) *model.Data {
	table := &model.Data{Source: &model.Source{File: "the curve", Rows: n, Line: func(row int) int { return row + 1 }}}
	for _, v := range r.variables {
		values := given[v]
		if values == nil {
			values = slices.Repeat([]float64{v.Held}, n)
		}
		table.Columns, table.Source.Header = append(table.Columns, v.Cells(values)), append(table.Source.Header, v.Column)
	}
	return table
}

// at returns the values that some rows have of all the variables but limits of truncation.
func (r *regression) at(rows []int) map[*bind.Variable][]float64 {
	given := map[*bind.Variable][]float64{}
	for _, v := range r.variables {
		for i := 0; i < len(rows) && !v.Limit; i++ {
			given[v] = append(given[v], v.Values[rows[i]])
		}
	}
	return given
}

// A fitted is a predicted column. Its errors and band are nil if it has none.
type fitted struct {
	name                       string
	values, errs, lower, upper []float64
}

// fittedIn returns the outcome's column of a name, which nameOf gives for any outcome. Several lines
// for one response have a column each, unless they are for different rows.
func (r *regression) fittedIn(table *model.Data, nameOf func(*model.Outcome) string) (fitted, error) {
	name, earlier := nameOf(r.outcome), 0
	for _, o := range r.earlier {
		if nameOf(o) == name {
			earlier++
		}
	}
	numbers := func(suffix string) []float64 {
		named := slices.DeleteFunc(slices.Clone(table.Columns), func(c model.Column) bool { return c.Name != name+suffix })
		if len(named) == 0 {
			return nil
		}
		return named[min(earlier, len(named)-1)].Numbers
	}
	f := fitted{name, numbers(""), numbers("_se"), numbers("_lower"), numbers("_upper")}
	if f.values == nil {
		return f, fmt.Errorf("the fit predicts no %s", name)
	}
	return f, nil
}

// predict does without bands if the model can have none.
func (r *regression) predict(ctx context.Context, rows *model.Data, s mle.PredictSettings) (*model.Data, error) {
	s.For, s.Level = r.audience, r.fit.Level
	table, err := r.fit.PredictWith(ctx, rows, &s)
	if err != nil && s.Bands {
		s.Bands = false
		return r.fit.PredictWith(ctx, rows, &s)
	}
	return table, err
}

// centres returns the middle of each row's distribution or, for categories, the probability of each.
func (r *regression) centres(ctx context.Context, rows *model.Data, bands bool) (all []fitted, err error) {
	table, err := r.predict(ctx, rows, mle.PredictSettings{Centre: true, Bands: bands})
	if err != nil {
		return nil, err
	}
	if bind.Categories(r.outcome) == 0 {
		f, err := r.fittedIn(table, bind.CentreName)
		if err != nil {
			return nil, err
		}
		return []fitted{f}, nil
	}
	levels := r.outcome.Levels()
	for i := range bind.Categories(r.outcome) {
		level := fmt.Sprint(i + 1)
		if levels != nil {
			level = levels[i]
		}
		f, err := r.fittedIn(table, func(o *model.Outcome) string { return bind.ChanceName(o.Name(), level) })
		if err != nil {
			return nil, err
		}
		f.name = level
		all = append(all, f)
	}
	return all, nil
}

// The levels of a factor that colours tell apart, and that an axis has room for unless it is asked.
const mostColours, mostAcross, mostAsked = 7, 12, 40

// distinct returns a variable's different values in order, or nil if there are more than most.
func distinct(v *bind.Variable, most int) (values []float64) {
	for _, x := range v.Values {
		if i, found := slices.BinarySearch(values, x); !found && len(values) == most {
			return nil
		} else if !found {
			values = slices.Insert(values, i, x)
		}
	}
	return values
}

// isFactor reports whether a variable has levels, or just two numbers.
func isFactor(v *bind.Variable) bool { return v.Levels != nil || distinct(v, 2) != nil }

func valueName(v *bind.Variable, x float64) string {
	if v.Levels != nil {
		return v.Levels[int(x)]
	}
	return frame.LevelName(x)
}

// sorted returns up to some thousands of a variable's values, in order.
func sorted(v *bind.Variable) (values []float64) {
	for _, row := range numeric.Spread(len(v.Values), mostPooled) {
		values = append(values, v.Values[row])
	}
	slices.Sort(values)
	return values
}

// whose says what a curve is of, if the model has random effects.
func (r *regression) whose() string {
	return map[mle.Audience]string{mle.Population: " in the population", mle.Typical: " of a typical group"}[r.audience]
}

// panels returns the data with the fitted curve, and any survival curves. A column that the settings
// name must be drawn; otherwise a curve that cannot be, as where held values describe no distribution, is left out.
func (r *regression) panels(ctx context.Context, s *Settings) (curve, lifetimes []Panel, err error) {
	if err = r.choose(ctx, s); err == nil && r.x != nil {
		curve = make([]Panel, 1)
		if curve[0], err = r.curve(ctx); err != nil || !curve[0].hasFit() {
			curve = nil
		}
	}
	if err == nil && r.hasLifetimes() {
		lifetimes, err = r.lifetimes(ctx)
	}
	if s.Against == "" && s.Colour == "" {
		err = ctx.Err()
	}
	return curve, lifetimes, err
}

var errNoCurve = errors.New("a curve needs a line with ~, and rows that do not depend on those beside them")

// regressions returns the first panels of a fit: each outcome's curve and survival curves. It also
// says which outcomes have the latter.
func regressions(ctx context.Context, fit *mle.Result, bound *model.Bound, s *Settings) (panels []Panel, survives []bool, err error) {
	survives = make([]bool, len(bound.Outcomes))
	var unmet error
	if s.Against != "" || s.Colour != "" {
		unmet = errNoCurve
	}
	for i, o := range bound.Outcomes {
		r := newRegression(fit, bound, o, s)
		if r == nil {
			continue
		}
		curve, lifetimes, err := r.panels(ctx, s)
		switch {
		case errors.Is(err, errNoColumn) && unmet != nil: // another outcome may have it
			unmet = err
		case err == nil:
			unmet = nil
		case !errors.Is(err, errNoColumn):
			return nil, nil, err
		}
		panels, survives[i] = slices.Concat(panels, curve, lifetimes), lifetimes != nil
	}
	return panels, survives, unmet
}
