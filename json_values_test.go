package mle_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
)

var (
	salaries = []float64{31417, 42953, 47211, 52879, 58337, 61093, 67541, 73919, 88607, 124783}
	earners  = strings.Fields("id01 id02 id03 id04 id05 id06 id07 id08 id09 id10")
)

func reloaded(t *testing.T, fit *mle.Result) (*mle.Result, string) {
	t.Helper()
	saved, err := json.Marshal(fit)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := mle.Load(bytes.NewReader(saved), nil)
	if err != nil {
		t.Fatal(err)
	}
	return loaded, string(saved)
}

// samePredictions compares the log-densities and some quantiles of two fits.
func samePredictions(t *testing.T, a, b *mle.Result, data *model.Data) {
	t.Helper()
	want, errWant := a.Predict(t.Context(), data, 1e-6, 0.5, 0.999)
	got, err := b.Predict(t.Context(), data, 1e-6, 0.5, 0.999)
	if err != nil || errWant != nil {
		t.Fatal(err, errWant)
	}
	for i, c := range want.Columns {
		for row, x := range c.Numbers {
			if y := got.Columns[i].Numbers[row]; !(math.Abs(y-x) <= 1e-8*math.Abs(x)) {
				t.Fatalf("%v: %s of row %d is %v once loaded, want %v", a.Model(), c.Name, row+1, y, x)
			}
		}
	}
}

func TestSavedFitHoldsNoRow(t *testing.T) {
	data := model.Table(model.Numbers("x", salaries), model.Text("who", earners))
	for text, landmarks := range map[string]int{
		"param a, b > 0\nx ~ gamma(a, b)":                                   0,
		"param a, b > 0\nx ~ gamma(a, b) censored right if who == \"id10\"": 0,
		"param s > 0\nx ~ density(u in [0, inf], u*exp(-u/s))":              3,
	} {
		fit, err := fitText(t, text, data)
		if err != nil {
			t.Fatal(err)
		}
		loaded, saved := reloaded(t, fit)
		for i, x := range salaries[:9] {
			if strings.Contains(saved, fmt.Sprint(x, ",")) || strings.Contains(saved, earners[i]) {
				t.Errorf("%s: row %d is in %s", text, i+1, saved)
			}
		}
		var record struct{ Model bind.Saved }
		if err := json.Unmarshal([]byte(saved), &record); err != nil {
			t.Fatal(err)
		}
		if marks := record.Model.Landmarks[0]; len(marks) > landmarks {
			t.Errorf("%s: the landmarks are %v, want at most %d", text, marks, landmarks)
		}
		for _, mark := range record.Model.Landmarks[0] {
			if math.Mod(mark, 8192) != 0 { // any five salaries span more than twice that
				t.Errorf("%s: the landmark %v is too fine", text, mark)
			}
		}
		samePredictions(t, fit, loaded, data)
	}
}

func TestLandmarksStillFindANarrowPeak(t *testing.T) {
	rng, xs := rand.New(rand.NewPCG(1, 2)), make([]float64, 200)
	for i := range xs {
		if xs[i] = 1000 * rng.Float64(); i%10 == 0 {
			xs[i] = 637.3 + 0.01*rng.NormFloat64()
		}
	}
	fit, err := fitText(t, "param h > 0\nx ~ density(u in [0, 1000], 1 + h*exp(-((u - 637.3)/0.01)^2/2))", model.Values(xs))
	if err != nil {
		t.Fatal(err)
	}
	loaded, _ := reloaded(t, fit)
	samePredictions(t, fit, loaded, model.Values(xs[:3]))
}

func TestSavedGroupsQuoteNoRow(t *testing.T) {
	xs := append([]float64{-31417}, salaries[1:]...)
	data := model.Table(model.Numbers("x", xs), model.Text("g", strings.Split("aaaaabbbbb", "")))
	groups, err := mle.FitBy(t.Context(), model.Gamma(), data, &mle.GroupSettings{By: []string{"g"}})
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := json.Marshal(groups)
	if bytes.Contains(saved, []byte("31417")) || !bytes.Contains(saved, []byte("row 1: x is …, want")) {
		t.Errorf("saved %s", saved)
	}
	if !strings.Contains(groups.String(), "row 1: x is -31417") {
		t.Errorf("the summary lacks the value:\n%v", groups)
	}
}
