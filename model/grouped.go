package model

import (
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A Grouped is a model whose rows belong together, in groups or in series. Its Go function
// gets one group or one series at a time, and gives a term of the log-likelihood for each
// row. Unlike a [Sample], it so has a sandwich, a bootstrap of whole groups, and subsamples.
//
// With GroupBy, groups are independent, and it is the sum of a group's terms that counts.
// Otherwise the rows are series, and each term must be the log-density of its row given
// the rows before. A sandwich then takes each row's score as uncorrelated with the others,
// and a search may call the function on only the first part of a series.
//
// Derivatives are taken by differences, and a call in progress cannot be cancelled.
// Otherwise it behaves as a [Func] does, and must not be copied after its first use.
type Grouped struct {
	Params []Param
	// Columns names the columns that Terms gets. Factors and Predictors are as in a [Func]:
	// each predictor adds a column after these.
	Columns, Factors []string
	Predictors       []Predictor

	// GroupBy names columns of numbers or text. Rows that agree in all of them are a group,
	// and need not be adjacent.
	GroupBy []string
	// SeriesBy, in place of GroupBy, parts the rows into series. With neither, they are one series.
	SeriesBy []string
	// OrderBy, if set, names a column of numbers or dates that orders the rows of each
	// group or series. Otherwise they keep the data's order.
	OrderBy string

	// Weight and SamplingWeight multiply a row's term. A frequency stands for copies of the row
	// within its group, so rows that are in order can have none. A function that needs the
	// weights names them in Columns too. A Cluster must hold whole groups.
	Weight, SamplingWeight, Cluster string

	// Constraints, Penalty, PenaltyGrad, Measured, Once, OnceGrad and Reports are as in a [Func].
	Constraints []constraint.Constraint
	Penalty     func(theta []float64) float64
	PenaltyGrad func(dst, theta []float64)
	Measured    []string
	Once        func(theta []float64) float64
	OnceGrad    func(dst, theta []float64)
	Reports     []Report

	// Terms stores in dst, which arrives zeroed, the term of each row of one group or
	// series. The value of column j on row i is columns[j][i].
	Terms func(dst, theta []float64, columns [][]float64)

	// Concurrent says that the functions may run on several goroutines at once.
	Concurrent bool

	turn bind.Turn
}

// Uses implements [Model].
func (g *Grouped) Uses() []Use { return usesOf(g.compile) }

// Bind implements [Model].
func (g *Grouped) Bind(data *Data) (*Bound, error) { return bindTo(data, g.compile) }

func (g *Grouped) compile() (*Formula, error) {
	return compile(func(t *tree) {
		t.measured = g.Measured
		switch {
		case g.Terms == nil:
			failf("the model has no Terms")
		case len(g.Columns) == 0:
			failf("the function must name its Columns")
		case len(g.GroupBy) > 0 && len(g.SeriesBy) > 0:
			failf("the model has both GroupBy and SeriesBy; OrderBy orders the rows of a group")
		}
		g.lowerOrder(t)
		f := &bind.Function{
			Declarations: bind.Declarations{
				Params: g.Params, Constraints: g.Constraints, Penalty: g.Penalty, PenaltyGrad: g.PenaltyGrad,
				Once: g.Once, OnceGrad: g.OnceGrad,
				Reports: g.Reports, Turns: g.turn.Unless(g.Concurrent),
			},
			Terms: g.Terms, GroupBy: columnNodes(g.GroupBy), Columns: g.Columns, Factors: g.Factors, ResponseAt: -1,
		}
		design := frame.Design{Weight: g.Weight, SamplingWeight: g.SamplingWeight, Cluster: g.Cluster}
		t.add(syntax.ValueStatement, syntax.Name("loglik"), t.function(f.Confined(), g.Predictors, design))
	})
}

// lowerOrder adds the statements "series by" and "order by". A group that is in order is a series too.
func (g *Grouped) lowerOrder(t *tree) {
	series := g.SeriesBy
	if g.OrderBy != "" {
		t.add(syntax.OrderStatement, syntax.Column(g.OrderBy), nil)
		if len(g.GroupBy) > 0 {
			series = g.GroupBy
		}
	}
	if len(series) > 0 {
		t.add(syntax.SeriesStatement, nil, nil).Names = columnNodes(series)
	}
}

func columnNodes(names []string) (nodes []*syntax.Node) {
	for _, name := range names {
		nodes = append(nodes, syntax.Column(name))
	}
	return nodes
}
