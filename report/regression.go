package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
	if r.rows.Len == 0 || bind.SelfSelected(o) != nil || bind.Unordered(o) != nil {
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
		f, err := r.fittedIn(table, func(o *model.Outcome) string { return fmt.Sprintf("P(%s=%s)", o.Name(), level) })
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

// errNoColumn is wrapped by the error for a column that the settings name and an outcome does not depend on.
var errNoColumn = errors.New("no fitted curve varies with the column")

// choose takes the columns that the settings name, and otherwise those that move the centre most.
func (r *regression) choose(ctx context.Context, s *Settings) error {
	var names []string
	for _, v := range r.own {
		names = append(names, v.Column)
	}
	for _, choice := range []struct {
		name string
		dst  **bind.Variable
	}{{s.Against, &r.x}, {s.Colour, &r.colour}} {
		if i := slices.Index(names, choice.name); i >= 0 {
			*choice.dst = r.own[i]
		} else if choice.name != "" {
			return fmt.Errorf("%w %s%s", errNoColumn, choice.name, frame.Offer(choice.name, names))
		}
	}
	ranked, err := r.ranked(ctx)
	for _, v := range ranked {
		if r.x == nil && v != r.colour {
			r.x = v
		} else if r.colour == nil && v != r.x && isFactor(v) && distinct(v, mostColours) != nil {
			r.colour = v
		}
	}
	if r.x == nil {
		r.x, r.colour = r.colour, nil
	}
	return err
}

// The kinds of covariate, from the least fit for an axis.
const (
	exposure = iota // an offset of a count
	factor
	offset // a number that moves the centre by no estimate of its own
	measurement
)

// ranked returns the variables that move the centre, from the best for an axis.
func (r *regression) ranked(ctx context.Context) (ranked []*bind.Variable, err error) {
	const probes = 7
	kinds, moves := map[*bind.Variable]int{}, map[*bind.Variable]float64{}
	for _, v := range r.own {
		values := distinct(v, mostAcross)
		if !isFactor(v) {
			values = thin(sorted(v), probes)
		}
		if values == nil {
			continue
		}
		centres, err := r.centres(ctx, r.table(len(values), map[*bind.Variable][]float64{v: values}), false)
		if err != nil {
			return nil, err
		}
		for _, c := range centres {
			moves[v] += slices.Max(c.values) - slices.Min(c.values)
			if math.IsInf(slices.Min(c.values), 1) { // most are cured, so only survival curves can show its effect
				moves[v] = math.SmallestNonzeroFloat64
			}
		}
		if !(moves[v] > 0) {
			continue
		}
		ranked, kinds[v] = append(ranked, v), factor
		if !isFactor(v) {
			kinds[v] = measurement
		}
	}
	order := func(a, b *bind.Variable) int { return cmp.Or(kinds[b]-kinds[a], cmp.Compare(moves[b], moves[a])) }
	slices.SortStableFunc(ranked, order)
	for len(ranked) > 1 && kinds[ranked[0]] == measurement && r.isOffset(ctx, ranked[0]) {
		if kinds[ranked[0]] = offset; r.outcome.Discrete() {
			kinds[ranked[0]] = exposure
		}
		slices.SortStableFunc(ranked, order)
	}
	return ranked, nil
}

// isOffset reports whether a variable leaves the centre's error, or its relative error, as it is.
func (r *regression) isOffset(ctx context.Context, v *bind.Variable) bool {
	const probes, rounding = 4, 1e-5
	values := thin(sorted(v), probes)
	centres, err := r.centres(ctx, r.table(len(values), map[*bind.Variable][]float64{v: values}), true)
	if err != nil || centres[0].errs == nil {
		return false
	}
	errs, relative := centres[0].errs, []float64(nil)
	for i, x := range centres[0].values {
		relative = append(relative, math.Abs(errs[i]/x))
	}
	level := func(xs []float64) bool { return slices.Max(xs) < (1+rounding)*slices.Min(xs) }
	return level(errs) || level(relative)
}

// A stratum is the rows of one colour.
type stratum struct {
	name   string
	colour int
	value  float64 // that its variable has, or is held at
	rows   []int
}

// strata parts the rows by a variable's values or, if it has many, into its thirds. With nil there is one stratum.
func (r *regression) strata(v *bind.Variable) (all []stratum, err error) {
	if v == nil {
		return []stratum{{colour: 1, rows: numeric.Spread(r.rows.Len, r.rows.Len)}}, nil
	}
	tops := distinct(v, mostColours)
	for _, x := range tops {
		all = append(all, stratum{name: v.Column + " = " + valueName(v, x), value: x})
	}
	if tops == nil && v.Levels != nil {
		return nil, fmt.Errorf("%s has more than the %d levels that colours can tell apart", v.Column, mostColours)
	} else if tops == nil {
		tops, all = thirds(v)
	}
	for row, x := range v.Values {
		i, _ := slices.BinarySearch(tops[:len(tops)-1], x)
		all[i].rows = append(all[i].rows, row)
	}
	for i, s := range all {
		all[i].colour = r.colourOf(s.name)
	}
	return all, nil
}

func (r *regression) colourOf(name string) int {
	if r.palette[name] == 0 {
		r.palette[name] = len(r.palette) + 1
	}
	return r.palette[name]
}

// thirds returns the greatest value of each third of a variable, and a stratum that is held at its median.
func thirds(v *bind.Variable) (tops []float64, all []stratum) {
	values, from := sorted(v), 0
	for k := 1; k <= 3 && from < len(values); k++ {
		to := max(from+1, k*len(values)/3)
		for to < len(values) && values[to] == values[to-1] {
			to++
		}
		tops = append(tops, values[to-1])
		all = append(all, stratum{name: fmt.Sprintf("%s %.4g to %.4g", v.Column, values[from], values[to-1]), value: values[(from+to)/2]})
		from = to
	}
	return tops, all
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
