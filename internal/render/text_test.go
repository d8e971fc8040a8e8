package render

import (
	"math"
	"testing"
)

func TestDigitsSuitTheStandardError(t *testing.T) {
	for _, tc := range []struct {
		x, se float64
		want  string
	}{
		{70.897059, 0.8228, "70.897"},
		{81.8783, 8.6, "81.88"},
		{1e9 + 0.123456, 0.0316, "1000000000.1235"},
		{5.01234e-9, 1.2e-10, "5.012e-09"},
		{5.01234e12, 1.2e11, "5.012e+12"},
		{-0.00123, 2.5, "-0.0012"},
		{123456.7, 2345, "123457"},
		{0.001, 0.001, "0.00100"},
		{0, 1, "0"},
		{0.25, math.NaN(), "0.25"},
	} {
		if got := rounded(tc.x, tc.se); got != tc.want {
			t.Errorf("%v ± %v is written %s, want %s", tc.x, tc.se, got, tc.want)
		}
	}
}
