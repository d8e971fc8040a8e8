package bind

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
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

// addPredicted adds a named value that need have no other use.
func (b *builder) addPredicted(s *syntax.Statement) {
	name := s.Names[0].Token
	if name.Text == "loglik" {
		name.At.Failf(`predict gives loglik anyway; write "loglik = …"`)
	}
	value := *s
	value.Kind = syntax.ValueStatement
	b.add(&value)
	b.declared[name.Text].used = true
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

// Traits are what a law's arguments say outright of its values. A field is 0 where they do not.
type traits struct {
	mean expr.Expr
	// trials, if set, makes mean the share of them.
	trials expr.Expr
	// spread to the power of spreadPower is about proportional to the standard deviation of the
	// value or of its log.
	spread      expr.Expr
	spreadPower float64
}

// traitsOf returns those of a family with the given arguments.
func (b *builder) traitsOf(f *family.Family, args []expr.Expr) (s traits) {
	arg := func(name string) expr.Expr {
		if i := slices.Index(f.Arguments(), name); i >= 0 && !f.Support.Circular {
			return args[i]
		}
		return 0
	}
	s.mean, s.spreadPower = arg("mean"), 1
	if f.Support.Trials {
		s.trials = args[0]
	}
	switch f.Name {
	case "bernoulli", "binomial":
		s.mean = arg("p")
	case "beta", "beta_binomial":
		s.mean = b.g.Apply(expr.Div, arg("a"), b.g.Apply(expr.Add, arg("a"), arg("b")))
	case "gamma":
		s.mean, s.spread, s.spreadPower = b.g.Apply(expr.Div, arg("shape"), arg("rate")), arg("shape"), -0.5
	case "inverse_gaussian":
		s.spread, s.spreadPower = arg("shape"), -0.5
	case "weibull", "loglogistic", "burr":
		s.spread, s.spreadPower = arg("shape"), -1
	case "normal", "lognormal", "gengamma":
		s.spread = args[1]
	default:
		if arg("location") != 0 {
			s.spread = arg("scale")
		}
	}
	if s.trials != 0 && b.g.UsesParams(s.trials) {
		return traits{}
	}
	return s
}

// traits returns those of the outcome's law.
func (o *Outcome) traits() traits {
	if o.line.traitsOf == nil {
		return traits{}
	}
	o.program.builder.mu.Lock()
	defer o.program.builder.mu.Unlock()
	return o.line.traitsOf()
}

// CentreName returns what the middle of an outcome's distribution is called, as in mean(y): its mean
// for a count or a family that states it, the share of any trials, and otherwise the median.
func CentreName(o *Outcome) string {
	kind := "median"
	switch s := o.traits(); {
	case s.trials != 0:
		kind = "share"
	case s.mean != 0 || o.Discrete():
		kind = "mean"
	}
	return kind + "(" + PlainName(o) + ")"
}

// PlainName returns an outcome's name without a formula's quotes.
func PlainName(o *Outcome) string { return strings.ReplaceAll(o.Name(), "`", "") }

// Categories returns how many an outcome has, or 0 if its values are amounts.
func Categories(o *Outcome) int {
	if o.line.categories == nil {
		return 0
	}
	return o.line.categories.count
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

// Trials returns each row's number of trials, or nil if the outcome's centre is no share.
func Trials(o *Outcome, rows *frame.Rows) []float64 {
	if trials := o.traits().trials; trials != 0 {
		return o.program.dataValues(trials, rows)
	}
	return nil
}

// dataValues returns each row's value of an expression of columns alone.
func (prog *program) dataValues(e expr.Expr, rows *frame.Rows) (values []float64) {
	b := prog.builder
	b.mu.Lock()
	reader := expr.NewReader(b.g, e)
	b.mu.Unlock()
	reader.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) { values = append(values, v[0]...) })
	return values
}

// Support returns a range that holds an outcome's values on every row.
func Support(o *Outcome) constraint.Domain {
	d := AskQuantile.domain(o.program.graph, o.line.law)
	if lo, _ := d.Lower(); o.Discrete() {
		hi, _ := d.Upper()
		return constraint.Closed(lo+1, hi)
	}
	return d
}

// Ends returns the limits of a distribution's values that hold whatever the parameters are.
func Ends(d *Distribution) (lo, hi float64) {
	d.lock.Lock()
	defer d.lock.Unlock()
	lo, hi = d.top.ends()
	if d.Discrete() {
		lo++
	} else if next := math.Nextafter(lo, hi); slices.Contains(d.top.law.masses, next) {
		lo = next
	}
	return lo, hi
}

// FamilyName returns the name of an outcome's family, before any truncation.
func FamilyName(o *Outcome) string {
	l := o.line.law
	for l.base != nil {
		l = l.base
	}
	return l.name
}
