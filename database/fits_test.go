package database_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/database"
	"github.com/mle/mle/model"
)

type reader = func(context.Context, []model.Use) (*model.Data, error)

func TestSumsGiveTheFitOfTheFetchedRows(t *testing.T) {
	const regular = 8 // scans
	onEach(t, func(t *testing.T, s *server) {
		for _, c := range []struct {
			name, source, where string
			settings            mle.Settings
			irregular           bool
		}{
			{name: "gamma", source: "param a, r > 0\nlife ~ gamma(a, r)\nreport mean = a/r"},
			{name: "student", source: "param m\nparam s, df > 0\nheavy ~ student_t(m, s, df)"},
			{name: "censored", source: "param k > 0\nhours ~ weibull(k, exp(linear(b, x, z))) censored right if failed == 0"},
			{name: "normal tail", source: "param s > 0\nhours ~ lognormal(linear(b, x), s) censored right if failed == 0", settings: mle.Settings{Covariance: mle.Sandwich}},
			{name: "open ends", source: "param k > 0\nbetween(low, high) ~ weibull(k, exp(linear(b, x)))"},
			{name: "many levels", source: "claimed ~ bernoulli(normcdf(linear(b, x, factor(store))))"},
			{name: "rare level", source: "param size > 0\nvisits ~ negative_binomial(exp(linear(b, x, region)), size)"},
			{name: "pairs of factors", source: "visits ~ poisson(exp(linear(b, x, factor(store), factor(week), factor(shelf))))"},
			{name: "interaction", source: "visits ~ poisson(exp(linear(b, x, region, factor(weight), region*factor(weight), region*z)))", where: `region != "rare" and (weight < 3 or region != "north")`},
			{name: "offset", source: "param s > 0\nfar_y ~ normal(linear(b, far_x), s)", settings: mle.Settings{Covariance: mle.Sandwich}},
			{name: "offset of a location", source: "param m\nparam s > 0\nfar_y ~ logistic(m, s)"},
			{name: "far row", source: "param s > 0\nspiked ~ normal(linear(b, x), s)"},
			{name: "weights", source: "param k > 0\nlife ~ weibull(k, exp(linear(b, x)))\nweight by weight", where: `region != "north" and z > 0.1`},
			{name: "sampling weights", source: "param k > 0\nlife ~ loglogistic(k, exp(linear(b, x)))\nsampling weight by 1 + z"},
			{name: "clusters", source: "claimed ~ bernoulli(logistic(linear(b, x, factor(weight))))\ncluster by owner"},
			{name: "gev", source: "param m, k\nparam s > 0\nlife ~ gev(m, s, k)"},
			{name: "moving edge", source: "param k\nparam s > 0\nbounded ~ gev(linear(b, x), s, k)", irregular: true},
			{name: "edges", source: "param a, b\nflat ~ uniform(a, b)", irregular: true},
			{name: "mixture", source: "param p in (0, 1)\nparam m1, m2\nparam s1, s2 > 0\nconstraint m1 <= m2\nloglik = log(p*exp(-((mixed - m1)/s1)^2/2)/s1 + (1 - p)*exp(-((mixed - m2)/s2)^2/2)/s2)"},
			{name: "bound", source: "param m >= 1\nparam s > 0\nnormal ~ normal(m, s)"},
			{name: "penalty", source: "param a, b\nnormal ~ normal(a + b*x, 1)\npenalize by 1e4*(b - 1)^2"},
			{name: "known", source: "param a, b\nlife ~ exponential(exp(a + if(known(gappy), b*gappy, 0)))"},
			{name: "ridge", source: "param a, b\nparam s > 0\nnormal ~ normal(a + b, s)"},
			{name: "collinear", source: "claimed ~ bernoulli(logistic(linear(b, x, z, 0.3*x - z/7 + 3)))", irregular: true},
			{name: "separated level", source: "param a, b, c\nclaimed*(region != \"rare\") ~ bernoulli(logistic(a + b*x + c*(region == \"rare\")))", irregular: true},
		} {
			t.Run(c.name, func(t *testing.T) {
				m, o := must(model.Parse(c.source)), database.Options{}
				if c.where != "" {
					o.Where = must(model.ParseCondition(c.where))
				}
				want, err := fit(t, s.open(t, o).Fetch, m, &c.settings)
				if want == nil {
					t.Fatal(err)
				}
				o.MostCells = 1
				source := s.open(t, o)
				got, err := fit(t, source.Read, m, &c.settings)
				if got == nil {
					t.Fatal(err)
				}
				cost := source.Cost()
				if t.Log(cost); cost.Scans > regular && !c.irregular || cost.RowsFetched > rows/2 {
					t.Errorf("it cost %+v", cost)
				}
				wantSame(t, got, want)
			})
		}
	})
}

func TestAGoFunctionFitsTheDistinctRows(t *testing.T) {
	poisson := model.New(func(theta, row []float64) float64 { return row[0]*math.Log(theta[0]) - theta[0] }, model.Param{Name: "mean", Domain: constraint.Positive})
	poisson.Columns = []string{"visits"}
	onEach(t, func(t *testing.T, s *server) {
		source := s.open(t, database.Options{MostCells: 1})
		got := must(fit(t, source.Read, poisson, nil))
		var mean float64
		if err := s.QueryRow("SELECT avg(CAST(visits AS DOUBLE PRECISION)) FROM claims").Scan(&mean); err != nil {
			t.Fatal(err)
		}
		if se := math.Sqrt(mean / rows); math.Abs(got.Estimates[0]-mean) > 1e-4*se || math.Abs(got.StdErrs[0]/se-1) > 1e-3 || got.Rows != rows || got.Weighted {
			t.Errorf("want %v with error %v, got\n%v", mean, se, got)
		}
		if cost := source.Cost(); cost.Scans != 3 {
			t.Errorf("it cost %+v", cost)
		}
	})
}

func TestWhatCannotBeSummedIsFetchedOrRefusedByName(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		for source, reason := range map[string]string{
			"param m\nparam s > 0\nnormal ~ laplace(m, s)":                      "kinks in m",
			"param a, r > 0\nhours ~ gamma(a, r) censored right if failed == 0": "function loggamma",
			"param a, r > 0\nfar_y ~ gamma(a, r)":                               "too strongly correlated",
			"param a\nloglik = -(normal - a*mean(x by owner))^2":                "belong together",
		} {
			m := must(model.Parse(source))
			_, err := fit(t, s.open(t, database.Options{MostCells: 1000}).Read, m, nil)
			if !errors.Is(err, database.ErrTooLarge) || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want %q", source, err, reason)
			}
			odd := database.Options{Query: "SELECT * FROM claims WHERE i > 1"} // so that there is one median
			wantSame(t, must(fit(t, s.open(t, odd).Read, m, nil)), must(fit(t, s.open(t, odd).Fetch, m, nil)))
		}
	})
}

// No sample has the rows beside the boundary, so each scan finds the likelihood still rising.
func TestSeparationEndsInAFetch(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		source := s.open(t, database.Options{})
		_, err := fit(t, source.Read, must(model.Parse("(x > 0) ~ bernoulli(logistic(linear(b, x)))")), nil)
		if cost := source.Cost(); !errors.Is(err, mle.ErrNoMaximum) || cost.Scans > 25 {
			t.Errorf("got %v for %+v", err, cost)
		}
	})
}

func TestASavedFitPredictsOnAGrid(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		m := must(model.Parse("param k > 0\nscale = exp(linear(b, x, z))\nlife ~ weibull(k, scale)"))
		saved := must(json.Marshal(must(fit(t, s.open(t, database.Options{MostCells: 1}).Read, m, nil))))
		loaded := must(mle.Load(bytes.NewReader(saved), nil))
		grid := must(loaded.Grid(mle.Grid{Column: "x"}))
		x, z := must(grid.Column("x")).Numbers, must(grid.Column("z")).Numbers
		scale := must(must(loaded.Predict(t.Context(), grid)).Column("scale")).Numbers
		if x[0] > -0.8 || math.Abs(z[0]-0.5) > 0.11 || math.Abs(scale[0]/math.Exp(x[0]/2)-1) > 0.03 {
			t.Errorf("at x = %v and z = %v the scale is %v", x[0], z[0], scale[0])
		}
	})
}

func TestRankAndCompare(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		settings := &mle.RankSettings{Observed: model.Observed{Value: "life"}, Candidates: []mle.Candidate{{Law: model.Weibull()}, {Law: model.Gamma()}, {Law: model.Beta()}}}
		data := must(s.open(t, database.Options{MostCells: 1}).Read(t.Context(), settings.Uses()))
		got := must(mle.Rank(t.Context(), data, settings))
		want := must(mle.Rank(t.Context(), must(s.open(t, database.Options{}).Fetch(t.Context(), settings.Uses())), settings))
		if len(got.Entries) != 2 || len(got.LeftOut) != 1 || got.N != rows {
			t.Fatal(got)
		}
		for i, e := range want.Entries {
			wantSame(t, got.Entries[i].Fit, e.Fit)
		}
		if _, err := mle.Compare(got.Entries[0].Fit, got.Entries[1].Fit); err != nil {
			t.Error(err)
		}
		other := must(fit(t, s.open(t, database.Options{}).Read, model.Observed{Law: model.Gamma(), Value: "z"}, nil))
		if _, err := mle.Compare(got.Entries[0].Fit, other); err == nil {
			t.Error("fits of different columns were compared")
		}
		if _, err := got.Entries[0].Fit.Predict(t.Context(), data); !errors.Is(err, database.ErrNotFetched) {
			t.Errorf("a prediction for rows that were not fetched gave %v", err)
		}
	})
}
