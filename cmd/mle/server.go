package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/mle/mle/database"
	"github.com/mle/mle/dataset"
	"github.com/mle/mle/model"
	"github.com/spf13/pflag"
	"github.com/trinodb/trino-go-client/trino"
	"golang.org/x/term"
)

// serverOptions say which rows of a database a command reads.
type serverOptions struct {
	// address is nil if the data is in files. No message quotes it, since it may hold a password.
	address *url.URL
	options database.Options
	// needsRows names what needs every row in memory, if anything does.
	needsRows string
	progress  bool
	stderr    io.Writer

	db     *sql.DB
	source *database.Source
}

var engines = map[string]database.Engine{"postgres": database.PostgreSQL, "postgresql": database.PostgreSQL, "trino": database.Trino}

func (o *serverOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.options.Table, "table", "", "read this `TABLE` of the database that DATA is the URL of")
	flags.StringVar(&o.options.Query, "query", "", "read the rows of this `SELECT` from that database")
	flags.IntVar(&o.options.MostCells, "fetch-limit", database.DefaultMostCells, "fetch at most `N` cells for what the database cannot sum")
	flags.BoolVar(&o.progress, "scans", term.IsTerminal(int(os.Stderr.Fd())), "name each scan of the database as it begins (default on a terminal)")
	flags.Lookup("scans").DefValue = "false"
}

func isURL(arg string) bool {
	scheme, _, found := strings.Cut(arg, "://")
	return found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\.`)
}

// check takes the address from the arguments, if they have one.
func (o *serverOptions) check(args []string, read *dataset.Options) (err error) {
	if !slices.ContainsFunc(args, isURL) {
		if o.options.Table != "" || o.options.Query != "" {
			return errors.New("--table and --query need a database, as in postgres://user@host/name or trino://user@host:8080/catalog/schema")
		}
		return nil
	}
	if len(args) > 1 {
		return errors.New("a database cannot be stacked with other data; a query can join its tables")
	}
	if o.address, err = url.Parse(args[0]); err != nil {
		return errors.New("the database's URL is malformed; a character such as @, / or # in a password must be escaped")
	}
	o.options.Engine = engines[o.address.Scheme]
	switch {
	case o.options.Engine == "":
		return fmt.Errorf("the URL begins with %s://, want postgres:// or trino://", o.address.Scheme)
	case (o.options.Table == "") == (o.options.Query == ""):
		return errors.New("a database needs either --table or --query")
	case o.options.MostCells < 1:
		return errors.New("--fetch-limit must be 1 or more")
	case !reflect.DeepEqual(*read, dataset.Options{Where: read.Where, DropMissing: read.DropMissing}):
		return errors.New("of the flags for reading files, only --where and --missing go with a database")
	}
	return nil
}

func (o *serverOptions) load(ctx context.Context, uses []model.Use, read *dataset.Options) (_ *model.Data, err error) {
	if o.source == nil {
		if err := o.open(ctx, read); err != nil {
			return nil, err
		}
	}
	get := o.source.Read
	if o.needsRows != "" {
		get = o.source.Fetch
	}
	data, err := get(ctx, uses)
	switch {
	case errors.Is(err, database.ErrMissing):
		return nil, fmt.Errorf("%w; --missing drop leaves those rows out", err)
	case errors.Is(err, database.ErrTooLarge):
		return nil, fmt.Errorf("%s needs every row in memory: %w", o.needsRows, err)
	}
	return data, err
}

func (o *serverOptions) open(ctx context.Context, read *dataset.Options) (err error) {
	connect := connectPostgreSQL
	if o.options.Engine == database.Trino {
		connect = connectTrino
	}
	if o.db, err = connect(*o.address); err != nil {
		return err
	}
	began := time.Now()
	o.options.Where, o.options.DropMissing = read.Where, read.DropMissing
	if o.progress {
		o.options.Progress = func(scan int, purpose string) {
			fmt.Fprintf(o.stderr, "mle: scan %d, at %.1f s: %s\n", scan, time.Since(began).Seconds(), purpose)
		}
	}
	o.source, err = database.Open(ctx, o.db, o.options)
	return err
}

func connectPostgreSQL(address url.URL) (*sql.DB, error) {
	config, err := pgx.ParseConfig(address.String())
	if err != nil { // its own text quotes the URL
		return nil, fmt.Errorf("the database's URL has a bad setting: %w", cmp.Or(errors.Unwrap(err), errors.New("see the driver's manual")))
	}
	// Each statement is sent once, and an interrupt must reach the server before the command ends.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: 5 * time.Second}
	}
	return stdlib.OpenDB(*config), nil
}

// connectTrino uses HTTPS where Trino's own client does: on port 443, with a password, or if asked to.
func connectTrino(address url.URL) (*sql.DB, error) {
	settings := address.Query()
	password, given := address.User.Password()
	if !given {
		password, given = os.LookupEnv("TRINO_PASSWORD")
	}
	catalog, schema, _ := strings.Cut(strings.Trim(address.Path, "/"), "/")
	server := url.URL{Scheme: "http", Host: address.Host, User: url.User(cmp.Or(address.User.Username(), os.Getenv("USER"), "mle"))}
	if given {
		server.User = url.UserPassword(server.User.Username(), password)
	}
	if given || address.Port() == "443" || settings.Get("SSL") == "true" {
		server.Scheme = "https"
	}
	config := trino.Config{ServerURI: server.String(), Source: "mle", Catalog: catalog, Schema: schema, SSLCertPath: settings.Get("SSLCertPath")}
	name, err := config.FormatDSN()
	if err != nil {
		return nil, fmt.Errorf("the database's URL has a bad setting: %w", err)
	}
	return sql.Open("trino", name)
}

// cost returns what the database was asked, or nil if there is none.
func (o *serverOptions) cost() *database.Cost {
	if o.source == nil {
		return nil
	}
	return new(o.source.Cost())
}

func (o *serverOptions) close() {
	if o.source != nil {
		o.source.Close()
	}
	if o.db != nil {
		o.db.Close()
	}
}
