package mle_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
)

// dieAndWait has rows of a face from 0 to 2 and an exponential time, in two groups.
func dieAndWait() (*model.Func, model.Block, *model.Data) {
	var ps model.Params
	rate := ps.Add("rate", constraint.Positive)
	w := ps.AddBlock("w", constraint.Simplex(3))
	m := model.New(func(theta, row []float64) float64 {
		return math.Log(w.Of(theta)[int(row[0])]*theta[rate]) - theta[rate]*row[1]
	}, ps...)
	m.Columns = []string{"face", "wait"}
	m.Reports = []model.Report{{Name: "mean", Func: func(theta []float64) float64 { return 1 / theta[rate] }}}
	return m, w, model.Table(
		model.Numbers("face", []float64{0, 0, 1, 2, 0, 0, 1, 2}), model.Numbers("wait", []float64{1, 3, 2, 2, 1, 4, 1, 2}),
		model.Numbers("g", []float64{1, 1, 1, 1, 2, 2, 2, 2}))
}

func TestEstimatesByName(t *testing.T) {
	m, w, data := dieAndWait()
	fit, err := mle.Fit(t.Context(), m, data, &mle.Settings{Effort: mle.OneStart})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"rate": "rate = 0.500 ± 0.177 [0.250, 1.000]",
		"mean": "mean = 2.000 ± 0.707 [0.614, 3.386]",
	} {
		if e, err := fit.Estimate(name); err != nil || e.String() != want || e.Ends.Lower != mle.Reached {
			t.Errorf("%v, %v; want %s", e, err, want)
		}
	}
	block, err := fit.Block("w")
	if err != nil || len(block) != 3 || block[1].Name != "w[2]" || math.Abs(block[1].Value-0.25) > 1e-6 || !slices.Equal(block.Values(), w.Of(fit.Estimates)) {
		t.Errorf("the block is %v, %v", block, err)
	}
	for name, hint := range map[string]string{"rat": "rate", "w": "w[1]"} {
		if e, err := fit.Estimate(name); !errors.Is(err, mle.ErrSettings) || !strings.Contains(err.Error(), hint) || !math.IsNaN(e.Value) {
			t.Errorf("%s gives %v, %v", name, e, err)
		}
	}
	if _, err := fit.Block("rate"); !errors.Is(err, mle.ErrSettings) {
		t.Errorf("a single parameter as a block: %v", err)
	}
}

func TestResultsAsPartsOfOtherJSON(t *testing.T) {
	type record struct {
		Value, Empty mle.Result
		Pointer, Nil *mle.Result
		Groups, None mle.Groups
	}
	inGo, _, data := dieAndWait()
	for _, m := range []model.Model{inGo, model.Observed{Law: model.Exponential(), Value: "wait"}} {
		fit, err := mle.Fit(t.Context(), m, data, nil)
		groups, groupsErr := mle.FitBy(t.Context(), m, data, &mle.GroupSettings{By: []string{"g"}})
		text, textErr := json.Marshal(record{Value: *fit, Pointer: fit, Groups: *groups})
		var back record
		if err := errors.Join(err, groupsErr, textErr, json.Unmarshal(text, &back)); err != nil {
			t.Fatal(err)
		}
		if again, err := json.Marshal(back); err != nil || !bytes.Equal(again, text) {
			t.Errorf("saved again: %v\n%s\nwant\n%s", err, again, text)
		}
		if !slices.Equal(back.Value.Estimates, fit.Estimates) || !slices.Equal(back.Groups.Groups[1].Fit.Upper, groups.Groups[1].Fit.Upper) || !strings.Contains(back.Pointer.String(), "converged") {
			t.Errorf("read back:\n%v\n%v", back.Pointer, &back.Groups)
		}
		var want error
		if m == model.Model(inGo) {
			want = mle.ErrNoModel
		}
		_, intervalsErr := back.Value.Intervals(t.Context(), data, nil)
		_, predictErr := back.Value.Predict(t.Context(), data)
		_, distributionErr := back.Value.Distribution(nil)
		for i, err := range []error{intervalsErr, predictErr, distributionErr} {
			if !errors.Is(err, want) {
				t.Errorf("use %d of a %T that was read back: %v, want %v", i, m, err, want)
			}
		}
		if _, err := mle.Fit(t.Context(), m, data, &mle.Settings{From: back.Pointer}); err != nil {
			t.Error(err)
		}
	}
	if err := json.Unmarshal([]byte(`{"a": 1}`), new(mle.Result)); !errors.Is(err, mle.ErrNotSaved) {
		t.Errorf("other JSON: %v", err)
	}
}
