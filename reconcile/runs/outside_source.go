package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
)

func (r *Runner) currentExports(ctx context.Context, db bills.DB, day reconcile.Day) ([]Export, error) {
	return exports.Current(ctx, db, day, r.countsSince(day))
}

// booksOf gives a day's books: what was given for it as files or else, if there is a database, what that says now.
func (r *Runner) booksOf(ctx context.Context, day reconcile.Day, held []bills.Bill, carry *reconcile.Carry) ([]exports.File, error) {
	current, err := r.currentExports(ctx, r.pool, day)
	if err != nil {
		return nil, err
	}
	given := slices.ContainsFunc(current, func(e Export) bool { return e.Origin != exports.Queried })
	if !given && r.options.Outside.Database != nil {
		return r.queryBooks(ctx, day, current, held, carry)
	}
	if err := r.checkAllTablesCame(ctx, day, current); err != nil {
		return nil, err
	}
	files := make([]exports.File, len(current))
	for i, export := range current {
		files[i].Export = export
		if files[i].Packed, err = exports.Load(ctx, r.pool, export); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// checkAllTablesCame waits for the orders and, since the inbox takes tables one by one, for the others that the day before had.
func (r *Runner) checkAllTablesCame(ctx context.Context, day reconcile.Day, current []Export) error {
	has := func(role string) bool {
		return slices.ContainsFunc(current, func(e Export) bool { return e.Role == role })
	}
	if !has(reconcile.RoleOrders) {
		return booksError{error: errors.New("no export of the orders has come")}
	} else if slices.ContainsFunc(current, func(e Export) bool { return e.Origin == exports.Imported }) {
		return nil
	}
	before, err := r.currentExports(ctx, r.pool, day-1)
	if i := slices.IndexFunc(before, func(e Export) bool { return !has(e.Role) }); i >= 0 {
		return booksError{error: fmt.Errorf("the day before had an export of %s, and none has come; to do without, use `reconctl books import`", before[i].Role)}
	}
	return err
}

// queryBooks copies a day's rows from the merchant's database, and keeps them unless they are the ones that it has.
func (r *Runner) queryBooks(ctx context.Context, day reconcile.Day, kept []Export, held []bills.Bill, carry *reconcile.Carry) ([]exports.File, error) {
	reader, err := r.booksReader(ctx)
	if err != nil {
		return nil, blameBooks(ctx, err)
	}
	asked := r.now()
	files, err := reader.Query(ctx, *r.options.Outside.Database, day, asked, func(named *exports.Named) error {
		if err := named.Carry(carry); err != nil {
			return err
		}
		for _, bill := range held {
			if bill.Kind == bills.Funds {
				continue
			}
			scope, own := r.options.Rules.AccountScopes[bill.Account]
			if !own {
				scope = r.options.Rules.Scope
			}
			err := bills.Read(ctx, r.pool, bill, r.zone, func(record arrow.Record) error {
				named.Statement(record, scope)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, blameBooks(ctx, err)
	}
	if !slices.EqualFunc(kept, files, func(e Export, f exports.File) bool { return e.Role == f.Role && e.Digest == f.Digest }) {
		return files, pgx.BeginFunc(ctx, r.pool, func(tx pgx.Tx) error { return exports.Keep(ctx, tx, files) })
	}
	for i := range files { // the same rows may have come in another order
		files[i].Export = kept[i]
		if files[i].Packed, err = exports.Load(ctx, r.pool, kept[i]); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r *Runner) booksReader(ctx context.Context) (*exports.Reader, error) {
	mapping, err := r.Mapping(ctx)
	if err != nil {
		return nil, err
	}
	return r.options.Outside.reader(mapping, r.options.Accounts, r.zone)
}

func (o *Outside) tableOptions(zone *time.Location) table.Options {
	return table.Options{Encoding: o.Encoding, Decimal: o.Decimal, DateOrder: o.DateOrder, Zone: zone}
}

func (o *Outside) reader(mapping string, accounts []Account, zone *time.Location) (*exports.Reader, error) {
	// Exports name channels. Where one account is meant, its own name takes the channel's place.
	byChannel := map[string][]string{}
	for _, a := range accounts {
		byChannel[a.Channel] = append(byChannel[a.Channel], a.Name)
	}
	renamed := map[string]string{}
	for channel, names := range byChannel {
		if len(names) == 1 && !slices.ContainsFunc(accounts, func(a Account) bool { return a.Name == channel }) {
			renamed[channel] = names[0]
		}
	}
	return exports.NewReader(mapping, o.tableOptions(zone), renamed)
}

// Try reads the mapping and, if there is a database, runs each of its queries for one row and reads that.
func (o *Outside) Try(ctx context.Context, now time.Time) error {
	mapping, err := books.Amend(o.Mapping)
	if err != nil {
		return err
	}
	reader, err := o.reader(mapping, nil, now.Location())
	if err != nil || o.Database == nil {
		return err
	}
	return reader.Try(ctx, *o.Database, now)
}
