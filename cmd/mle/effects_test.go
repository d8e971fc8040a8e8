package main

import "testing"

func TestRandomEffects(t *testing.T) {
	inFolder(t, "d.csv", "g,y\n007,1\n008,-4\n007,5\n008,-2\n", "new.csv", "g\n7\n9\n",
		"m.mle", "param m\nrandom u by g ~ normal(m, 1)\ny ~ normal(u, 1)\n")
	expect(t, "fit d.csv --model m.mle --effects e.csv -o fit.json", 0, "")
	wantColumn(t, contents(t, "e.csv"), "mean", 1e-6, 2.0, -2.0) // two thirds of each group's mean
	wantColumn(t, contents(t, "e.csv"), "group", 0, "007", "008")
	wantColumn(t, expect(t, "predict fit.json new.csv", 0, ""), "effects by g", 0, "known", "new")
	wantColumn(t, expect(t, "predict fit.json new.csv --for population", 0, ""), "effects by g", 0, "population", "population")
	expect(t, "predict fit.json new.csv --for all", 2, "want known, population or typical")
	expect(t, "fit d.csv --model m.mle --effects d.csv", 2, "d.csv")
	expect(t, "fit d.csv --model m.mle --effects e.csv --by g", 2, "does not go with --by")
	expect(t, "fit d.csv --dist normal --column y --effects e.csv", 1, "has no random effects")
}
