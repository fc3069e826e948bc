package fsm_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/sql"
)

// A payment arrives after its order was cancelled, and is refunded.
func Example() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	defer pool.Close()
	if err := sql.Migrate(ctx, pool); err != nil {
		log.Panic(err)
	}

	machine := fsm.New(pool, fsm.Options{})
	must(machine.Adjust(ctx, fsm.Adjustment{ID: "delivery-1", SKU: "CUP", Quantity: 10}))
	must(machine.Place(ctx, fsm.NewOrder{ID: "SO0001", UserID: "u1", Amount: 1990, Currency: "CNY", Items: []fsm.Item{{SKU: "CUP", Quantity: 1}}}))
	must(machine.Apply(ctx, fsm.Cancel{OrderID: "SO0001"}))

	late := must(machine.Apply(ctx, fsm.Pay{Capture: fsm.Capture{
		OrderID: "SO0001", Channel: "wechat", Account: "wx", TransactionID: "4200000001", Amount: 1990, Currency: "CNY",
	}}))
	fmt.Println(late.Outcome, late.Order.Status, late.Order.Refunds[0].Amount, late.Order.Refunds[0].Status)
	// Prints: returning CANCELLED 1990 PENDING
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
