package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle/model"
)

func TestFromCumulative(t *testing.T) {
	inf := math.Inf(1)
	data := model.Table(model.Text("path", []string{"a", "b", "a", "a", "b"}),
		model.Numbers("le", []float64{inf, 1, 1, 2, inf}), model.Numbers("n", []float64{9, 3, 2, 7, 3}))
	bins, err := model.FromCumulative(data, "le", "n", "path")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float64{model.BinLow: {2, -inf, -inf, 1, 1}, model.BinCount: {2, 3, 2, 5, 0}} {
		if got, _ := bins.Column(name); !slices.Equal(got.Numbers, want) {
			t.Errorf("%s is %v, want %v", name, got.Numbers, want)
		}
	}
	for want, columns := range map[string][2][]float64{
		"row 1: n is 4, below the 5 at le = 1": {{2, 1, inf}, {4, 5, 6}},
		"row 2: le is 1 twice":                 {{1, 1, inf}, {4, 5, 6}},
		"row 2: the greatest le is 2":          {{1, 2}, {4, 5}},
		"row 1: n is -1":                       {{1, inf}, {-1, 5}},
		"row 1: le is NaN":                     {{math.NaN(), inf}, {1, 5}},
	} {
		_, err := model.FromCumulative(model.Table(model.Numbers("le", columns[0]), model.Numbers("n", columns[1])), "le", "n")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
