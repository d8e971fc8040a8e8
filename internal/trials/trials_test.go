package trials

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

var freeze = flag.Bool("freeze", false, "draw each hard case that testdata lacks, and save it there")

func check(t *testing.T, name string, opaque bool, samples func(*testing.T) [2]sample) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		s := samples(t)
		trial := try(t.Context(), s[0], s[1], Options{Opaque: opaque})
		if trial.Failed() {
			t.Errorf("%s: %s", trial.Outcome, trial.Detail)
		}
	})
}

func (k kind) samples(seed uint64) [2]sample { return [2]sample{k.draw(seed, 0), k.draw(seed, 1)} }

// This tests the generators too, so any draw will do.
func TestEveryKindIsRight(t *testing.T) {
	fresh := func(k kind, seed int, opaque bool) {
		check(t, fmt.Sprint(k.name, "/", seed), opaque, func(*testing.T) [2]sample { return k.samples(uint64(seed)) })
	}
	for i, k := range kinds {
		fresh(k, i, false)
	}
	for i, k := range slices.Concat(structuredKinds, dependentKinds) {
		fresh(k, i, false)
	}
	for _, k := range mixedKinds {
		const fewRows = 64 // since each evaluation is an integral
		seed := 0
		for k.draw(uint64(seed), 0).rows() > fewRows {
			seed++
		}
		fresh(k, seed, false)
	}
	for i, k := range writtenKinds {
		fresh(k, len(writtenKinds)+i, true)
	}
}

// checkFrozen tries what a kind once drew from a seed. The two only name a file, so a
// change to the generators leaves the case as it is.
func checkFrozen(t *testing.T, kindName string, seed uint64, opaque bool) {
	check(t, fmt.Sprint(kindName, "/", seed), opaque, func(t *testing.T) (samples [2]sample) {
		path := fmt.Sprintf("testdata/%s.json.gz", kind{name: kindName}.fileName(seed))
		if _, err := os.Stat(path); err != nil && *freeze {
			all := slices.Concat(kinds, structuredKinds, dependentKinds, mixedKinds)
			k := all[slices.IndexFunc(all, func(k kind) bool { return k.name == kindName })]
			if err := save(path, k.samples(seed)); err != nil {
				t.Fatal(err)
			}
		}
		if err := load(path, &samples); err != nil {
			t.Fatalf("%v; the flag -freeze saves a new case", err)
		}
		return samples
	})
}

// A frozen sample has each column as a line of text, since JSON has no infinity: the
// name, and then the values.
type frozen struct {
	sample
	Columns []string
}

func save(path string, samples [2]sample) error {
	var all [2]frozen
	for i, s := range samples {
		all[i].sample = s
		for _, c := range s.Columns {
			all[i].Columns = append(all[i].Columns, c.Name+" "+strings.Trim(fmt.Sprint(c.Numbers), "[]"))
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(w).Encode(all), w.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

func load(path string, samples *[2]sample) error {
	packed, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	var all [2]frozen
	if err := json.NewDecoder(r).Decode(&all); err != nil {
		return err
	}
	for i, f := range all {
		samples[i] = f.sample
		for _, line := range f.Columns {
			words := strings.Fields(line)
			values := make([]float64, len(words)-1)
			for row, word := range words[1:] {
				if values[row], err = strconv.ParseFloat(word, 64); err != nil {
					return err
				}
			}
			samples[i].Columns = append(samples[i].Columns, model.Numbers(words[0], values))
		}
	}
	return nil
}

func TestHardDraws(t *testing.T) {
	for _, tc := range []struct {
		kind string
		seed uint64
	}{
		{"skew-normal", 100469},         // a higher limit behind a dip
		{"gev", 103606},                 // a peak of rounding errors at shape 1e-17
		{"weibull-threshold", 103976},   // a runaway along a bent valley
		{"lognormal-threshold", 104507}, // the same, with a false bowl in it
		{"mixture-2", 101770},           // four starts agree on a lower maximum
		{"mixture-3", 102667},           // a component collapses and still looks stationary
		{"mixture-3", 100007},           // the top has a narrow component
		{"~gev", 499},                   // a runaway that gains a little at each probe
		{"~pareto", 5727},               // the top is at the far end of a plateau
		{"~uniform", 5614},              // the same, and smooth
		{"ordered-logit", 105},          // crossed cut points, far out where the likelihood is level
		{"~uniform", 3932},              // a plateau that ends at a wall
		{"skew-normal", 4587},           // a runaway that ends level to the last bit
		{"gev", 29586},                  // a run passes through rounding noise to a clean top
		{"~gev", 52293},                 // a runaway that one run takes for a flat top
		{"~uniform", 200552},            // a plateau narrower than the first step of a probe
		{"~uniform", 201074},            // the same
		{"~uniform", 206526},            // the same
		{"skew-normal", 201439},         // a runaway so far out that a probe cannot come back
	} {
		checkFrozen(t, tc.kind, tc.seed, false)
	}
}

// Far out, a truncated density's two logs cancel to exactly 0 in every row.
func TestRoundingMakesNoPlateauForAGoFunction(t *testing.T) {
	for _, seed := range []uint64{70208, 70440} {
		checkFrozen(t, "~normal", seed, true)
	}
}

// With no family to propose starts, the first few all put the Weibull on the wrong part.
func TestAGoFunctionsComponentsAreSwapped(t *testing.T) {
	checkFrozen(t, "~mixture-lifetimes", 81196, true)
}

// A Weibull density once lost all its digits where the scale was about exp(1e21), and seemed to rise there.
func TestRoundingMakesNoRunawayForAFrailty(t *testing.T) {
	checkFrozen(t, "frailty", 49, false)
}

func TestAMarginalRefutesAFalseTop(t *testing.T) {
	s := mixedKinds[0].draw(0, 0)
	top, err := s.maximise(t.Context(), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	b0 := slices.Index(top.Names, "b0")
	for want, m := range map[string]marginal{
		"the reference's is": func(p named) float64 { return s.marginal(p) + 0.001 },
		"is higher":          func(p named) float64 { return s.marginal(p) + 0.1*(p["b0"]-top.Estimates[b0])/top.StdErrs[b0] },
	} {
		if got := m.refute(top.Result); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJudge(t *testing.T) {
	at := func(status mle.Status, height float64, message string) fit {
		return fit{Result: &mle.Result{Status: status, Message: message}, height: height}
	}
	top, spike := at(mle.Converged, 2, ""), at(mle.Converged, 9, "")
	spike.spike = true
	for _, tc := range []struct {
		f, other fit
		want     Outcome
	}{
		{top, at(mle.Converged, 2.0005, ""), Right},
		{top, at(mle.Converged, 1, ""), Right},
		{top, at(mle.Converged, 2.01, ""), Lower},
		{top, at(mle.NoMaximum, 3, ""), Lower},
		{top, at(mle.NoMaximum, 300, "grows without limit"), Right},
		{top, spike, Spike},
		{at(mle.NotConverged, 2, ""), top, Unsure},
		{at(mle.NoMaximum, 3, ""), top, HigherLimit},
		{at(mle.NoMaximum, 1, ""), top, Wrong},
		{at(mle.NoMaximum, 300, "grows without limit"), top, Wrong},
		{at(mle.NotIdentified, 2, ""), top, Wrong},
		{at(mle.NotIdentified, 2, ""), at(mle.NoMaximum, 2, ""), Wrong},
	} {
		if got := judge(tc.f, tc.other); got != tc.want {
			t.Errorf("%v beside %v is %s, want %s", tc.f, tc.other, got, tc.want)
		}
	}
}
