package predict

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// An uncertain is one predicted column with its standard errors, both on the scale of any link.
type uncertain struct {
	name            string
	values, errs    []float64
	inverse         func(float64) float64
	lowest, highest []float64 // each row's range
}

// An uncertainty finds the errors of predictions, and the intervals that follow from them.
type uncertainty struct {
	*predictor
	confidence infer.Confidence
	// spreadErrs has the error of the log of each row's spread, which is 0 where that is known.
	spreadErrs []float64
	// noise is each row's critical value for a new observation, and critical that for an estimate.
	noise, critical []float64
}

func (p *predictor) newUncertainty(ctx context.Context) (*uncertainty, error) {
	if err := bind.CheckBands(p.applied); err != nil {
		return nil, err
	}
	u := &uncertainty{predictor: p, spreadErrs: make([]float64, p.applied.Rows.Len),
		confidence: infer.Confidence{Level: p.Level, Sides: inference.Both}}
	var spreads []bind.Prediction
	inSpread := map[int]bool{}
	for _, o := range p.applied.Outcomes {
		spread, params := bind.LogSpread(o)
		for _, j := range params {
			if !p.fit.Fixed[j] {
				inSpread[j] = true
			}
		}
		if params != nil {
			spreads = append(spreads, spread)
		}
	}
	columns, err := u.measure(ctx, spreads...)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		for row, se := range c.errs {
			if se > u.spreadErrs[row] {
				u.spreadErrs[row] = se
			}
		}
	}
	u.setCritical(float64(max(0, p.fit.Free-len(inSpread))))
	return u, nil
}

// setCritical allows for an estimated spread, as Student's t does in a linear normal model. Such an
// estimate from n rows has a log with variance 1/2n, which gives the degrees of freedom in any other
// (Satterthwaite, 1946). Its square is too small by the share of the rows that other parameters use.
func (u *uncertainty) setCritical(otherParams float64) {
	const step, mostFreedom = 1e-5, 1e6 // one quantile serves for freedoms that differ by so small a share
	left := max(1, u.fit.N-otherParams) / max(1, u.fit.N)
	byFreedom := map[float64]float64{}
	u.noise = slices.Repeat([]float64{u.confidence.Z()}, len(u.spreadErrs))
	for row, se := range u.spreadErrs {
		if se == 0 {
			continue
		}
		steps := math.Round(math.Log(max(1, min(mostFreedom, left/(2*se*se)))) / step)
		if byFreedom[steps] == 0 {
			byFreedom[steps] = -distuv.StudentsT{Sigma: 1, Nu: math.Exp(steps * step)}.Quantile(u.confidence.Tail()) / math.Sqrt(left)
		}
		u.noise[row] = byFreedom[steps]
	}
	u.critical = u.noise
	if critical, clustered := u.fit.Top.ClusterCritical(u.confidence); clustered {
		u.critical = slices.Repeat([]float64{critical}, len(u.noise))
	}
}

// measure returns the columns of some predictions with their errors, by the delta method.
func (u *uncertainty) measure(ctx context.Context, predictions ...bind.Prediction) (all []*uncertain, err error) {
	for _, p := range predictions {
		columns, err := p.Columns(ctx, u.applied)
		if err != nil {
			return nil, err
		}
		if columns == nil {
			continue
		}
		v := infer.RowValues{Estimates: numbersOf(columns), Levels: bind.LevelsByRow(u.applied)}
		v.Func = func(theta []float64) ([][]float64, error) { return u.at(ctx, p, theta, len(columns)) }
		errs, err := u.fit.Top.RowErrors(ctx, v)
		if err != nil {
			return nil, err
		}
		lo, _ := p.Range.Lower()
		hi, _ := p.Range.Upper()
		for i, c := range columns {
			if p.NoErrors {
				errs[i] = u.repeated(math.NaN())
			}
			all = append(all, &uncertain{c.Name, c.Numbers, errs[i], p.Inverse, u.repeated(lo), u.repeated(hi)})
		}
		if p.Loose && (lo != 0 || hi != 1) {
			if err := all[len(all)-1].narrow(u.fit.Top.FarPoints(), v.Func); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func numbersOf(columns []model.Column) (numbers [][]float64) {
	for _, c := range columns {
		numbers = append(numbers, c.Numbers)
	}
	return numbers
}

// at returns so many columns of a prediction at other parameters. They are NaN if those describe no distribution.
func (u *uncertainty) at(ctx context.Context, p bind.Prediction, theta []float64, count int) ([][]float64, error) {
	var columns []model.Column
	applied, err := u.fit.Reapply(u.applied, u.data, theta)
	if err == nil {
		columns, err = p.Columns(ctx, applied)
	}
	if _, panicked := errors.AsType[*model.PanicError](err); err != nil && !panicked {
		return slices.Repeat([][]float64{u.repeated(math.NaN())}, count), ctx.Err()
	}
	return numbersOf(columns), err
}

// narrow finds the ranges that a formula's form does not show, such as that of a difference of two
// cumulative probabilities. A row that keeps its sign at far points, or stays from 0 to 1, has that range.
func (c *uncertain) narrow(far [][]float64, at func(theta []float64) ([][]float64, error)) error {
	const rounding = 1e-12
	least, greatest := slices.Clone(c.values), slices.Clone(c.values)
	for _, theta := range far {
		there, err := at(theta)
		if err != nil {
			return err
		}
		for row, x := range there[0] {
			if !math.IsNaN(x) {
				least[row], greatest[row] = min(least[row], x), max(greatest[row], x)
			}
		}
	}
	for row, x := range c.values {
		slack := rounding * min(1, greatest[row]-least[row])
		switch {
		case least[row] == greatest[row]:
		case x > 0 && least[row] >= -slack:
			c.lowest[row] = max(c.lowest[row], 0)
			if greatest[row] <= 1+slack {
				c.highest[row] = min(c.highest[row], 1)
			}
		case x < 0 && greatest[row] <= slack:
			c.highest[row] = min(c.highest[row], 0)
		}
	}
	return nil
}

// scale returns the range whose free coordinate has no ends, or the real line if one of some values is not inside it.
func (c *uncertain) scale(row int, values ...float64) constraint.Domain {
	d := constraint.Open(c.lowest[row], c.highest[row])
	if slices.ContainsFunc(values, func(x float64) bool { return !d.Contains(x) }) {
		return constraint.Real
	}
	return d
}

// band returns a row's standard error and the ends of its Wald interval, all on the value's own scale.
func (c *uncertain) band(row int, critical float64) (se, lower, upper float64) {
	x, se := c.values[row], c.errs[row]
	if math.IsNaN(x) || math.IsNaN(se) || math.IsInf(x, 0) && c.inverse == nil {
		return math.NaN(), math.NaN(), math.NaN()
	}
	lower, upper = x, x
	if se > 0 {
		scale := c.scale(row, x)
		lower = min(x, max(infer.Shift(scale, x, -critical*se), c.lowest[row]))
		upper = max(x, min(infer.Shift(scale, x, critical*se), c.highest[row]))
	}
	if c.inverse == nil {
		return se, lower, upper
	}
	const step = 1e-5 // links bend over about 1
	lower, upper = c.inverse(lower), c.inverse(upper)
	return se * math.Abs(c.inverse(x+step)-c.inverse(x-step)) / (2 * step), min(lower, upper), max(lower, upper)
}

// withBands puts a standard error and the ends of a band after each of the columns that a prediction gives.
func (u *uncertainty) withBands(ctx context.Context, columns []model.Column, predictions []bind.Prediction) ([]model.Column, error) {
	measured, err := u.measure(ctx, predictions...)
	if err != nil {
		return nil, err
	}
	suffixes := []string{"_se", "_lower", "_upper"}
	var bands, all []model.Column
	for _, c := range measured {
		parts := [3][]float64{u.repeated(0), u.repeated(0), u.repeated(0)}
		for row := range c.values {
			parts[0][row], parts[1][row], parts[2][row] = c.band(row, u.critical[row])
		}
		for i, suffix := range suffixes {
			bands = mergeColumn(bands, model.Numbers(c.name+suffix, parts[i]))
		}
	}
	for _, c := range columns {
		all = append(all, c)
		for _, suffix := range suffixes {
			if i := slices.IndexFunc(bands, func(band model.Column) bool { return band.Name == c.Name+suffix }); i >= 0 {
				all, bands = append(all, bands[i]), slices.Delete(bands, i, i+1)
			}
		}
	}
	return all, nil
}
