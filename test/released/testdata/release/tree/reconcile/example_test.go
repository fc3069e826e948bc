package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/reconctl/reconctl/reconcile"
)

func Example() {
	noon := time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	engine, err := reconcile.New(reconcile.Options{Day: reconcile.DayOf(noon), Zone: time.UTC, Books: reconcile.Books{Orders: true}})
	if err != nil {
		log.Fatal(err)
	}

	var orders reconcile.OrderBatch
	orders.Append(&reconcile.Order{
		OrderID: "SO1", Status: reconcile.OrderPaid, Account: "wallet", Currency: "CNY", Amount: 1990, PaidAt: noon.Unix(), Row: 2,
	})
	var lines reconcile.LineBatch
	lines.Append(&reconcile.Line{
		OrderID: "SO1", TransactionID: "T1", Kind: reconcile.LinePayment, Currency: "CNY", Amount: 199, Time: noon.Unix(), Row: 5,
	})
	bill := engine.NewFeed()
	bill.Describe(reconcile.Statement{Name: "bill", Channel: "wallet", Covers: reconcile.CoversTrades})
	if err := errors.Join(engine.AddBooks(orders.Record("orders")), bill.Add(lines.Record("bill"))); err != nil {
		log.Fatal(err)
	}

	result, err := engine.Finish(context.Background())
	if err := errors.Join(err, engine.Close()); err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Kind, f.OrderID, f.Amount, f.Side, f.Books.Source, f.Statement.Source)
	}
	// Output: AMOUNT_MISMATCH SO1 1791 short orders:2 bill:5
}
