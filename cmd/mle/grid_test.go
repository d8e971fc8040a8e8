package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPredictOnAGrid(t *testing.T) {
	dir := t.TempDir()
	source, line, groups, plain := filepath.Join(dir, "m.mle"), filepath.Join(dir, "line.json"), filepath.Join(dir, "groups.json"), filepath.Join(dir, "plain.json")
	if err := os.WriteFile(source, []byte("param b\nt ~ normal(b*n, 1)\npredict twice = 2*b*n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, flags := range []string{"--model " + source + " -o " + line, "--model " + source + " --by died -o " + groups, "--dist exponential --column t -o " + plain} {
		if code, _, stderr := execute(t.Context(), t, "fit seen.csv "+flags); code != 0 {
			t.Fatal(stderr)
		}
	}
	for _, c := range []struct {
		flags string
		code  int
		want  string
	}{
		{line + " --grid n=0:4:3 --bands", 0, "n,twice,twice_se,twice_lower,twice_upper,mean(t),mean(t)_se,mean(t)_lower,mean(t)_upper\n0,0,0,0,0,0,0,0,0\n2,7.2"},
		{line + " seen.csv --prediction-interval --level 0.5", 0, "line,loglik,twice,mean(t),prediction_lower,prediction_upper\n2,"},
		{groups + " --at n=1", 0, "died,n,twice,mean(t)\n0,1,"},
		{plain + " --survival 4.5", 0, "median(t),survival(4.5)\n3.1191"},
		{line + " --grid m", exitUsage, "no prediction depends on a column m"},
		{line + " --grid n=1", exitUsage, "dose=0:10"},
		{line + " seen.csv --grid n", exitUsage, "one or the other"},
		{line + " seen.csv --level 0.9", exitUsage, "--level needs"},
	} {
		if code, stdout, stderr := execute(t.Context(), t, "predict "+c.flags); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s: exit %d with %s%s, want %d with %q", c.flags, code, stdout, stderr, c.code, c.want)
		}
	}
}
