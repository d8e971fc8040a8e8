package database_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/mle/mle"
	"github.com/mle/mle/database"
	"github.com/mle/mle/model"
)

func Example() {
	ctx := context.Background()
	db, err := sql.Open("pgx", "postgres://analyst@localhost/sales")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	source, err := database.Open(ctx, db, database.Options{Engine: database.PostgreSQL, Table: "claims"})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	amounts := model.Observed{Law: model.Gamma(), Value: "amount"}
	data, err := source.Read(ctx, amounts.Uses())
	if err != nil {
		log.Fatal(err)
	}
	fit, err := mle.Fit(ctx, amounts, data, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit, source.Cost())
}
