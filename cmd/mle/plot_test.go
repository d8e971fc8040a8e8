package main

import (
	"os"
	"strings"
	"testing"
)

func TestPlot(t *testing.T) {
	for line, want := range map[string]string{
		"fit good.csv --model normal.mle":                                               "95% profile interval",
		"fit good.csv --model normal.mle --covariance sandwich":                         "95% sandwich interval",
		"fit seen.csv --dist weibull --column t --censored-right died==0 --entry entry": "Kaplan-Meier",
		"fit seen.csv --dist lognormal --column t --censored-right died==0":             "Lognormal probability plot",
		"rank seen.csv --low lo --high hi --dist exponential,gamma":                     "gamma (+",
	} {
		code, _, stderr := execute(t.Context(), t, line+" --plot p.svg")
		if svg, err := os.ReadFile("p.svg"); code != 0 || err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("%s: exit %d, %s, error %v; want a picture with %q", line, code, stderr, err, want)
		}
	}
}

func TestPlotRefusals(t *testing.T) {
	for line, want := range map[string]struct {
		code    int
		message string
	}{
		"absent.csv --plot p.jpg":          {2, ".svg, .png or .pdf"},
		"absent.csv --plot nowhere/p.svg":  {2, "cannot write nowhere/p.svg"},
		"absent.csv --plot-x x":            {2, "need --plot"},
		"good.csv --plot p.svg --plot-x w": {exitInput, "p.svg was not written"},
		"one.csv --plot p.svg":             {exitVerdict, "p.svg was not written"},
	} {
		code, _, stderr := execute(t.Context(), t, "fit --model normal.mle "+line)
		if _, err := os.Stat("p.svg"); code != want.code || !strings.Contains(stderr, want.message) || err == nil {
			t.Errorf("%s: exit %d, %s; want %v and no file", line, code, stderr, want)
		}
	}
}
