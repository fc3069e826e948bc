package names_test

import (
	"context"
	"time"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reconcile"
)

func _(ctx context.Context, engine *reconcile.Engine, first, second *reconcile.Result) {
	for _, part := range []reconcile.Part{reconcile.PartAll, reconcile.PartOrders, reconcile.PartSettlement} {
		_ = reconcile.Options{Part: part}
	}
	var _ *reconcile.Result = reconcile.Merge(first, second)
	var _ *reconcile.Result = reconcile.Chain(first, second)

	must(must(statements.Open("bill.csv", statements.Options{})).Read(ctx, engine.NewFeed().Add))
	must(statements.FromBytes("bill.csv", []byte{}, statements.Options{}))

	options := fixtures.Options{Seed: 1, First: time.Now(), Days: 1, Orders: 100, Faults: 4, Settlement: true, Span: true}
	folder := must(fixtures.Generate(ctx, "days", options))[0]
	_ = []string{folder.Path, folder.Expected[0].Date, folder.Expected[0].Kind, folder.Expected[0].OrderID}
}
