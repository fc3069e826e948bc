package jobs_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/jobs"
	"github.com/reconctl/reconctl/sql"
)

// A program that embeds the state machine queues its work for any `reconctl serve` on the same database.
func ExampleQueue_Enqueue() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	defer pool.Close()
	if err := sql.Migrate(ctx, pool); err != nil {
		log.Panic(err)
	}

	machine := fsm.New(pool, fsm.Options{Enqueue: must(jobs.NewQueue(pool)).Enqueue})
	must(machine.Adjust(ctx, fsm.Adjustment{ID: "delivery-1", SKU: "CUP", Quantity: 1}))
	must(machine.Place(ctx, fsm.NewOrder{ID: "SO0001", UserID: "u1", Amount: 1990, Currency: "CNY", Items: []fsm.Item{{SKU: "CUP", Quantity: 1}}}))
	must(machine.Apply(ctx, fsm.Pay{Capture: fsm.Capture{OrderID: "SO0001", Channel: "wechat", Account: "wx", TransactionID: "42", Amount: 1990, Currency: "CNY"}}))
	must(machine.Apply(ctx, fsm.RequestRefund{OrderID: "SO0001", RefundID: "RF0001", Amount: 990}))

	var kind string
	err := pool.QueryRow(ctx, `SELECT kind FROM river_job`).Scan(&kind)
	fmt.Println(kind, err)
	// Prints: send_refund <nil>
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
