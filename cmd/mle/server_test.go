package main

import (
	"encoding/json"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/mle/mle/database"
)

func TestNoMessageShowsAPassword(t *testing.T) {
	// This server hangs up on everyone.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	host := listener.Addr().String()
	for line, want := range map[string]string{
		"postgres://u:hunter2@" + host + "/db --table t":                    "the database failed",
		"postgres://u@" + host + "/db?password=hunter2&sslmode=x --table t": "bad setting",
		"postgres://u:hunter2%zz@" + host + "/db --table t":                 "malformed",
		"postgres://u:hunter2#@" + host + "/db --table t":                   "malformed",
		"postgres://u:hunter2@" + host + "/db":                              "--table or --query",
		"postgres://u:hunter2@" + host + "/db good.csv --table t":           "stacked",
		"postgres://u:hunter2@" + host + "/db --table t --sheet s":          "only --where and --missing",
		"mysql://u:hunter2@" + host + "/db --table t":                       "want postgres://",
		"trino://u:hunter2@" + host + "/c/s --table t":                      "the database failed",
		"good.csv --table t": "need a database",
	} {
		code, stdout, stderr := execute(t.Context(), t, "fit --model normal.mle "+line)
		if code == 0 || !strings.Contains(stderr, want) || strings.Contains(stdout+stderr, "hunter2") {
			t.Errorf("%s: exit %d, %s%s; want %q", line, code, stdout, stderr, want)
		}
	}
}

func TestCommandsOnADatabase(t *testing.T) {
	queries := map[string]string{
		os.Getenv("MLE_TEST_POSTGRES"): "SELECT exp(sin(i)) AS x FROM generate_series(1, 100000) AS n(i)",
		os.Getenv("MLE_TEST_TRINO"):    "SELECT exp(sin(1000*a + b)) AS x FROM UNNEST(sequence(0, 99)) AS x(a) CROSS JOIN UNNEST(sequence(1, 1000)) AS y(b)",
	}
	if delete(queries, ""); len(queries) == 0 {
		t.Skip("no server is named; see database/testdata")
	}
	for address, query := range queries {
		ask := func(line string) (code int, stdout, stderr string) {
			var out, errOut strings.Builder
			code = run(t.Context(), append(strings.Fields(line), address, "--query", query, "--column", "x", "--fetch-limit", "1"), &out, &errOut)
			return code, out.String(), errOut.String()
		}
		for _, line := range []string{"fit --dist weibull", "rank --dist gamma,lognormal", "compare --dist gamma,normal"} {
			code, stdout, stderr := ask(line + " --json --scans")
			var answer struct{ Database database.Cost }
			if err := json.Unmarshal([]byte(stdout), &answer); err != nil || code != 0 {
				t.Fatalf("%s: exit %d, %s%s", line, code, stdout, stderr)
			}
			if cost := answer.Database; cost.Scans < 4 || cost.Scans != strings.Count(stderr, "mle: scan") || cost.RowsFetched > 20_000 {
				t.Errorf("%s cost %+v, and showed\n%s", line, cost, stderr)
			}
		}
		if code, _, stderr := ask("fit --dist weibull --gof"); code != 1 || !strings.Contains(stderr, "--gof needs every row") {
			t.Errorf("exit %d, %s", code, stderr)
		}
	}
}
