package mle

import "math"

// A ZTest is Wald's test that one parameter or report is 0.
type ZTest struct {
	Name string
	// Z is the estimate over its standard error, and P the two-sided p-value. Both are NaN if there
	// is no standard error, if 0 is not inside the quantity's range, and with a penalty.
	Z, P float64
}

// ZTests returns a test for each parameter, and then for each report. With clusters, P allows
// for their number as Wald's intervals do. [Result.TestNull] is more exact in a small sample.
func (r *Result) ZTests() []ZTest {
	var tests []ZTest
	for i := range r.Names {
		tests = append(tests, r.zTest(r.parameter(i)))
	}
	for _, report := range r.Reports {
		tests = append(tests, r.zTest(report))
	}
	return tests
}

func (r *Result) zTest(e Report) ZTest {
	if d := e.Ends.domain; r.Penalized || !d.Contains(0) || d.OnBound(0) || !(e.StdErr > 0) {
		return ZTest{e.Name, math.NaN(), math.NaN()}
	}
	z := e.Estimate / e.StdErr
	return ZTest{e.Name, z, r.spread.WaldP(z)}
}

// WithZTests returns the same result, whose summary, table and JSON also have [Result.ZTests].
func (r *Result) WithZTests() *Result {
	c := *r
	c.showsZ = true
	return &c
}
