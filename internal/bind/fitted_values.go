package bind

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
)

// A Prediction is some columns of predicted values, with what their confidence bands need.
type Prediction struct {
	// Columns gives them at the parameters of a. If Inverse is set, they are on the scale of
	// a link, and that function makes them the values.
	Columns func(ctx context.Context, a *Applied) ([]frame.Column, error)
	Inverse func(float64) float64
	// Range holds what Columns gives. With Loose, the true range may be narrower.
	Range constraint.Domain
	Loose bool
	// NoErrors says that a row may read more than its own levels of a factor that has many.
	NoErrors bool
}

// UncertainValues returns those of [Applied.Values] that depend on parameters.
func UncertainValues(a *Applied) (all []Prediction) {
	for _, d := range a.named() {
		if a.program.graph.UsesParams(d.e) {
			all = append(all, a.prediction(d.Text, d.e, func(ctx context.Context, a *Applied, e expr.Expr) ([]float64, error) { return a.valueByRow(ctx, e) }))
		}
	}
	return all
}

// prediction returns that of an expression, which byRow computes as it would any other.
func (a *Applied) prediction(name string, e expr.Expr, byRow func(context.Context, *Applied, expr.Expr) ([]float64, error)) Prediction {
	b := a.program.builder
	b.mu.Lock()
	defer b.mu.Unlock()
	p := Prediction{NoErrors: !b.readsOwnLevels(e)}
	if b.effects == nil && b.chain == nil { // the mean of a function is not the function of the mean
		e, p.Inverse = b.g.Link(e)
	}
	p.Range = b.rangeByForm(e)
	if i := slices.IndexFunc(b.arguments, func(x argument) bool { return x.value == e }); i >= 0 && p.Range == constraint.Real {
		p.Range = b.arguments[i].domain
	}
	bounded := slices.ContainsFunc(b.g.ParamsOf(e), func(i int) bool { return b.domains[i] != constraint.Real })
	p.Loose = b.effects == nil && (bounded || !b.g.IsAffineInParams(e))
	p.Columns = func(ctx context.Context, a *Applied) ([]frame.Column, error) {
		values, err := byRow(ctx, a, e)
		return []frame.Column{{Name: name, Numbers: values}}, err
	}
	return p
}

// readsOwnLevels reports whether e reads any factor of many levels as the likelihood does.
func (b *builder) readsOwnLevels(e expr.Expr) bool {
	if b.manyLevels == nil {
		return true
	}
	params, own := b.g.ParamsOf(e), b.g.Factors([]expr.Expr{e}, nil)
	return !slices.ContainsFunc(b.manyLevels.Factors, func(f expr.Factor) bool {
		return slices.ContainsFunc(params, f.Has) && !slices.Contains(own, f)
	})
}

// LevelsByRow returns, for each factor of many levels, the parameter that each row reads, or -1.
func LevelsByRow(a *Applied) (all [][]int) {
	if a.program.manyLevels == nil {
		return nil
	}
	// The covariances of two factors are found for each level of the later one.
	for _, f := range slices.SortedStableFunc(slices.Values(a.program.manyLevels.Factors), func(f, g expr.Factor) int { return g.Count - f.Count }) {
		params := slices.Repeat([]int{-1}, a.Rows.Len)
		for row, code := range a.program.dataValues(f.Code, a.Rows) {
			if code >= float64(f.Skip) && code < float64(f.Count) {
				params[row] = f.First + int(code) - f.Skip
			}
		}
		all = append(all, params)
	}
	return all
}

// Theta returns the parameters at which the model was applied. They must not be changed.
func Theta(a *Applied) []float64 { return a.theta }

// Reapply returns a at other parameters. The data must be those that it was applied to.
func (f *Fitted) Reapply(a *Applied, data *frame.Data, theta []float64) (*Applied, error) {
	switch {
	case a.given != nil:
		return f.Apply(data, theta, a.given.Audience)
	case a.together != nil:
		return f.Apply(data, theta, Known)
	}
	moved := *a
	moved.theta = theta
	return &moved, nil
}

// CheckBands returns an error if predictions rest on something that the fit took from its
// rows at the estimates, and that would move with them.
func CheckBands(a *Applied) error {
	for _, c := range Audiences(a) {
		if slices.Contains(c.Text, string(Known)) {
			return errors.New("a known group has no band or prediction interval, since a fit does not keep how its effects move with the parameters; " +
				"predict for the population or a typical group, or take quantiles, which allow for the effects' uncertainty")
		}
	}
	prog := a.program
	if prog.grouping.Ordered { // there such a sum gives a first value, which is soon forgotten
		return nil
	}
	read := prog.behind(prog.predictedFrom(), false)
	for _, l := range prog.builder.links {
		if prog.builder.isTotal(l) && slices.Contains(read, l.Column) {
			return errors.New("there is no band or prediction interval for a model that sums an expression of parameters over all rows, since a fit keeps only that sum's value")
		}
	}
	return nil
}

// StatedMean returns the mean or the share of [CentreName], if the outcome's family states it.
func StatedMean(a *Applied, o *Outcome) (p Prediction, stated bool) {
	s := o.traits()
	if s.mean == 0 {
		return p, false
	}
	p = a.prediction(CentreName(o), s.mean, o.onOwnRows)
	if s.trials != 0 && p.Inverse == nil {
		p.Range = constraint.Closed(0, 1)
	} else if p.Inverse == nil && p.Range == constraint.Real {
		p.Range = Support(o)
	}
	return p, true
}

// LogSpread returns the log of an outcome's spread, and the parameters that it depends on.
// There are none if it is known, or follows from the mean.
func LogSpread(o *Outcome) (p Prediction, params []int) {
	s, b := o.traits(), o.program.builder
	p.Columns = func(ctx context.Context, a *Applied) ([]frame.Column, error) {
		values, err := o.onOwnRows(ctx, a, s.spread)
		for row, x := range values {
			values[row] = s.spreadPower * math.Log(x)
		}
		return []frame.Column{{Numbers: values}}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return p, b.g.ParamsOf(s.spread)
}

// onOwnRows returns an expression's value on the rows where the outcome has a distribution, and elsewhere NaN.
func (o *Outcome) onOwnRows(ctx context.Context, a *Applied, e expr.Expr) ([]float64, error) {
	values, err := a.meanByRow(ctx, func(*builder) expr.Expr { return e }, false)
	if err != nil {
		return nil, err
	}
	if places := Predictable(a, o); len(places) < len(values) {
		for _, row := range without(new(line).places(a.Rows), places) {
			values[row] = math.NaN()
		}
	}
	return values, nil
}
