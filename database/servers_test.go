package database_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/mle/mle"
	"github.com/mle/mle/database"
	"github.com/mle/mle/model"
	_ "github.com/trinodb/trino-go-client/trino"
)

// These tests need the servers that the scripts in testdata start.

type server struct {
	engine database.Engine
	*sql.DB
	once sync.Once
}

var servers = sync.OnceValue(func() (all []*server) {
	if address := os.Getenv("MLE_TEST_POSTGRES"); address != "" {
		all = append(all, &server{engine: database.PostgreSQL, DB: must(sql.Open("pgx", address))})
	}
	if address := os.Getenv("MLE_TEST_TRINO"); address != "" {
		all = append(all, &server{engine: database.Trino, DB: must(sql.Open("trino", "http://mle@"+must(url.Parse(address)).Host+"?catalog=memory&schema=default"))})
	}
	return all
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func onEach(t *testing.T, test func(*testing.T, *server)) {
	if len(servers()) == 0 {
		t.Skip("no server is named; see testdata/postgres.sh and testdata/trino.sh")
	}
	for _, s := range servers() {
		t.Run(string(s.engine), func(t *testing.T) {
			s.once.Do(func() { s.create(t, "claims", s.claims()) })
			test(t, s)
		})
	}
}

func (s *server) exec(t *testing.T, statement string) {
	t.Helper()
	if _, err := s.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

func (s *server) create(t *testing.T, table, query string) {
	s.exec(t, "DROP TABLE IF EXISTS "+table)
	s.exec(t, "CREATE TABLE "+table+" AS "+query)
}

const rows = 120_000

// numbers returns a relation whose column i counts from 1 to a multiple of 1,000.
func (s *server) numbers(n int) string {
	if s.engine == database.Trino {
		return fmt.Sprintf("(SELECT 1000*a + b AS i FROM UNNEST(sequence(0, %d)) AS x(a) CROSS JOIN UNNEST(sequence(1, 1000)) AS y(b)) AS n", n/1000-1)
	}
	return fmt.Sprintf("generate_series(1, %d) AS n(i)", n)
}

// claims returns the query of the table that most tests read. Its draws are a hash of the row's number.
func (s *server) claims() string {
	var draws []string
	for k := 1; k <= 6; k++ {
		wave := fmt.Sprintf("sin(CAST(i AS DOUBLE PRECISION)*%d.7 + %d)*43758.5453", k, k)
		draws = append(draws, fmt.Sprintf("%s - floor(%[1]s) AS u%d", wave, k))
	}
	return `SELECT i, x, z, life, normal, u5 AS flat, 1e9 + x AS far_x, 1e9 + 2*x + normal AS far_y,
		least(life, 2) AS hours, life < 2 AS failed, floor(life*2)/2 AS low, CASE WHEN life < 3 THEN floor(life*2)/2 + 0.5 END AS high,
		CASE WHEN i % 30000 = 7 THEN 'rare' WHEN u4 < 0.5 THEN 'north' WHEN u4 < 0.8 THEN 'o''neil \ $1 ?' ELSE 'south' END AS region,
		i % 60 AS store, i % 47 AS week, i % 11 AS shelf, i / 20 AS owner, i % 4 AS weight,
		CAST(floor(life*3) AS INTEGER) AS visits, CASE WHEN u6 < 1/(1 + exp(1 - x)) THEN 1 ELSE 0 END AS claimed,
		CASE WHEN i = 77 THEN 5000 ELSE normal END AS spiked, CASE WHEN i % 1000 > 0 THEN x END AS gappy,
		CASE WHEN u6 < 0.3 THEN 4 + normal/2 ELSE normal END AS mixed, normal/sqrt(-ln(u6)) AS heavy,
		3*(2*u1 - 1) + (1 - power(-ln(u3), 0.3))/0.3 AS bounded
	FROM (SELECT *, 2*u1 - 1 AS x, u2 AS z, exp(u1 - 0.5)*power(-ln(u3), 0.7) AS life, sqrt(-2*ln(u3))*cos(2*pi()*u5) AS normal
		FROM (SELECT i, ` + strings.Join(draws, ", ") + " FROM " + s.numbers(rows) + ") AS a) AS b"
}

// open opens the table claims, unless the options name other rows.
func (s *server) open(t *testing.T, o database.Options) *database.Source {
	t.Helper()
	if o.Engine = s.engine; o.Query == "" {
		o.Table = cmp.Or(o.Table, "claims")
	}
	source, err := database.Open(t.Context(), s.DB, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return source
}

// fit returns a fit with its default intervals, on the data that read gives.
func fit(t *testing.T, read reader, m model.Model, settings *mle.Settings) (*mle.Result, error) {
	data, err := read(t.Context(), m.Uses())
	if err != nil {
		return nil, err
	}
	result, err := mle.Fit(t.Context(), m, data, settings)
	if err != nil {
		return result, err
	}
	return result.Intervals(t.Context(), data, nil)
}

// wantSame compares a fit in the database with that of the fetched rows.
func wantSame(t *testing.T, got, want *mle.Result) {
	t.Helper()
	counts := func(r *mle.Result) string {
		return fmt.Sprintf("%v %v N=%.10g censored=%.10g %v", r.Status, r.Names, r.N, r.Censored, []any{r.Rows, r.Skipped, r.OpenEnded, r.Clusters, r.Omitted, r.Weighted})
	}
	if counts(got) != counts(want) {
		t.Fatalf("got %s: %s\nwant %s: %s", counts(got), got.Message, counts(want), want.Message)
	}
	near := func(what string, got, want, slack float64) {
		if got != want && !(math.Abs(got-want) <= slack) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Errorf("%s is %v, want %v: off by %.2g times the slack", what, got, want, math.Abs(got-want)/slack)
		}
	}
	near("the log-likelihood", got.LogLik, want.LogLik, 1e-4)
	for i, name := range want.Names {
		if want.Status != mle.Converged {
			return
		}
		se, width := want.StdErrs[i], want.Upper[i]-want.Lower[i]
		if math.IsNaN(se) {
			se = width / 4
		}
		near(name, got.Estimates[i], want.Estimates[i], 1e-4*se+4e-16*math.Abs(want.Estimates[i]))
		near("the error of "+name, got.StdErrs[i], want.StdErrs[i], 1e-3*se)
		near("the lower end of "+name, got.Lower[i], want.Lower[i], 0.02*width)
		near("the upper end of "+name, got.Upper[i], want.Upper[i], 0.02*width)
	}
	for i, report := range want.Reports {
		near(report.Name, got.Reports[i].Estimate, report.Estimate, 1e-4*report.StdErr)
	}
}
