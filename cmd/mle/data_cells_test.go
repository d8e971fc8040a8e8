package main

import (
	"strings"
	"testing"
)

func TestSummariesNameDurations(t *testing.T) {
	inFolder(t, "waits.csv", "g,t\na,1 days 12:00:00\na,0 days 06:00:00\nb,4 days 00:00:00\nb,0 days 06:00:00\n")
	for line, want := range map[string]string{
		"fit waits.csv" + exponential:        "durations are in days: t",
		"fit waits.csv --by g" + exponential: "durations are in days: t",
		"rank waits.csv --column t":          "durations are in days: t",
		"fit waits.csv --json" + exponential: `"durations_in_days"`,
	} {
		if got := expect(t, line, 0, ""); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
	expect(t, "fit waits.csv --csv"+exponential, 0, "durations are in days")
}

func TestSavedFitKeepsPaddedLabels(t *testing.T) {
	inFolder(t, "codes.csv", "c,y\n007,1\n007,2\n3.1,5\n3.1,7\n", "new.csv", "c\n3.10\n", "both.csv", "c,y\n007,1\n007,2\n7,5\n7,7\n",
		"m.mle", "param m[c]\ny ~ normal(m[c], 1)\n")
	expect(t, "fit both.csv --model m.mle", 0, `both "007" and "7"`)
	expect(t, "fit codes.csv --model m.mle -o fit.json", 0, "")
	expect(t, "predict fit.json new.csv", 1, "line 2: c is 3.10, and the fitted data has 3.1")
	expect(t, "simulate fit.json codes.csv -o drawn.csv", 0, "")
	expect(t, "predict fit.json drawn.csv", 0, "")
}
