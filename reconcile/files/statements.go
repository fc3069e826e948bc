package files

import (
	"cmp"
	"context"
	"errors"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
)

func (r *run) openStatements(context.Context) error {
	options := statements.Options(r.tableOptions())
	options.Encoding = "" // it is meant for the books: a channel's bill has an encoding of its own
	var errs []error
	var all lister
	for _, given := range r.Statements {
		account, path := splitAccount(given)
		files, err := all.list(path)
		errs = append(errs, err)
		for _, f := range files {
			file, err := statements.Open(f.path, options)
			if errs = append(errs, err); err == nil {
				r.inputs = append(r.inputs, statementInput(account, file))
			}
		}
	}
	return errors.Join(errs...)
}

// period is the days of a statement or of a run. It is zero if they are not known.
type period struct {
	From reconcile.Day `json:"from"`
	To   reconcile.Day `json:"to"`
}

func (r *run) isOtherDays(p period) bool { return p.From != 0 && (p.To < r.first || p.From > r.last) }

func span(from, to reconcile.Day) string {
	if to <= from {
		return from.String()
	}
	return from.String() + " to " + to.String()
}

func statementInput(account string, file *statements.File) *input {
	in := &input{file: file, channel: file.Channel, Input: reconcile.Input{
		Role: roleOf(file.Covers), Name: file.Name, Account: cmp.Or(account, file.Channel), Format: file.Format, Bytes: file.Size,
	}}
	in.feed = func(ctx context.Context, engine *reconcile.Engine) error {
		feed := engine.NewFeed()
		summary, err := file.Read(ctx, feed.Add)
		if err != nil {
			return err
		}
		statement := summary.Statement(in.Account)
		if summary.From == summary.To { // one day by the channel's clock, which need not be the business's
			statement.From, statement.To = summary.From, summary.To
		}
		feed.Describe(statement)
		in.Rows, in.Columns, in.Notes, in.From, in.To = summary.Rows(), summary.Columns, summary.Notes, summary.From, summary.To
		in.imbalance, in.merchants = summary.Err(), summary.Merchants
		return nil
	}
	return in
}

func roleOf(covers reconcile.Coverage) string {
	switch {
	case covers&reconcile.CoversBank != 0:
		return reconcile.RoleBank
	case covers&reconcile.CoversTrades == 0:
		return reconcile.RoleFunds
	}
	return reconcile.RoleStatement
}
