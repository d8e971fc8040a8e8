package mle_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
)

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The fixtures must never be written again: they stand for the files that users keep.
func fixture(name string) []byte { return orPanic(os.ReadFile("testdata/" + name + ".json")) }

func versionOne() []byte { return fixture("fit-v1") }

// wantWhole checks that what was loaded from a file is saved with all that the file had.
func wantWhole(t *testing.T, file []byte, loaded any) {
	t.Helper()
	var was, is any
	json.Unmarshal(file, &was)
	json.Unmarshal(orPanic(json.Marshal(loaded)), &is)
	var compare func(path string, was, is any)
	compare = func(path string, was, is any) {
		object, _ := is.(map[string]any)
		list, _ := is.([]any)
		if keys, ok := was.(map[string]any); ok {
			for key := range keys {
				// The two matrices are computed from the root, to the processor's rounding.
				if key != "seconds" && key != "covariance" && key != "correlation" {
					compare(path+"."+key, keys[key], object[key])
				}
			}
		} else if entries, ok := was.([]any); ok && len(entries) > 0 && len(entries) == len(list) {
			for i := range entries {
				compare(path+"[]", entries[i], list[i])
			}
		} else if !reflect.DeepEqual(was, is) {
			t.Errorf("%s was %v, and is %v", path, was, is)
		}
	}
	compare("", was, is)
}

// The waits of group a were 1, 2 and 6, those of b 2, 3 and 7, and c had one of -1.
func TestLoadGroupsOfVersionOne(t *testing.T) {
	groups := orPanic(mle.LoadGroups(bytes.NewReader(fixture("groups-v1")), nil))
	wantWhole(t, fixture("groups-v1"), groups)
	got := orPanic(groups.Predict(t.Context(), model.Table(model.Text("g", []string{"b", "a"})), 0.5)).Columns
	for row, mean := range []float64{4, 3} {
		wantWithin(t, "a median", got[len(got)-1].Numbers[row], mean*math.Ln2, 1e-6)
	}
	if _, err := groups.Predict(t.Context(), model.Table(model.Text("g", []string{"c"})), 0.5); err == nil {
		t.Error("a failed group was used")
	}
}

// Each level g from 0 to 100 had the values g − 1 and g + 1.
func TestLoadVersionTwo(t *testing.T) {
	fit := orPanic(mle.Load(bytes.NewReader(fixture("fit-v2")), nil))
	wantWhole(t, fixture("fit-v2"), fit)
	got := orPanic(fit.Predict(t.Context(), model.Table(model.Numbers("g", []float64{70})), 0.975)).Columns
	wantWithin(t, "a quantile", got[len(got)-1].Numbers[0], 71.959964, 1e-7)
	wantWithin(t, "a level's variance", orPanic(fit.CovarianceOf("a[70]")).At(0, 0), 0.5, 1e-6)
}

func TestLoadVersionOne(t *testing.T) {
	fit := orPanic(mle.Load(bytes.NewReader(versionOne()), nil))
	wantWhole(t, versionOne(), fit)
	// Group b was 2, 3 and 7.
	got := orPanic(fit.Predict(t.Context(), model.Table(model.Text("g", []string{"b"})), 0.5)).Columns
	if q := got[len(got)-1].Numbers[0]; !(math.Abs(q-4) < 1e-5) {
		t.Errorf("the median is %v, want 4", q)
	}
	if _, err := fit.Predict(t.Context(), model.Table(model.Text("g", []string{"z"}))); err == nil {
		t.Error("an unseen level was taken")
	}
	for _, tc := range [][3]string{
		{`"version": 1`, `"version": 99`, "newer"}, {"mle-fit", "other", "not a saved fit"}, {"{", "", "bad JSON"},
		{`"converged"`, `7`, "damaged"}, {`"name": "s"`, `"name": "t"`, "parameters"}, {"covariance_root", "x", "damaged"},
	} {
		_, err := mle.Load(strings.NewReader(strings.Replace(string(versionOne()), tc[0], tc[1], 1)), nil)
		if err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("%q: got %v", tc, err)
		}
	}
}

func TestLoadedFitIsTheSame(t *testing.T) {
	rate := []float64{1, 2, 4, 2.5, 3, 7, 1.5, 21, 23, 22, 26}
	data := model.Table(model.Numbers("rate", rate), model.Numbers("c", []float64{0, 1, 0, 2, 3, 4, 1, 2, 3, 4, 0}))
	own := model.New(func(theta, row []float64) float64 { return -(row[0] - theta[0]) * (row[0] - theta[0]) / 2 }, model.Param{Name: "m"})
	for _, m := range []model.Model{
		model.Observed{Law: model.Exponential(), Value: "rate", CensoredRight: "c == 1"},
		model.Observed{Law: model.Truncated(model.Weibull(), 0.5, math.Inf(1)), Value: "rate", Cluster: "c"},
		model.Observed{Law: model.Mixture(model.Normal(), model.Normal()), Value: "rate"},
		model.Observed{Law: model.Uniform(), Value: "rate"},
		own,
	} {
		fit, supplied := orPanic(mle.Fit(t.Context(), m, data, nil)), model.Model(nil)
		if m == model.Model(own) {
			supplied = m
		}
		loaded := orPanic(mle.Load(bytes.NewReader(orPanic(json.Marshal(fit))), supplied))
		var texts []string
		for _, r := range []*mle.Result{fit, loaded} {
			texts = append(texts, r.String()+orPanic(r.Intervals(t.Context(), data, nil)).String())
			sum := 0.0
			for _, l := range orPanic(r.Predict(t.Context(), data)).Columns[0].Numbers {
				sum += l
			}
			if !(math.Abs(sum-fit.LogLik) < 1e-9) {
				t.Errorf("%v: the rows sum to %v, want %v", fit.Names, sum, fit.LogLik)
			}
		}
		if texts[0] != texts[1] {
			t.Errorf("fitted:\n%s\nloaded:\n%s", texts[0], texts[1])
		}
		if supplied == nil {
			again := orPanic(mle.Fit(t.Context(), m, orPanic(loaded.Simulate(t.Context(), nil, 4000, 1)), &mle.Settings{From: loaded}))
			for i, x := range again.Estimates {
				if math.Abs(x/fit.Estimates[i]-1) > 0.15 {
					t.Errorf("draws give %s = %v, want about %v", fit.Names[i], x, fit.Estimates[i])
				}
			}
		}
	}
}

func TestEveryFamilyHasSource(t *testing.T) {
	data := model.Values([]float64{1, 1})
	for _, family := range model.Families() {
		m := model.Observed{Law: family}
		if family.HasTrials() {
			m.Trials = "3"
		}
		b, err := m.Bind(data)
		if err != nil {
			b = orPanic(m.Bind(model.Values([]float64{0.5, 0.6})))
		}
		saved := bind.NewFitted(b, m).Save()
		back := orPanic(saved.Restore(orPanic(saved.Parse())))
		if !slices.Equal(back.Names, b.Names) || !slices.Equal(back.Space.Domains, b.Space.Domains) {
			t.Errorf("%v is not\n%s", family, saved.Source)
		}
	}
}

func TestGroups(t *testing.T) {
	data := model.Table(model.Text("g", []string{"=1+1", "10", "-3", "10", "\x1b[2J", "9"}), model.Numbers("x", []float64{2, 1, -1, 7, 5, 8}))
	var saved [][]byte
	for _, threads := range []int{1, 3} {
		s := &mle.GroupSettings{By: []string{"g"}, Fit: mle.Settings{Threads: threads}, Intervals: new(mle.IntervalSettings)}
		saved = append(saved, orPanic(json.Marshal(orPanic(mle.FitBy(t.Context(), model.Exponential(), data, s)))))
	}
	groups := orPanic(mle.LoadGroups(bytes.NewReader(saved[0]), nil))
	var csv strings.Builder
	mle.WriteCSV(&csv, groups.Table())
	if !bytes.Equal(saved[0], saved[1]) || groups.Err() == nil || strings.Contains(groups.String(), "\x1b") ||
		!strings.Contains(csv.String(), "\n'=1+1,rate,") || !strings.Contains(csv.String(), "\n-3,,") {
		t.Errorf("got\n%v\n%s", groups, &csv)
	}
	got := orPanic(groups.Predict(t.Context(), data.Select([]int{3, 0, 1}), 1-1/math.E)).Columns[2].Numbers
	if !slices.EqualFunc(got, []float64{4, 2, 4}, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		t.Errorf("the rows' means are %v, want 4, 2, 4", got)
	}
	if _, err := groups.Predict(t.Context(), data); err == nil {
		t.Error("a failed group was used")
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"fit-v1", "fit-v2", "groups-v1"} {
		var compact bytes.Buffer
		json.Compact(&compact, fixture(name))
		f.Add(compact.Bytes())
	}
	for _, source := range []string{
		"param s, tau > 0\nrandom u by g ~ normal(0, tau)\ny ~ normal(linear(b, spline(x, 3)) + u, s)",
		"param s > 0\nparam phi\nseries by g\ny ~ normal(phi*previous(y, 0), s)\n1 ~ normal(s, 1) once\npredict twice = 2*x",
		"param cut[1] in increasing\nhit in [0, 1] ~ ordered_logit(slopes(b, x), cut)\ncluster by g",
	} {
		f.Add(orPanic(json.Marshal(orPanic(mle.Fit(f.Context(), orPanic(model.Parse(source)), litters(), nil)))))
	}
	tables := []*model.Data{
		model.Table(model.Text("g", []string{"b"}), model.Numbers("y", []float64{1})),
		model.Table(model.Numbers("g", []float64{7})),
		litters().Select([]int{0, 1, 8}),
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if groups, err := mle.LoadGroups(bytes.NewReader(text), nil); err == nil && groups.String() != "" {
			groups.Predict(t.Context(), tables[0], 0.5)
			orPanic(json.Marshal(groups))
		}
		if fit, err := mle.Load(bytes.NewReader(text), nil); err == nil && fit.String() != "" {
			for _, data := range tables {
				fit.Predict(t.Context(), data, 0.5)
				fit.Simulate(t.Context(), data, 1, 0)
			}
			fit.CovarianceOf(fit.Names[:min(2, len(fit.Names))]...)
			fit.Intervals(t.Context(), nil, &mle.IntervalSettings{Method: "wald"})
			orPanic(json.Marshal(fit))
		}
	})
}
