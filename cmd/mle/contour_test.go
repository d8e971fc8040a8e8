package main

import (
	"os"
	"strings"
	"testing"
)

func TestContoursAndTestsAfterAFit(t *testing.T) {
	const fit, compare = "fit good.csv --dist normal --column x ", "compare good.csv --column x --dist "
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{fit + "--contour mean,sd --contour-levels 0.5,0.9", 0, "90% joint region (profile)"},
		{fit + "--contour mean,sd --csv", 0, "x_name,y_name,level,loop,x,y,kind\nmean,sd,0.95,1,"},
		{fit + "--contour mean,sd --json", 0, `"open": false`},
		{fit + "--contour mean", 2, "want two names"},
		{fit + "--contour R[1,2],sd", 2, "R[1,2] is neither"},
		{fit + "--contour-levels 0.9", 2, "goes with --contour"},
		{fit + "--p-values --csv", 0, "std_err,z,p_value,lower"},
		{compare + "exponential,gamma --nested", 0, "Test of exponential within gamma, at shape = 1"},
		{compare + "weibull,gamma --fix gamma:shape=1 --nested --json", 0, `"smaller": "gamma"`},
		{compare + "weibull,gamma --fix shape=1 --nested", 0, "these have 1 and 1"},
		{compare + "weibull,gamma --fix size=1", 2, "no model has such a parameter"},
	} {
		if code, stdout, stderr := execute(t.Context(), t, c.line); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s: exit %d, want %d and %q in\n%s%s", c.line, code, c.code, c.want, stdout, stderr)
		}
	}
	execute(t.Context(), t, fit+"--contour mean,sd --plot both.svg")
	if picture, err := os.ReadFile("both.svg"); err != nil || !strings.Contains(string(picture), "Joint confidence regions") {
		t.Errorf("the picture has no contours (error %v)", err)
	}
}
