package bind

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/special"
)

// Distribution is documented in package model.
type Distribution struct {
	// Src is the source of Rand, or nil for the global one.
	Src rand.Source

	outcome *Outcome
	lock    sync.Locker
	theta   []float64
	// row holds the model's columns, then the two arguments of the programs.
	row []float64
	// moves counts the changes of row.
	moves int
	top   *instance
	// conditional says that it takes only rows that are filled at theta.
	conditional bool
}

// The functions of a law that a distribution runs.
const (
	densityProgram = iota
	cdfProgram
	survivalProgram
	quantileProgram
	inverseProgram // of a transform, and whether that reaches the value
	argsProgram    // the law's args
	rangeProgram   // low, high, then each requirement's truth and value
	programCount
)

// The programs of a law are compiled when they are first needed.
type programs struct {
	once       sync.Once
	covariates []int
	scalars    [programCount]func() *expr.Scalar
	// quantiles is the quantile program for whole columns.
	quantiles func() *expr.Total
}

func (prog *program) programsOf(l *law) *programs {
	b, p := prog.builder, &l.programs
	p.once.Do(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		p.covariates = b.covariates(l)
		for i := range p.scalars {
			p.scalars[i] = sync.OnceValue(func() *expr.Scalar {
				b.mu.Lock()
				defer b.mu.Unlock()
				return expr.NewScalar(b.g, b.size, b.outputs(l, i)...)
			})
		}
		p.quantiles = sync.OnceValue(func() *expr.Total {
			b.mu.Lock()
			defer b.mu.Unlock()
			return expr.NewTotal(b.g, b.size, expr.Term{Where: b.g.Const(1), Value: b.outputs(l, quantileProgram)[0]})
		})
	})
	return p
}

func (b *builder) outputs(l *law, program int) []expr.Expr {
	b.precise = true
	defer func() { b.precise = false }()
	x, y := b.g.Column(len(b.columns)), b.g.Column(len(b.columns)+1)
	switch program {
	case densityProgram:
		return []expr.Expr{b.logProbAnywhere(l, x)}
	case cdfProgram:
		return []expr.Expr{b.logMass(l, b.minusInf(), x, false)}
	case survivalProgram:
		return []expr.Expr{b.logMass(l, x, b.plusInf(), false)}
	case quantileProgram:
		return []expr.Expr{l.quantile(x, y)}
	case inverseProgram:
		return []expr.Expr{l.transform.inverse(x), l.transform.reaches(x)}
	case argsProgram:
		return l.args
	}
	outputs := []expr.Expr{l.low, l.high}
	for _, n := range l.requirements {
		outputs = append(outputs, n.holds, n.value)
	}
	return outputs
}

// An instance runs the programs of the distribution's law, or of a part of it.
type instance struct {
	d      *Distribution
	law    *law
	frames [programCount]*expr.Frame
	parts  []*instance // those of the law
	// effects, if set, makes it the mean over random effects of its one part, which has the same law.
	effects *averager
	// args are the law's, as they were after loadedAt moves.
	args     []float64
	loadedAt int
	// draws are those of guess, as they were after guessedAt moves.
	draws     []float64
	guessedAt int
	// standard serves a law whose rows differ only in location and scale, once a quantile is asked for.
	standard *standardQuantiles
}

// checkPoint returns an error unless theta has a value in each parameter's domain.
func checkPoint(names []string, space *constraint.Space, theta []float64) error {
	if len(theta) != len(names) {
		return fmt.Errorf("there are %d parameter values, want %d", len(theta), len(names))
	}
	for i, d := range space.Domains {
		if !d.Contains(theta[i]) {
			return fmt.Errorf("%s is %v, which is outside %v", names[i], theta[i], d)
		}
	}
	return nil
}

func (o *Outcome) newDistribution(theta []float64) (*Distribution, error) {
	prog, l := o.program, o.program.marginal(o.line)
	d, err := o.distributionOf(l, theta)
	if err == nil && !o.effectsHeld && slices.ContainsFunc(prog.programsOf(l).covariates, prog.isEffect) {
		d.top = &instance{d: d, law: l, parts: []*instance{d.top}, effects: prog.newAverager(o.given, d.theta, d.row)}
	}
	return d, err
}

func (o *Outcome) distributionOf(l *law, theta []float64) (*Distribution, error) {
	if err := checkPoint(o.names, o.space, theta); err != nil {
		return nil, err
	}
	d := &Distribution{outcome: o, lock: o.program.turns, theta: slices.Clone(theta), conditional: Conditional(o)}
	if len(o.program.turns) == 0 {
		d.lock = new(sync.Mutex)
	}
	d.row, d.top = make([]float64, len(o.program.builder.columns)+2), d.instance(l)
	return d, nil
}

func (d *Distribution) instance(l *law) *instance {
	n := &instance{d: d, law: l}
	for _, c := range l.parts() {
		n.parts = append(n.parts, d.instance(c))
	}
	return n
}

// MoveTo makes d the distribution of another row, and keeps the work that
// depends on the parameters alone.
func (d *Distribution) MoveTo(rows *frame.Rows, row int) error {
	if d.conditional && !frame.FilledAt(rows, d.theta) {
		return fmt.Errorf("the distribution of %s depends on other rows; take the rows from RowsAt, with the same parameters", d.outcome.Name())
	}
	d.lock.Lock()
	frame.Load(rows, d.row[:len(d.row)-2], row)
	d.moves++
	d.lock.Unlock()
	if err := d.check(); err != nil {
		return fmt.Errorf("%s: %w", rows.Where(row), err)
	}
	return nil
}

// moveToRow is MoveTo for the values of a row's columns.
func (d *Distribution) moveToRow(row []float64) error {
	d.lock.Lock()
	copy(d.row, row)
	d.moves++
	d.lock.Unlock()
	return d.check()
}

// check returns an error if the arguments describe no distribution.
func (d *Distribution) check() error {
	if len(d.top.law.requirements) == 0 {
		return nil
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	f := d.top.run(rangeProgram, 0, 0)
	for i, n := range d.top.law.requirements {
		// Values of random effects that describe no distribution have no probability.
		if f.Output(2+2*i) == 0 && (d.top.effects == nil || !d.outcome.program.readsEffects(n.holds)) {
			return fmt.Errorf("%s is %v, want %s", n.what, f.Output(3+2*i), n.want)
		}
	}
	return nil
}

// Discrete reports whether the values are whole numbers.
func (d *Distribution) Discrete() bool { return d.top.law.discrete }

// LogProb returns the log of the density at x, or of the probability of a count.
func (d *Distribution) LogProb(x float64) float64 {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.top.value(densityProgram, x)
}

// Prob returns the density at x, or the probability of a count.
func (d *Distribution) Prob(x float64) float64 { return math.Exp(d.LogProb(x)) }

// LogCDF returns the log of the probability of a value at or below x.
func (d *Distribution) LogCDF(x float64) float64 { return d.logTail(x, cdfProgram, survivalProgram) }

// LogSurvival returns the log of the probability of a value above x.
func (d *Distribution) LogSurvival(x float64) float64 {
	return d.logTail(x, survivalProgram, cdfProgram)
}

// logTail takes a probability near 1 from the other tail, which has all its digits.
func (d *Distribution) logTail(x float64, own, other int) float64 {
	d.lock.Lock()
	defer d.lock.Unlock()
	near := -0.01
	if d.Discrete() {
		near = -math.Ln2 // where quantile changes tails, so that it meets each step exactly
	}
	if l := d.top.value(own, x); !(l > near) {
		return l
	}
	return special.Log1mExp(d.top.value(other, x))
}

// CDF returns the probability of a value at or below x.
func (d *Distribution) CDF(x float64) float64 { return math.Exp(d.LogCDF(x)) }

// Survival returns the probability of a value above x.
func (d *Distribution) Survival(x float64) float64 { return math.Exp(d.LogSurvival(x)) }

// Quantile returns the least x at which CDF reaches p.
func (d *Distribution) Quantile(p float64) float64 {
	if d.Discrete() && 0.5 < p && p < 1 {
		p = math.Nextafter(p, 0) // a step's height may have been rounded up to p
	}
	return d.quantile(math.Log(p), math.Log1p(-p))
}

// InverseSurvival returns Quantile(1 - p), with all its digits for a small p.
func (d *Distribution) InverseSurvival(p float64) float64 {
	if 0.5 < p && p <= 1 && d.Discrete() {
		return d.Quantile(max(0, 1-math.Nextafter(p, 1)))
	}
	return d.quantile(math.Log1p(-p), math.Log(p))
}

func (d *Distribution) quantile(lp, lq float64) float64 {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.top.quantile(lp, lq)
}

// Rand returns a random value.
func (d *Distribution) Rand() float64 {
	return d.draw(rand.New(cmp.Or[rand.Source](d.Src, globalSource{})))
}

func (d *Distribution) draw(rng *rand.Rand) float64 {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.top.draw(rng)
}

type globalSource struct{}

func (globalSource) Uint64() uint64 { return rand.Uint64() }
