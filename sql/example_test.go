package sql_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/sql"
)

func ExampleMigrate() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Panic(err)
	}
	defer pool.Close()

	if err := sql.Migrate(ctx, pool); err != nil {
		log.Panic(err)
	}
	applied, latest, err := sql.Versions(ctx, pool)
	fmt.Println(applied == latest, err)
	// Prints: true <nil>
}
