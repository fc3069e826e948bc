package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/reconcile"
)

// filesAtOnce lets a file that only one core can unpack be read beside others.
const filesAtOnce = 3

// input is an open file.
type input struct {
	reconcile.Input
	opening
	file    openFile
	channel string          // empty for books
	feed    *reconcile.Feed // likewise nil

	// Known once it has been read.
	imbalance error
	gaps      []string
	merchants []string
}

// join gives a statement its feed.
func (in *input) join(engine *reconcile.Engine) {
	if in.kind == "" && in.feed == nil {
		in.feed = engine.NewFeed()
	}
}

// describe tells the engine, and the input, what the file showed besides its rows.
func (r *run) describe(in *input, found *reading, engine *reconcile.Engine) error {
	in.Rows, in.Columns, in.Notes, in.From, in.To = found.rows, found.columns, found.notes, found.days.From, found.days.To
	in.imbalance, in.gaps, in.merchants = found.imbalance, found.gaps, found.merchants
	for source, layout := range found.layouts {
		engine.DescribeOrders(source, layout)
	}
	if in.feed == nil {
		return nil
	}
	statement := found.statement
	if statement.Account = in.Account; in.zone != nil {
		statement.Traits.Zone = cmp.Or(statement.Traits.Zone, in.zone)
	} else if found.zoneAssumed && r.ZoneIsDefault {
		return fmt.Errorf("%s does not say which zone its times are in; name it with --zone if it is the business's, or else with --statement-zone %s=ZONE", in.Name, in.Account)
	}
	if in.From == in.To { // one day by the channel's clock, which need not be the business's
		statement.From, statement.To = in.From, in.To
	}
	in.feed.Describe(statement)
	return nil
}

type inputs []*input

// read feeds every file to the engine, the largest first. A fault in one does not stop the others, so that all are listed.
func (all inputs) read(ctx context.Context, r *run, engine *reconcile.Engine, hash bool) error {
	errs := make([]error, len(all))
	var readers errgroup.Group
	readers.SetLimit(filesAtOnce)
	for _, in := range slices.SortedFunc(slices.Values(all), func(a, b *input) int { return cmp.Compare(b.Bytes, a.Bytes) }) {
		in.join(engine)
		readers.Go(func() error {
			found, err := in.file.read(ctx, r.reader.deliverer(in, engine))
			if err == nil {
				err = r.describe(in, found, engine)
			}
			if err == nil && hash {
				in.SHA256, err = in.file.SHA256()
			}
			errs[slices.Index(all, in)] = err
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	return errors.Join(errs...)
}

// checkCopies refuses a copy of a table's file, and one statement given for two accounts.
// The engine sees the repeats within an account itself.
func (all inputs) checkCopies() error {
	for i, in := range all {
		for _, other := range all[:i] {
			isStatement := in.channel != ""
			if in.Rows == 0 || in.Role != other.Role || in.Bytes != other.Bytes || isStatement && in.Account == other.Account {
				continue
			}
			ours, err := in.file.SHA256()
			theirs, otherErr := other.file.SHA256()
			switch err = cmp.Or(err, otherErr); {
			case err != nil:
				return err
			case ours != theirs:
			case isStatement:
				return fmt.Errorf("%s is a copy of %s: the statement is given twice; give the accounts %s and %s each their own",
					in.Name, other.Name, in.Account, other.Account)
			default:
				return fmt.Errorf("%s is a copy of %s; give it once, and check that no part of the export is missing", in.Name, other.Name)
			}
		}
	}
	return nil
}

// checkMerchants refuses to pool the bills of two merchant ids. A payment to any of a merchant's bank accounts pays an order, so those may be pooled.
func (all inputs) checkMerchants() error {
	firsts := map[[2]string]*input{}
	for _, in := range all {
		if len(in.merchants) == 0 || in.Role == reconcile.RoleBank {
			continue
		}
		account := [2]string{in.Account, in.channel}
		first := cmp.Or(firsts[account], in)
		firsts[account] = first
		if !slices.ContainsFunc(in.merchants, func(id string) bool { return slices.Contains(first.merchants, id) }) {
			return fmt.Errorf("%s is of merchant %s and %s of merchant %s, so they cannot both be the account %s; name an account for each, "+
				"as in --statement north=%s --statement south=%s, and give the orders an account column with those names",
				first.Name, first.merchants[0], in.Name, in.merchants[0], in.Account, first.Name, in.Name)
		}
	}
	return nil
}

// checkBalanced refuses the statements that disagree with their own totals, unless they are allowed.
func (all inputs) checkBalanced(allowed bool) error {
	var errs []error
	for _, in := range all {
		errs = append(errs, in.imbalance)
	}
	if err := errors.Join(errs...); err != nil && !allowed {
		return errors.Join(err, errors.New("to use a statement that does not balance, add --allow-unbalanced"))
	}
	return nil
}

func (all inputs) size() (bytes int64) {
	for _, in := range all {
		bytes += in.Bytes
	}
	return bytes
}

func (all inputs) described() []reconcile.Input {
	described := make([]reconcile.Input, len(all))
	for i, in := range all {
		described[i] = in.Input
	}
	return described
}

func (all inputs) close() {
	for _, in := range all {
		_ = in.file.Close() // only read
	}
}
