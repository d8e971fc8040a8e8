package trials

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mle/mle"
)

func ruggedKind(name string) kind {
	return ruggedKinds[slices.IndexFunc(ruggedKinds, func(k kind) bool { return k.name == name })]
}

// The formula and the reference state one likelihood, in both sets of units, and the
// reference's top is at least as high as the truth.
func TestReferences(t *testing.T) {
	for seed, k := range ruggedKinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			samples := k.samples(uint64(seed))
			r := samples[0].reference
			top, truth := r.confidenceSet()[0], r.at(r.truth)
			if math.IsInf(truth.logLik, 0) || !(top.logLik > truth.logLik) {
				t.Fatalf("the top is at %v, and the truth at %v", top.logLik, truth.logLik)
			}
			for _, s := range samples {
				f, err := s.maximise(t.Context(), false, &mle.Settings{Fixed: s.reference.restate(top.theta)})
				if err != nil {
					t.Fatal(err)
				}
				if want := top.logLik + s.reference.jacobian; math.Abs(f.LogLik-want) > tolerance/10+r.noise {
					t.Errorf("the formula gives %v at the top, and the reference %v", f.LogLik, want)
				}
			}
		})
	}
}

func TestJudgeByReference(t *testing.T) {
	s := ruggedKind("cauchy-rivals").draw(1, 0)
	r := s.reference
	top := r.confidenceSet()[0]
	for _, tc := range []struct {
		status     mle.Status
		gap, short float64 // the fit's claim and the reference's top, from the true top
		want       Outcome
	}{
		{mle.Converged, 0, 0, Right},
		{mle.Converged, -0.01, 0, Lower},
		{mle.Converged, 5, 0, Wrong},
		{mle.Converged, 0, -1, Higher},
		{mle.NotConverged, 0, 0, Unsure},
		{mle.NoMaximum, 0, 0, Wrong},
		{mle.NotIdentified, -1, 0, Wrong},
	} {
		result := &mle.Result{Status: tc.status, LogLik: top.logLik + r.jacobian + tc.gap, Names: []string{"m"}, Estimates: []float64{r.restate(top.theta)["m"]}}
		if got, detail := r.judge(fit{Result: result}, point{top.theta, top.logLik + tc.short}); got != tc.want {
			t.Errorf("%s is %s, want %s", detail, got, tc.want)
		}
	}
}

func TestAuditFindsBreaches(t *testing.T) {
	s := kinds[0].draw(3, 0)
	free, err := s.maximise(t.Context(), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	a := audit{sample: s, free: free}
	if found := a.breaches(t.Context()); found != nil {
		t.Errorf("a Normal's fit has breaches: %v", found)
	}
	mu, se := free.Estimates[0], free.StdErrs[0]
	short := interval{"mu", mu - se, mu + se}
	if found := a.checkFixed(t.Context(), short, mu+1.5*se); len(found) != 1 || found[0].Property != Interval {
		t.Errorf("an interval of one standard error gives %v", found)
	}
	lower := *free.Result
	lower.LogLik--
	a.free.Result = &lower
	if found := a.checkFixed(t.Context(), short, mu); len(found) != 1 || found[0].Property != Fix {
		t.Errorf("a fit below the top gives %v", found)
	}
}

func TestSeeds(t *testing.T) {
	for _, tc := range []struct {
		set  Set
		name string
		want []uint64
	}{
		{Regular, "", []uint64{1, 2}},
		{Regular, "normal", []uint64{uint64(len(kinds)), 2 * uint64(len(kinds))}},
		{Rugged, "frequency", []uint64{1, uint64(len(ruggedKinds))}},
		{Rugged, "no such kind", nil},
	} {
		if got := tc.set.Seeds(tc.name, 1, 2); !slices.Equal(got, tc.want) {
			t.Errorf("%q has seeds %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestSave(t *testing.T) {
	dir, seed := t.TempDir(), Rugged.Seeds("cauchy-rivals", 0, 1)[0]
	if err := Rugged.Save(dir, seed); err != nil {
		t.Fatal(err)
	}
	k := Rugged.kindOf(seed)
	for variant, suffix := range []string{"", "_restated"} {
		path, want := filepath.Join(dir, k.fileName(seed)+suffix), k.draw(seed, variant)
		if source := string(must(os.ReadFile(path + ".mle"))); !strings.HasSuffix(source, want.Source) {
			t.Errorf("the model is\n%s\nwant\n%s", source, want.Source)
		}
		var values []float64
		for _, cell := range strings.Fields(string(must(os.ReadFile(path + ".csv"))))[1:] {
			values = append(values, must(strconv.ParseFloat(cell, 64)))
		}
		if !slices.Equal(values, want.Columns[0].Numbers) {
			t.Errorf("the rows are %v, want %v", values, want.Columns[0].Numbers)
		}
	}
}

func TestEveryRuggedKindIsRight(t *testing.T) {
	for seed, k := range ruggedKinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			s := k.samples(uint64(seed))
			if trial := tryRugged(t.Context(), s[0], s[1], Options{Opaque: k.name == "noisy"}); trial.Failed() {
				t.Errorf("%s: %s", trial.Outcome, trial.Detail)
			}
		})
	}
}

// One of two log-rates runs off until its exponential overflows, and must be brought back.
func TestARateComesBackFromAnOverflow(t *testing.T) {
	check(t, "one-compartment/138", false, func(*testing.T) [2]sample { return ruggedKind("one-compartment").samples(138) })
}
