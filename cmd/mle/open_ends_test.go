package main

import (
	"os"
	"strings"
	"testing"
)

func TestOpenEndsInEveryCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows = "low,high,g\nNA,3,a\n2,4,a\n3,3,a\n5,,a\n8,NA,b\n4,7,b\n6,9,b\n1,5,b\n"
	for name, text := range map[string]string{
		"open.csv": rows, "both.csv": rows + "NA,NA,a\n",
		"m.mle": "param s > 0\nbetween(log(low), log(high)) ~ normal(linear(g), s)\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const ends, counted = " --low low --high high", "3 rows with a missing end, taken as open"
	for _, tc := range []struct {
		line, want string
		code       int
	}{
		{"fit open.csv --dist weibull --plot fit.svg" + ends, counted, 0},
		{"fit open.csv --model m.mle", counted, 0},
		{"fit open.csv --dist weibull --by g" + ends, counted, 0},
		{"fit open.csv --dist weibull --json" + ends, `"open_ended": 3`, 0},
		{"fit open.csv --dist weibull -o fit.json" + ends, "", 0},
		{"predict fit.json open.csv", "taken as open: 3", 0},
		{"rank open.csv --dist weibull,gamma --plot rank.svg" + ends, counted, 0},
		{"compare open.csv --dist weibull,gamma" + ends, counted, 0},
		{"fit open.csv --dist weibull --missing drop --where high>0" + ends, "line 5: high is an open end, so --where", exitInput},
		{"fit both.csv --dist weibull" + ends, "line 10: low is NA", exitInput},
		{"fit both.csv --dist weibull --missing drop" + ends, "1 row dropped for a missing value\n" + counted, 0},
	} {
		var out strings.Builder
		if code := run(t.Context(), strings.Fields(tc.line), &out, &out); code != tc.code || !strings.Contains(out.String(), tc.want) {
			t.Errorf("mle %s: exit code %d, want %d and %q in\n%s", tc.line, code, tc.code, tc.want, &out)
		}
	}
}
