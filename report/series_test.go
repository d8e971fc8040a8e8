package report

import (
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

func TestASeriesIsDrawnInOrder(t *testing.T) {
	m, err := model.Parse("order by day\nparam phi\ny ~ normal(phi*previous(y, 0), 1)")
	if err != nil {
		t.Fatal(err)
	}
	data := model.Table(model.Text("day", []string{"1970-01-04", "1970-01-02", "1970-01-03"}), model.Numbers("y", []float64{1, 1, 2}))
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Fit(t.Context(), fit, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	const z = 1.959963984540054 // and phi is (1·2 + 2·1)/(1 + 4)
	p := f.Panels[0]
	near(t, "the days", p.Series[1].X, []float64{1, 2, 3}, 0)
	near(t, "the data", p.Series[1].Y, []float64{1, 2, 1}, 0)
	near(t, "the band", p.Series[0].Y, []float64{z, 0.8 + z, 1.6 + z, 1.6 - z, 0.8 - z, -z}, 1e-7)
	if err := f.Write(io.Discard, SVG); err != nil || !p.X.Dates {
		t.Errorf("got the error %v and dates %v, want none and true", err, p.X.Dates)
	}
}

func TestCorrelationsKeepWithinSeries(t *testing.T) {
	near(t, "the correlations", correlations([]float64{1, -1, 1, -1, math.NaN(), 2, -2}, []int{0, 3, 7}, 2), []float64{-6.0 / 12, -1.0 / 12}, 1e-15)
}

func TestDateTicks(t *testing.T) {
	from := float64(time.Date(2023, 11, 20, 0, 0, 0, 0, time.UTC).Unix()) / secondsPerDay
	for days, want := range map[float64]string{1: "2023-11-20 06:00", 6: "2023-11-22", 200: "Feb 2024", 2000: "2026", 30000: "2060"} {
		var labels []string
		ticks, _ := Axis{Dates: true, Min: from, Max: from + days}.ticks()
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if !slices.Contains(labels, want) || len(labels) < 3 {
			t.Errorf("%v days have the ticks %q, want some with %q", days, labels, want)
		}
	}
}

func TestAFunctionOfASeriesHasOnlyProfiles(t *testing.T) {
	m := &model.Grouped{Params: []model.Param{{Name: "m"}}, Columns: []string{"y"}, Terms: func(dst, theta []float64, columns [][]float64) {
		for i, y := range columns[0] {
			dst[i] = -(y - theta[0]) * (y - theta[0])
		}
	}}
	data := model.Table(model.Numbers("y", []float64{1, 4, 2}))
	fit, err := mle.Fit(t.Context(), m, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	if f, err := Fit(t.Context(), fit, data, nil); err != nil || len(f.Panels) != 1 || fit.Series != 1 {
		t.Errorf("got %+v and %v for %d series, want one panel for one", f, err, fit.Series)
	}
}
