package files

import (
	"context"
	"errors"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
)

// openBooks opens the merchant's exports, and tells the engine which tables there are.
func (r *run) openBooks(ctx context.Context) (err error) {
	if r.reader.mapping, err = books.LoadMapping(r.Mapping); err != nil {
		return err
	}
	var errs []error
	open := func(kind books.Kind, paths []string) (opened []*bookFile) {
		files, err := (&lister{cluster: r.Cluster}).list(ctx, paths...)
		errs = append(errs, err)
		for _, f := range files {
			in := &input{opening: f.opening()}
			in.kind, in.readFlowTimes = kind, r.last > r.first
			file, err := r.reader.openBook(&in.opening, r.content(ctx, &in.opening), r.withProgress())
			if errs = append(errs, err); err == nil {
				in.file, in.Input = file, reconcile.Input{Role: string(kind), Name: file.Name, Bytes: file.Size}
				opened, r.inputs = append(opened, file), append(r.inputs, in)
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
	if !given.Items && len(orders) > 0 && !slices.ContainsFunc(orders, func(f *bookFile) bool { return !f.HasGoods() }) {
		given.Items = true
		for _, file := range orders {
			file.opening.readGoods = given.Stock // only the stock leg needs them
		}
	}
	r.Engine.Books = given
	return errors.Join(errs...)
}
