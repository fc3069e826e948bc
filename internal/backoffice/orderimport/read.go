package orderimport

import (
	"context"
	"errors"
	"fmt"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
)

// read lets the engine add up each order's rows, so that an export means here what it means to a reconciliation.
func (in *importer) read(ctx context.Context, give func(reconcile.BookedOrder)) (err error) {
	mapping, err := books.LoadMapping(in.Mapping)
	if err != nil {
		return err
	}
	engine, err := reconcile.New(reconcile.Options{
		Day: reconcile.DayOf(in.Now().In(in.Table.Zone)), Zone: in.Table.Zone,
		Books: reconcile.Books{Orders: true, Items: true, Refunds: len(in.Refunds) > 0},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	for _, table := range []struct {
		kind  books.Kind
		paths []string
	}{{books.Orders, in.Orders}, {books.Items, in.Items}, {books.Refunds, in.Refunds}} {
		for _, path := range table.paths {
			if err := in.feed(ctx, engine, table.kind, path, mapping); err != nil {
				return err
			}
		}
	}
	return engine.EachOrder(ctx, give)
}

func (in *importer) feed(ctx context.Context, engine *reconcile.Engine, kind books.Kind, path string, mapping *books.Mapping) (err error) {
	file, err := books.Open(kind, path, mapping, in.Table)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	file.ReadGoods = len(in.Items) == 0
	summary, err := file.Read(ctx, engine.AddBooks)
	switch {
	case err != nil:
		return err
	case len(summary.Gaps) > 0:
		return fmt.Errorf("nothing was imported, because part of a file could not be read: %s", summary.Gaps[0])
	}
	for source, layout := range summary.Layouts {
		engine.DescribeOrders(source, layout)
	}
	if in.receipt.Notes = append(in.receipt.Notes, summary.Notes...); kind != books.Orders {
		return nil
	}
	return file.ReadBuyers(ctx, in.UserColumn, in.buyers)
}
