package sql_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/local"
	"github.com/reconctl/reconctl/sql"
)

func ExampleMigrate() {
	ctx := context.Background()
	database, err := local.OpenTemporary(ctx, local.Options{NoSync: true}) // use your own server's URL instead
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = database.Close() }()
	pool, err := pgxpool.New(ctx, database.URL())
	if err != nil {
		log.Panic(err)
	}
	defer pool.Close()

	if err := sql.Migrate(ctx, pool); err != nil {
		log.Panic(err)
	}
	applied, latest, err := sql.Versions(ctx, pool)
	fmt.Println(applied == latest, err)
	// Output: true <nil>
}
