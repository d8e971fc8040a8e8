package bind

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A Spec is a model as it was stated, in text or in Go.
type Spec struct {
	Statements []*syntax.Statement
	// Text is what they were parsed from, if anything. Aliases is as in [Saved].
	Text    string
	Aliases map[string]string

	// Laplace asks for that approximation to any integral over random effects.
	Laplace bool

	// Functions has the Go function of each FunctionStatement, in order.
	Functions []*Function
	// Direct, if set, is the one of them that is the whole log-density of a row. A fit
	// calls it with no graph between, which is quicker, and lets it have a score.
	Direct *Function
	// Externals has, by name, the Go functions of numbers that the text may call.
	Externals map[string]*external
	// Penalty, Once and Reports are Go functions of all the parameters.
	Penalty, Once func(theta []float64) float64
	Reports       []Report
}

// source returns the model as text, or "" if it has Go functions.
func (s *Spec) source() (text string, aliases map[string]string) {
	switch {
	case len(s.Externals) > 0:
		return "", nil
	case s.Text != "":
		return s.Text, maps.Clone(s.Aliases)
	case s.Penalty != nil || s.Once != nil || len(s.Reports) > 0:
		return "", nil
	}
	return syntax.Print(s.Statements)
}

// A Formula is a compiled [Spec].
type Formula struct {
	text  string
	stage stage
}

// A stage is how far a model has been compiled: a *program, or a *draft of one.
type stage interface {
	stated() *Spec
	uses() []frame.Use
	tiesRows() bool
	// join returns the program for the data's levels, and the rows that it reads.
	join(data *frame.Data) (*program, *frame.Rows, error)
	// withCoding returns the program for the levels of an earlier fit.
	withCoding(c frame.Coding) (*program, error)
}

// Parse compiles the text of a model. Aliases is as in [Saved].
func Parse(text string, aliases map[string]string, functions ...External) (_ *Formula, err error) {
	externals, err := newExternals(functions)
	if err != nil {
		return nil, err
	}
	defer syntax.Catch(&err)
	text = strings.TrimPrefix(text, "\ufeff")
	return Compile(&Spec{Statements: syntax.Parse(text), Text: text, Aliases: aliases, Externals: externals})
}

// Compile builds a model as far as it can without data.
func Compile(spec *Spec) (*Formula, error) {
	b, err := build(spec, nil, true)
	switch {
	case err != nil:
		return nil, err
	case b.needsLevels:
		return &Formula{spec.Text, &draft{inputs: b.inputs, spec: spec, programs: map[string]func() (*program, error){}}}, nil
	}
	return &Formula{spec.Text, b.program}, nil
}

// ofFamilies holds the formula of each family that has been asked for.
var ofFamilies sync.Map

// OfFamily returns the model that the column x follows a family.
func OfFamily(f *family.Family) (_ *Formula, err error) {
	defer syntax.Catch(&err)
	if known, ok := ofFamilies.Load(f); ok {
		return known.(*Formula), nil
	}
	params, call := f.Lower("", nil)
	line := &syntax.Statement{Kind: syntax.DistributionStatement, Names: []*syntax.Node{syntax.Column("x")}, Value: call}
	compiled, err := Compile(&Spec{Statements: append(params, line)})
	if err == nil {
		ofFamilies.Store(f, compiled)
	}
	return compiled, err
}

// String returns the text that the formula was parsed from, if any.
func (f *Formula) String() string { return f.text }

// Uses implements [Model].
func (f *Formula) Uses() []frame.Use { return f.stage.uses() }

// Bind implements [Model].
func (f *Formula) Bind(data *frame.Data) (*Bound, error) { return f.bind(data, false) }

func (f *Formula) bind(data *frame.Data, opaque bool) (*Bound, error) {
	if coding, saved := frame.SavedLevels(data); saved {
		prog, err := f.stage.withCoding(coding)
		if err != nil {
			return nil, err
		}
		return prog.newBound(prog.callsGo)
	}
	prog, rows, err := f.stage.join(data)
	if err != nil {
		return nil, err
	}
	b, err := prog.bindRows(rows, opaque || prog.callsGo)
	if err != nil {
		return nil, err
	}
	if direct := prog.spec.Direct; direct != nil && len(rows.Columns) == len(direct.Columns) {
		b.terms.Rows = direct
	}
	b.OpenEnded = prog.countOpenEnded(rows)
	return b, nil
}

// WithLaplace returns the same model, with its random effects integrated by Laplace's approximation.
func (f *Formula) WithLaplace() (*Formula, error) {
	spec := *f.stage.stated()
	spec.Laplace = true
	return Compile(&spec)
}

// Opaque returns the same model as Go functions with no derivatives.
func (f *Formula) Opaque() Model { return opaque{f} }

type opaque struct{ formula *Formula }

func (o opaque) Uses() []frame.Use                     { return o.formula.Uses() }
func (o opaque) Bind(data *frame.Data) (*Bound, error) { return o.formula.bind(data, true) }

// WithCoding returns the model with the levels of an earlier fit.
func (f *Formula) WithCoding(c frame.Coding) (*Formula, error) {
	prog, err := f.stage.withCoding(c)
	if err != nil {
		return nil, err
	}
	return &Formula{f.text, prog}, nil
}

// Apply joins the model at theta to new rows.
func (f *Formula) Apply(data *frame.Data, theta []float64) (*Applied, error) {
	prog, ok := f.stage.(*program)
	if !ok {
		return nil, errors.New("the model needs the levels of its fit; see Formula.WithCoding")
	}
	return prog.apply(data, theta, nil)
}

// A draft is a model whose parameters or comparisons await the data's levels. It
// knows what it reads, and keeps a program for each coding that it has met.
type draft struct {
	inputs
	spec *Spec

	mu       sync.Mutex
	programs map[string]func() (*program, error)
}

// maxPrograms bounds the memory of a draft that meets ever new levels.
const maxPrograms = 64

func (d *draft) stated() *Spec { return d.spec }

func (d *draft) uses() []frame.Use {
	return d.withDesignUses(d.withNeeds(d.rowUses(d.kindByUsage), d))
}

func (d *draft) join(data *frame.Data) (*program, *frame.Rows, error) {
	coding, err := d.codingOf(data)
	if err != nil {
		return nil, nil, err
	}
	prog, err := d.program(coding)
	if err != nil {
		return nil, nil, err
	}
	rows, err := prog.rows(data)
	if err != nil {
		return nil, nil, err
	}
	if len(coding) == 0 || rows.Skipped == 0 {
		if read, fewer := prog.readLevels(rows); fewer {
			if prog, err = d.program(read); err != nil {
				return nil, nil, err
			}
			if rows, err = prog.rows(data); err != nil {
				return nil, nil, err
			}
		}
		if err := frame.CheckLevels(rows, prog.factors()); err != nil {
			return nil, nil, err
		}
		if prog, err = d.withCells(prog, rows); err != nil {
			return nil, nil, err
		}
		prog, err = d.withKnots(prog, rows)
		return prog, rows, err
	}
	// A level that only rows of weight 0 have would be a parameter with no data.
	prog, kept, err := d.join(frame.Remaining(rows))
	if err == nil {
		kept.Skipped = rows.Skipped
	}
	return prog, kept, err
}

func (d *draft) program(c frame.Coding) (*program, error) {
	var key []byte
	for _, f := range c {
		key = fmt.Appendf(key, "%q%t%t%q%q%v%v", f.Column, f.Numeric, f.Open, f.Levels, f.Written, f.Knots, f.Cells)
	}
	d.mu.Lock()
	get := d.programs[string(key)]
	if get == nil {
		if len(d.programs) == maxPrograms {
			clear(d.programs)
		}
		get = sync.OnceValues(func() (*program, error) {
			b, err := build(d.spec, frame.CloneCoding(c), false)
			if err != nil {
				return nil, err
			}
			b.draft = d
			return b.program, nil
		})
		d.programs[string(key)] = get
	}
	d.mu.Unlock()
	return get()
}

func (d *draft) withCoding(c frame.Coding) (*program, error) {
	for i := range c {
		if err := frame.CheckFactor(&c[i]); err != nil {
			return nil, err
		}
	}
	prog, err := d.program(c)
	if err != nil {
		return nil, err
	}
	for i, name := range prog.columns {
		if prog.coded[i] && prog.factorAt(i) == nil {
			return nil, fmt.Errorf("the levels of %s are missing", syntax.Spell(name))
		}
	}
	for _, c := range prog.crossings {
		if c.cells == nil {
			return nil, fmt.Errorf("the cells of %s are missing", c.name)
		}
	}
	return prog, prog.checkKnots()
}
