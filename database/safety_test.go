package database_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mle/mle"
	"github.com/mle/mle/database"
	"github.com/mle/mle/model"
)

var regression = must(model.Parse("param k > 0\nlife ~ weibull(k, exp(linear(b, x)))"))

func TestBadRowsAndBadNames(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		for _, c := range []struct{ query, source, where, want string }{
			{"", "param m\ngappy ~ normal(m, 1)", "", "gappy is NULL, NaN or empty in 120 of 120000 rows"},
			{"", "param m\nregion ~ normal(m, 1)", "", "column region has the type"},
			{"", "param m\nlive ~ normal(m, 1)", "", `did you mean "life"`},
			{"", "param m\nx ~ normal(m, 1)", `region != "nroth"`, `region is never "nroth"`},
			{"", "param m\nx ~ normal(m, 1)", "x > 5", "none of the 120000 rows"},
			{"", "param m\nx ~ normal(m, 1)", "gappy > 0", "gappy is NULL"},
			{"", "param a\nx ~ normal(a*previous(x, 0), 1)", "", "a series needs order by"},
			{"SELECT * FROM claims WHERE i < 0", "param m\nx ~ normal(m, 1)", "", "there are no rows"},
			// No sample would show these.
			{"SELECT x, CASE WHEN i = 5 THEN 2.5 ELSE visits END AS n FROM claims", "n ~ poisson(exp(linear(b, x)))", "", "n is 2.5"},
			{"SELECT low + x/9 AS a, CASE WHEN i = 5 THEN low - 0.2 ELSE low + 1 END AS b FROM claims", "param m\nbetween(a, b) ~ normal(m, 1)", "", "in one row"},
			{"SELECT x, CASE WHEN i = 5 THEN -1 ELSE z END AS w FROM claims", "param m\nx ~ normal(m, 1)\nweight by w", "", "the weight w is -1"},
			{"SELECT gappy, CASE WHEN i = 1000 OR gappy IS NOT NULL THEN 1 ELSE 0 END AS seen FROM claims", "param m\ngappy ~ normal(m, 1) where seen == 1", "", "gappy is NaN"},
		} {
			o := database.Options{Query: c.query}
			if c.where != "" {
				o.Where = must(model.ParseCondition(c.where))
			}
			if _, err := fit(t, s.open(t, o).Read, must(model.Parse(c.source)), nil); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", c.source, err, c.want)
			}
		}
	})
}

func TestRowsLeftOutAreCounted(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		o := database.Options{Where: must(model.ParseCondition("i > 2000")), DropMissing: true, MostCells: 1}
		got := must(fit(t, s.open(t, o).Read, must(model.Parse("param m\ngappy ~ normal(m, 1)")), nil))
		if want := (mle.Omitted{Dropped: 118, Excluded: 2000}); got.Omitted != want || got.N != rows-2118 {
			t.Errorf("got %v rows and %+v, want %+v", got.N, got.Omitted, want)
		}
	})
}

func TestNamesAndValuesStayText(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		s.create(t, `"odd""; t.b"`, `SELECT normal AS "y"") --", region AS "$0 'g'" FROM claims`)
		m := must(model.Parse("`y\") --` ~ normal(linear(b, `$0 'g'`), 1)"))
		o := database.Options{Table: `"odd""; t.b"`, Where: must(model.ParseCondition("`$0 'g'` != \"south\""))}
		want := must(fit(t, s.open(t, o).Fetch, m, nil))
		o.MostCells = 1
		wantSame(t, must(fit(t, s.open(t, o).Read, m, nil)), want)
		if len(want.Names) != 3 || !strings.Contains(want.Names[1], `o'neil \ $1 ?`) {
			t.Errorf("the names are %q", want.Names)
		}
	})
}

func TestItOnlyReads(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		s.create(t, "kept", "SELECT 1 AS x")
		attempts := []database.Options{{Table: "kept; DROP TABLE kept"}, {Query: "DELETE FROM kept"}, {Query: "SELECT 1 AS x) t; DROP TABLE kept; SELECT * FROM (SELECT 1"}}
		if s.engine == database.PostgreSQL {
			s.exec(t, "CREATE OR REPLACE FUNCTION emptied() RETURNS int AS 'DELETE FROM kept; SELECT 1' LANGUAGE sql")
			attempts = append(attempts, database.Options{Query: "SELECT emptied() AS x"})
		}
		for _, o := range attempts {
			o.Engine = s.engine
			source, err := database.Open(t.Context(), s.DB, o)
			if err == nil {
				_, err = source.Read(t.Context(), []model.Use{{Name: "x"}})
				source.Close()
			}
			var left int
			if lost := s.QueryRow("SELECT count(*) FROM kept").Scan(&left); !errors.Is(err, database.ErrDatabase) || left != 1 {
				t.Errorf("%+v gave %v, and left %d rows (%v)", o, err, left, lost)
			}
		}
	})
}

// during returns a Progress that acts as the first scan of the likelihood begins.
func during(act func()) func(int, string) {
	return func(scan int, _ string) {
		if scan == 4 {
			act()
		}
	}
}

func TestATableThatChanges(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		s.create(t, "growing", "SELECT life, x FROM claims")
		grow := during(func() { s.exec(t, "INSERT INTO growing VALUES (1, 1)") })
		got, err := fit(t, s.open(t, database.Options{Table: "growing", Progress: grow}).Read, regression, nil)
		if s.engine == database.Trino && !errors.Is(err, database.ErrChanged) || s.engine == database.PostgreSQL && (err != nil || got.N != rows) {
			t.Errorf("got %v and %v", got, err)
		}
		// No snapshot holds these still, and their number is the same each time.
		_, err = fit(t, s.open(t, database.Options{Query: "SELECT life, random() AS x FROM claims"}).Read, regression, nil)
		if !errors.Is(err, database.ErrChanged) {
			t.Errorf("random rows gave %v", err)
		}
	})
}

// running counts the statements on the server that hold a mark.
func (s *server) running(t *testing.T, mark string) (count int) {
	from := "pg_stat_activity WHERE state = 'active'"
	if s.engine == database.Trino {
		from = "system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')"
	}
	if err := s.QueryRow(fmt.Sprintf("SELECT count(*) FROM %s AND query LIKE '%%%s' || '%s%%'", from, mark[:1], mark[1:])).Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// interrupt starts a scan that would take hours, stops it, and returns its error.
func (s *server) interrupt(t *testing.T, mark string, stop func(cancel func())) error {
	source := s.open(t, database.Options{Query: "SELECT a.life*b.z AS life, a.x AS x, 1 AS " + mark + " FROM claims a CROSS JOIN claims b"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := source.Read(ctx, regression.Uses())
		ended <- err
	}()
	waitUntil(t, "the scan began", func() bool { return s.running(t, mark) > 0 })
	stop(cancel)
	waitUntil(t, "the scan ended on the server", func() bool { return s.running(t, mark) == 0 })
	return <-ended
}

func TestCancellingStopsTheServer(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		if err := s.interrupt(t, "cancelled_scan", func(cancel func()) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestALostConnectionIsAnError(t *testing.T) {
	onEach(t, func(t *testing.T, s *server) {
		if s.engine != database.PostgreSQL {
			t.Skip("only PostgreSQL has a lasting connection")
		}
		own := &server{engine: s.engine, DB: must(sql.Open("pgx", os.Getenv("MLE_TEST_POSTGRES")+"?application_name=cut_off"))}
		t.Cleanup(func() { own.Close() })
		cut := during(func() {
			s.exec(t, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'cut_off'")
		})
		got, err := fit(t, own.open(t, database.Options{Progress: cut}).Read, regression, nil)
		if got != nil || !errors.Is(err, database.ErrDatabase) {
			t.Errorf("got %v and %v", got, err)
		}
	})
}

// This is the last test, since the worker and its half of each table stay lost.
func TestALostWorkerIsAnError(t *testing.T) {
	worker, err := strconv.Atoi(os.Getenv("MLE_TEST_TRINO_WORKER"))
	if err != nil {
		t.Skip("no worker is named; see testdata/trino.sh")
	}
	onEach(t, func(t *testing.T, s *server) {
		if s.engine != database.Trino {
			t.Skip("only Trino has workers")
		}
		kill := during(func() { time.AfterFunc(300*time.Millisecond, func() { must(os.FindProcess(worker)).Kill() }) })
		query := "SELECT extendedprice AS life, discount AS x FROM tpch.sf1.lineitem"
		got, err := fit(t, s.open(t, database.Options{Query: query, Progress: kill}).Read, regression, nil)
		if t.Log(err); got != nil || !errors.Is(err, database.ErrDatabase) {
			t.Errorf("got %v and %v", got, err)
		}
	})
}
