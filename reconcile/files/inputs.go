package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
)

// filesAtOnce lets a file that only one core can unpack be read beside others.
const filesAtOnce = 3

// input is an open file.
type input struct {
	reconcile.Input
	file interface {
		SHA256() (string, error)
		Close() error
	}
	feed      func(context.Context, *reconcile.Engine) error
	imbalance error
}

type inputs []*input

// open opens every file before any is read, so that the faults of all their headers are listed together.
func (job *Job) open() (opened inputs, _ error) {
	mapping, err := books.LoadMapping(job.Mapping)
	if err != nil {
		return nil, err
	}
	var errs []error
	keep := func(in *input, err error) {
		if errs = append(errs, err); err == nil {
			opened = append(opened, in)
		}
	}
	paths := map[books.Kind]string{books.Orders: job.Orders, books.Items: job.Items, books.Refunds: job.Refunds, books.Stock: job.Stock}
	for _, kind := range books.Kinds {
		if paths[kind] != "" {
			keep(job.openBook(kind, paths[kind], mapping))
		}
	}
	var seen []string
	for _, given := range job.Statements {
		account, path := splitAccount(given)
		files, err := statements.List(path)
		errs = append(errs, err)
		for _, file := range files {
			switch {
			case err != nil:
			case slices.ContainsFunc(seen, func(other string) bool { return sameFile(file, other) }):
				errs = append(errs, fmt.Errorf("%s: the statement is given twice; give it once", file))
			default:
				seen = append(seen, file)
				keep(job.openStatement(account, file))
			}
		}
	}
	return opened, errors.Join(errs...)
}

// splitAccount reads [ACCOUNT=]PATH. A path that exists is taken whole, even with an = in it.
func splitAccount(given string) (account, path string) {
	account, path, named := strings.Cut(given, "=")
	if _, err := os.Stat(given); err == nil || !named {
		return "", given
	}
	return account, path
}

func (job *Job) openBook(kind books.Kind, path string, mapping *books.Mapping) (*input, error) {
	file, err := books.Open(kind, path, mapping, job.Table)
	if err != nil {
		return nil, err
	}
	file.ReadFlowTimes = job.Engine.LastDay > job.Engine.Day
	in := &input{Input: reconcile.Input{Role: string(kind), Name: file.Name, Bytes: file.Size}, file: file}
	in.feed = func(ctx context.Context, engine *reconcile.Engine) error {
		summary, err := file.Read(ctx, engine.AddBooks)
		in.Rows, in.Columns, in.Notes = summary.Rows, summary.Columns, summary.Notes
		return err
	}
	return in, nil
}

func (job *Job) openStatement(account, path string) (*input, error) {
	options := statements.Options(job.Table)
	options.Encoding = "" // it is meant for the books: a channel's bill has an encoding of its own
	file, err := statements.Open(path, options)
	if err != nil {
		return nil, err
	}
	in := &input{file: file, Input: reconcile.Input{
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
		in.Rows, in.Columns, in.Notes, in.imbalance = summary.Rows(), summary.Columns, summary.Notes, summary.Err()
		return nil
	}
	return in, nil
}

func roleOf(covers reconcile.Coverage) string {
	switch {
	case covers&reconcile.CoversBank != 0:
		return reconcile.RoleBank
	case covers&reconcile.CoversFunds != 0:
		return reconcile.RoleFunds
	}
	return reconcile.RoleStatement
}

// read feeds every file to the engine, the largest first. A fault in one does not stop the others, so that all are listed.
func (all inputs) read(ctx context.Context, engine *reconcile.Engine, hash bool) error {
	errs := make([]error, len(all))
	var readers errgroup.Group
	readers.SetLimit(filesAtOnce)
	for _, in := range slices.SortedFunc(slices.Values(all), func(a, b *input) int { return cmp.Compare(b.Bytes, a.Bytes) }) {
		readers.Go(func() error {
			err := in.feed(ctx, engine)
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

// checkCopies refuses one statement given for two accounts. The engine sees only the repeats within an account.
func (all inputs) checkCopies() error {
	for i, in := range all {
		for _, other := range all[:i] {
			if in.Format == "" || in.Rows == 0 || in.Account == other.Account || in.Format != other.Format || in.Bytes != other.Bytes {
				continue
			}
			ours, err := in.file.SHA256()
			theirs, otherErr := other.file.SHA256()
			if err = cmp.Or(err, otherErr); err != nil {
				return err
			}
			if ours == theirs {
				return fmt.Errorf("%s is a copy of %s: the statement is given twice; give the accounts %s and %s each their own",
					in.Name, other.Name, in.Account, other.Account)
			}
		}
	}
	return nil
}

// checkBalanced refuses the statements that disagree with their own totals or, if they are allowed, warns of them.
func (all inputs) checkBalanced(allowed bool) (warnings []reconcile.Warning, _ error) {
	var errs []error
	for _, in := range all {
		if in.imbalance != nil {
			errs = append(errs, in.imbalance)
			warnings = append(warnings, reconcile.Warning{
				Code: reconcile.WarnUnbalanced, Account: in.Account, File: in.Name,
				Text: fmt.Sprintf("%s does not balance, and was used all the same: %v", in.Name, in.imbalance),
			})
		}
	}
	if len(errs) > 0 && !allowed {
		return nil, errors.Join(append(errs, errors.New("to use a statement that does not balance, add --allow-unbalanced"))...)
	}
	return warnings, nil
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
