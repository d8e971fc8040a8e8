package mle_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

// loomsWithout returns the breaks of yarn, but for some cells such as "AM".
func loomsWithout(cells ...string) *model.Data {
	lines := orPanic(csv.NewReader(bytes.NewReader(orPanic(os.ReadFile("docs/data/looms.csv")))).ReadAll())
	breaks, wool, tension, place := model.Column{Name: "breaks"}, model.Column{Name: "wool"}, model.Column{Name: "tension"}, model.Column{Name: "place"}
	for i, line := range lines[1:] {
		cell := func(c model.Column) string { return line[slices.Index(lines[0], c.Name)] }
		if !slices.Contains(cells, cell(wool)+cell(tension)) {
			breaks.Numbers, place.Numbers = append(breaks.Numbers, orPanic(strconv.ParseFloat(cell(breaks), 64))), append(place.Numbers, float64(i%9))
			wool.Text, tension.Text = append(wool.Text, cell(wool)), append(tension.Text, cell(tension))
		}
	}
	return model.Table(breaks, wool, tension, place)
}

func loomsModel(terms string) string {
	return "mean = exp(linear(b, " + terms + "))\nbreaks ~ poisson(mean)\n"
}

// The coefficients are those of R's glm, which gives NA for the ones that are missing here.
func TestLinearMatchesR(t *testing.T) {
	for _, c := range []struct {
		terms, without, names string
		want                  []float64
	}{
		{`wool, factor(tension, "L"), wool*tension`, "", "intercept wool=B tension=H tension=M wool=B*tension=H wool=B*tension=M",
			[]float64{3.7967368, -0.4566272, -0.5957987, -0.6186830, 0.1883632, 0.6381768}},
		{`0, tension, wool`, "", "tension=H tension=L tension=M wool=B",
			[]float64{3.1734746, 3.6919631, 3.3706427, -0.2059884}},
		{`wool, tension, wool*tension`, "AM", "intercept wool=B tension=L tension=M wool=B*tension=L",
			[]float64{3.2009381, -0.2682640, 0.5957987, 0.4269293, -0.1883632}},
		{`wool, wool*tension`, "BL", "intercept wool=B wool=A*tension=L wool=A*tension=M wool=B*tension=M",
			[]float64{3.2009381, -0.2682640, 0.5957987, -0.0228843, 0.4269293}},
		{`tension, place, tension*place`, "", "intercept tension=L tension=M place tension=L*place tension=M*place",
			[]float64{3.1184721, 0.1885028, 0.0045372, -0.0107709, 0.0787538, 0.0471524}},
		{`wool*place`, "", "intercept wool=A*place wool=B*place",
			[]float64{3.1837451, 0.0564835, 0.0156572}},
	} {
		fit := fitSource(t, loomsModel(c.terms), loomsWithout(c.without), nil)
		if got := strings.NewReplacer("b[", "", "]", "").Replace(strings.Join(fit.Names, " ")); got != c.names {
			t.Fatalf("%s has %s, want %s", c.terms, got, c.names)
		}
		for i, want := range c.want {
			wantClose(t, c.terms+": "+fit.Names[i], fit.Estimates[i], want, 2e-6)
		}
	}
}

func TestSavedInteractionPredictsItsCellsAndNoOthers(t *testing.T) {
	source := loomsModel(`wool, factor(tension, "M"), wool*tension`) + `report bl = mean at wool = "B", tension = "L"`
	fit := fitSource(t, source, loomsWithout("AM"), nil)
	wantClose(t, "a report of a cell's mean", fit.Reports[0].Estimate, 254.0/9, 1e-5)
	loaded := orPanic(mle.Load(bytes.NewReader(orPanic(json.Marshal(fit))), nil))
	rows := func(tension string) *model.Data {
		return model.Table(model.Column{Name: "wool", Text: []string{"B", "A"}}, model.Column{Name: "tension", Text: []string{"M", tension}})
	}
	means := orPanic(orPanic(loaded.Predict(t.Context(), rows("L"))).Column("mean")).Numbers
	wantClose(t, "the mean of B and M", means[0], 259.0/9, 1e-5)
	wantClose(t, "the mean of A and L", means[1], 401.0/9, 1e-5)
	if _, err := loaded.Predict(t.Context(), rows("M")); err == nil || !strings.Contains(err.Error(), "no fitted row has wool=A*tension=M") {
		t.Errorf("an empty cell gives the error %v", err)
	}
}

func TestInteractionOfManyCells(t *testing.T) {
	data := sites(1500, 6)
	fit := fitSource(t, "param s > 0\ny ~ normal(linear(b, 0, factor(region)*factor(day)), s)", data, nil)
	region, day, y := orPanic(data.Column("region")).Numbers, orPanic(data.Column("day")).Numbers, orPanic(data.Column("y")).Numbers
	cells := map[[2]float64][]float64{}
	for i := range y {
		cells[[2]float64{region[i], day[i]}] = append(cells[[2]float64{region[i], day[i]}], y[i]-1e6)
	}
	squares := 0.0
	for _, values := range cells {
		for _, a := range values {
			for _, b := range values {
				squares += (a - b) * (a - b) / float64(2*len(values))
			}
		}
	}
	if len(fit.Names) != 1+len(cells) {
		t.Errorf("there are %d parameters for %d cells", len(fit.Names), len(cells))
	}
	wantClose(t, "the spread within cells", fit.Estimates[0], math.Sqrt(squares/float64(len(y))), 1e-6)
}

func TestLinearRefuses(t *testing.T) {
	for source, want := range map[string]string{
		loomsModel(`0`):                                                             "needs a term",
		loomsModel(`wool*wool`):                                                     "the factor wool twice",
		loomsModel(`wool*tension, tension*wool`):                                    "already has the term tension*wool",
		loomsModel(`wool:tension`):                                                  "is written a*b",
		loomsModel(`wool*spline(place, 3)`):                                         "cannot be multiplied",
		loomsModel(`factor(wool, "C")`):                                             `no level "C"`,
		loomsModel(`factor(wool, B)`):                                               "want the reference level",
		loomsModel(`factor(wool, "B")`) + "report r = b[wool=B]":                    "that level is the reference",
		loomsModel(`factor(wool, "A"), factor(wool, "B")*place`):                    "already has the reference level",
		loomsModel(`wool*tension`) + `report r = mean at wool = "A", tension = "M"`: "no fitted row has wool=A*tension=M",
	} {
		m, err := model.Parse(source)
		if err == nil {
			_, err = m.Bind(loomsWithout("AM"))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives the error %v, want %q", source, err, want)
		}
	}
}
