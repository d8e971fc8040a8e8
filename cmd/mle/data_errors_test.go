package main

import (
	"testing"

	"github.com/mle/mle/dataset"
)

func TestDataFlag(t *testing.T) {
	for want, s := range map[string]dataset.Setting{
		"--skip 2,4-6,9":      {Field: "Skip", Value: []int{2, 4, 5, 6, 9}},
		"--missing drop":      {Field: "DropMissing", Value: true},
		"--keep-totals":       {Field: "KeepTotals", Value: true},
		"--decimal comma":     {Field: "Decimal", Value: ','},
		"--encoding utf-16le": {Field: "Encoding", Value: "utf-16le"},
		"--where":             {Field: "Where"},
	} {
		if got := dataFlag(s); got != want {
			t.Errorf("%v: got %s, want %s", s, got, want)
		}
	}
}
