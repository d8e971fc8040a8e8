package main

import (
	"os"
	"strings"
	"testing"
)

func TestFlagsForHowValuesWereSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"buckets.csv": "path,le,count\na,1,10\na,+Inf,20\nb,2,30\nb,+Inf,40\n",
		"falls.csv":   "le,count\n1,10\n2,8\n+Inf,20\n",
		"rises.csv":   "le,count\n1,10\n2,25\n4,37\n+Inf,40\n",
		"losses.csv":  "x,1,5\n3,2,10\n5,2,10\n",
		"dollars.csv": "x\n" + strings.Repeat("120\n395\n1407\n811\n260\n599\n432\n655\n", 5),
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const buckets = " --high le --cumulative count"
	for _, tc := range []struct {
		line, want string
		code       int
	}{
		{"fit buckets.csv --dist exponential --where path==\"a\" --csv" + buckets, "rate,0.69314", 0},
		{"fit buckets.csv --dist exponential --by path --csv" + buckets, "rate,0.69314", 0},
		{"fit buckets.csv --dist exponential" + buckets, "line 5: le is +Inf twice", exitInput},
		{"fit falls.csv --dist exponential" + buckets, "falls.csv: line 3: count is 8, below the 10", exitInput},
		{"rank buckets.csv --dist exponential --where path==\"b\"" + buckets, "rate 0.693", 0},
		{"compare falls.csv --dist exponential,weibull" + buckets, "falls.csv: line 3", exitInput},
		{"compare rises.csv --dist exponential,weibull" + buckets, "40 observations", 0},
		{"fit buckets.csv --dist exponential --low le" + buckets, "--cumulative goes with --high", exitUsage},
		{"fit losses.csv --dist exponential --column x --entry 1.5 --csv", "rate,0.4", 0},
		{"fit losses.csv --dist exponential --column x --entry 1", "rate   0.500", 0},
		{"fit losses.csv --dist binomial --column x --trials 5", "0.400", 0},
		{"fit losses.csv --dist binomial --column x --trials 8", "0.500", 0},
		{"fit losses.csv --dist exponential --column x --weight 3", "6 observations", 0},
		{"fit losses.csv --dist exponential --column x --entry 4", "line 2: x is 3, outside the truncated range", exitInput},
		{"rank losses.csv --dist exponential --column x --entry 1.5", "rate 0.400", 0},
		{"compare dollars.csv --dist exponential,lognormal --column x --entry 50", "lognormal", 0},
		{"rank dollars.csv --column x", "--kind counts.\n40 observations", 0},
	} {
		var out strings.Builder
		if code := run(t.Context(), strings.Fields(tc.line), &out, &out); code != tc.code || !strings.Contains(out.String(), tc.want) {
			t.Errorf("mle %s: exit code %d, want %d and %q in\n%s", tc.line, code, tc.code, tc.want, &out)
		}
	}
}
