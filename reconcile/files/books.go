package files

import (
	"context"
	"errors"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
)

// openBooks opens the merchant's exports, and tells the engine which tables there are.
func (r *run) openBooks() error {
	mapping, err := books.LoadMapping(r.Mapping)
	if err != nil {
		return err
	}
	var errs []error
	open := func(kind books.Kind, paths []string) (opened []*books.File) {
		files, err := new(lister).list(paths...)
		errs = append(errs, err)
		for _, f := range files {
			file, err := books.Open(kind, f.path, mapping, r.tableOptions())
			if errs = append(errs, err); err == nil {
				file.ReadFlowTimes = r.last > r.first
				opened, r.inputs = append(opened, file), append(r.inputs, bookInput(kind, file))
			}
		}
		return opened
	}
	orders := open(books.Orders, r.Orders)
	given := reconcile.Books{
		Orders:     len(open(books.TopUps, r.TopUps))+len(orders) > 0,
		Items:      len(open(books.Items, r.Items)) > 0,
		Refunds:    len(open(books.Refunds, r.Refunds)) > 0,
		Stock:      len(open(books.Stock, r.Stock)) > 0,
		AllRefunds: r.Engine.Books.AllRefunds,
	}
	if !given.Items && len(orders) > 0 && !slices.ContainsFunc(orders, func(f *books.File) bool { return !f.HasGoods() }) {
		given.Items = true
		for _, file := range orders {
			file.ReadGoods = given.Stock // only the stock leg needs them
		}
	}
	r.Engine.Books = given
	return errors.Join(errs...)
}

func bookInput(kind books.Kind, file *books.File) *input {
	in := &input{Input: reconcile.Input{Role: string(kind), Name: file.Name, Bytes: file.Size}, file: file}
	in.feed = func(ctx context.Context, engine *reconcile.Engine) error {
		summary, err := file.Read(ctx, engine.AddBooks)
		for source, layout := range summary.Layouts {
			engine.DescribeOrders(source, layout)
		}
		in.Rows, in.Columns, in.Notes, in.gaps = summary.Rows, summary.Columns, summary.Notes, summary.Gaps
		return err
	}
	return in
}
