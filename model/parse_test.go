package model_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
)

func mustParse(t *testing.T, source string) *model.Formula {
	t.Helper()
	f, err := model.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustBindFormula(t *testing.T, m model.Model, columns ...model.Column) *model.Bound {
	t.Helper()
	b, err := m.Bind(model.Table(columns...))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestParseExpressions(t *testing.T) {
	for source, want := range map[string]float64{ // at a = 2 and x = 3
		"-a^2":                             -4,
		"a^-2":                             0.25,
		"a**x**2":                          512,
		"a^-1*x":                           1.5,
		"12/a/x - 1 - 1":                   0,
		"1 + a*x < 8":                      1,
		"a > x or a == 2 and x >= 3":       1,
		"(a != 2 or 0) + 2*(a and -x)":     2,
		"max(a, x, 7) + min(a, -x, +1)":    4,
		"if(a - 2, log(-1), .5e1 + 1.)":    6,
		"(a + # goes on\r\n x)\r\n":        5,
		"cos(pi) + (x < inf) + xlogy(0,0)": 0,
		"`x`*a":                            6,
	} {
		b := mustBindFormula(t, mustParse(t, "\ufeffparam a\nloglik = "+source).Opaque(), model.Numbers("x", []float64{3}))
		if got := bind.TermsOf(b).Rows.(*bind.Function).LogProb([]float64{2})([]float64{3}); got != want {
			t.Errorf("%s is %v, want %v", source, got, want)
		}
	}
}

func TestParseReservesNoWord(t *testing.T) {
	f := mustParse(t, `
		param start, σ.2 start 1
		weight = param + and
		exp = exp(weight)
		x = log(x)
		loglik = exp*start*σ.2 + x + `+"`Wait time (s)` + `pi`"+`
		weight by report`)
	var got []string
	for _, use := range f.Uses() {
		got = append(got, use.Name)
	}
	if want := []string{"param", "and", "x", "Wait time (s)", "pi", "report"}; !reflect.DeepEqual(got, want) {
		t.Errorf("the columns are %q, want %q", got, want)
	}
}

func TestParseDeclarations(t *testing.T) {
	f := mustParse(t, `
		param a, b > 0 start 2.5
		param c in [0, 2*pi)
		param d <= -1
		param e >= 1 < 2
		loglik = a + b + c + d + e
		constraint a*b   >= (c + # why not
			1)
		constraint d == -2
		weight by 2*n`)
	for _, m := range []model.Model{f, f.Opaque()} {
		b := mustBindFormula(t, m, model.Numbers("n", []float64{1, 0, 2.5}))
		domains := []constraint.Domain{
			constraint.Positive, constraint.Positive, constraint.Interval(0, 2*math.Pi, true, false),
			constraint.AtMost(-1), constraint.Interval(1, 2, true, false),
		}
		if !reflect.DeepEqual(b.Space.Domains, domains) || b.Start[1] != 2.5 || !math.IsNaN(b.Start[2]) {
			t.Errorf("the domains are %v and the starts %v", b.Space.Domains, b.Start)
		}
		if !reflect.DeepEqual(b.Rows.Weights, []float64{2, 5}) {
			t.Errorf("the weights are %v", b.Rows.Weights)
		}
		c, theta := b.Space.Constraints[0], []float64{2, 3, 1, -1, 1}
		if c.Name != "a*b >= (c + 1)" || c.Equality || c.Func(theta) != -4 || !b.Space.Constraints[1].Equality {
			t.Errorf("the constraint is %+v, with the value %v", c, c.Func(theta))
		}
		if m != f {
			if c.Grad != nil {
				t.Error("an opaque constraint has a gradient")
			}
			continue
		}
		grad := []float64{9, 9, 9, 9, 9}
		if c.Grad(grad, theta); !reflect.DeepEqual(grad, []float64{-3, -2, 1, 0, 0}) {
			t.Errorf("the constraint's gradient is %v", grad)
		}
	}
}

func TestParseErrors(t *testing.T) {
	// @ marks where the caret belongs.
	const head, whole = "param mu\n", "param mu\nloglik = -(x - mu)^2\n"
	for source, want := range map[string]string{
		"@":                                                      `no line "loglik = …"`,
		"@loglik = x":                                            "no parameters",
		head + "@logLik = mu":                                    "did you mean loglik?",
		"@parm mu":                                               "did you mean param?",
		head + "loglik = @lgama(mu)":                             "did you mean lgamma?",
		head + "loglik = @log(mu, 2)":                            "log takes 1 argument, not 2",
		head + "loglik = @max(mu)":                               "2 or more arguments",
		head + "loglik = @mu(x)":                                 "multiply with *",
		head + "loglik = 2@mu":                                   "multiply with *",
		head + "loglik = σ @mu":                                  "want an operator",
		head + "loglik = mu +@\n x":                              "ends too soon",
		head + "loglik = mu\n @+ x":                              "in brackets",
		head + "loglik = log@(mu":                                "never closed",
		head + "loglik = mu@)":                                   "closes no bracket",
		head + "loglik = (mu@]":                                  "want an operator or )",
		head + "loglik = if(x @= 1, mu, 0)":                      "written ==",
		head + "loglik = 0 < x @< mu":                            "do not chain",
		head + "loglik = x @& mu":                                `write "and"`,
		head + "loglik = x @− mu":                                "'−' has no meaning",
		head + "loglik = @`x":                                    "not closed",
		head + "loglik = @1e999":                                 "too large",
		head + "@mu = 1":                                         "already declared on line 1",
		head + "loglik = @z\nz = mu":                             "z is used before it is defined on line 3",
		head + "scale = mu\nloglik = @scael":                     "did you mean scale?",
		"loglik = @mu\nparam mu":                                 "before its declaration on line 2",
		"param p in (0, 1) start @1":                             "outside (0, 1)",
		"param p @in [1, 0]":                                     "no value lies in",
		"param p > 0 @> 1":                                       "two lower bounds",
		"param p > @x":                                           "want a constant",
		"param p @= 1":                                           `write "start"`,
		"param a > 0@, b":                                        "a line of its own",
		whole + "@z = 1":                                         "nothing uses z",
		whole + "@weight = count":                                `"weight by`,
		whole + "weight by @mu*x":                                "cannot depend on a parameter",
		whole + "weight by a\n@weight by b":                      "already given on line 3",
		whole + "constraint mu @< 1":                             "==, <= or >=",
		whole + "constraint @mux == 1":                           "did you mean mu?",
		whole + "constraint @mu == x":                            "uses a column",
		whole + "constraint @1 == 1":                             "no parameter",
		whole + "penalize by mu*@z":                              "on parameters alone",
		whole + "penalize by @2":                                 "no parameter",
		whole + "cluster by @mu":                                 "cannot depend on a parameter",
		whole + "cluster by g\n@cluster by h":                    "already given on line 3",
		whole + "weight by w\n@sampling weight by s":             "both frequency and sampling",
		whole + "report @mu = 2*mu":                              "is a parameter",
		whole + "report a = mu\nreport @a = -mu":                 "already reported on line 3",
		whole + "report a = mu\nreport b = @a":                   "is a report",
		whole + "report a = @2":                                  "no parameter",
		whole + "report a = @mu*x":                               "needs a value for x",
		whole + "report a = mu at @z = 1":                        "no column z",
		whole + "report a = mu at @mu = 1":                       "at sets columns",
		whole + "report a = mu*x at x = 1, @x = 2":               "twice",
		whole + "report a = mu*x at x = @mu":                     "want a number",
		whole + "report a = @cdf(1)":                             "needs a distribution",
		whole + "report a = @quantil(1)":                         "did you mean quantile?",
		whole + "a = @cdf(1)":                                    "only in a report",
		head + "y ~ normal(mu, 1)\nreport a = @quantile(95)":     "between 0 and 1",
		head + "y ~ normal(mu*z, 1)\nreport a = @cdf(0)":         "needs a value for z",
		head + "y ~ poisson(exp(mu))\nreport a = @quantile(0.5)": "moves in steps",
		head + "y ~ normal(mu, 1)\nz ~ normal(mu, 1)\nreport a = @cdf(0)":                                            "2 lines with ~",
		head + "between(a, b) ~ mixture(w, @f(m) truncated (0, 9), 1, density(u in [0, inf), u)) truncated (0, inf)": "no distribution f",
		head + "y ~ normal(mu, 1) censored @if x":                                                                    `"left" or "right"`,
	} {
		before, after, _ := strings.Cut(source, "@")
		lines := strings.Split(before, "\n")
		line, column := len(lines), len([]rune(lines[len(lines)-1]))+1
		_, err := model.Parse(before + after)
		fault, ok := errors.AsType[*model.FormulaError](err)
		if !ok || fault.Line != line || fault.Column != column || !strings.Contains(fault.Message, want) {
			t.Errorf("%q: got %v\nwant %q at line %d, column %d", source, err, want, line, column)
		}
	}
}

func TestFormulaNamesAMissingColumn(t *testing.T) {
	f := mustParse(t, "param mu\nloglik = -(wating - mu)^2")
	const want = `line 2, column 12: wating is not declared in the model, and is not a column of the data; did you mean waiting?
    loglik = -(wating - mu)^2
               ^`
	for _, m := range []model.Model{f, f.Opaque()} {
		if _, err := m.Bind(model.Table(model.Numbers("waiting", []float64{1}))); err == nil || err.Error() != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	const head = "param a\nloglik = "
	for want, source := range map[string]string{
		"bytes":      strings.Repeat("# padding\n", 200_000),
		"nested":     head + strings.Repeat("(", 1e5) + "a" + strings.Repeat(")", 1e5),
		"200 deep":   head + strings.Repeat("-a^", 1e5) + "a",
		"operations": head + strings.Repeat("a+", 60_000) + "a",
	} {
		if _, err := model.Parse(source); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("got %.500v, want a short error with %q", err, want)
		}
	}
}

func TestParseSurvivesTypos(t *testing.T) {
	const source = "param a, b in (0, 1] start 0.5\nz = if(`x` > 1e-3, a^-b, \"é\")\nconstraint a <= b\nloglik = z\nx ~ f(u in [0, 1), m[1])"
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := []byte(source[:rng.IntN(len(source))+1])
		for range 2 {
			text[rng.IntN(len(text))] = source[rng.IntN(len(source))]
		}
		if f, err := model.Parse(string(text)); (f == nil) == (err == nil) || err != nil && !strings.HasSuffix(err.Error(), "^") {
			t.Fatalf("%q gave %v and %v", text, f, err)
		}
	}
}
