package runs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
)

// maxDeliveryFiles and maxDeliveryBytes bound what one delivery holds in memory, compressed.
const (
	maxDeliveryFiles = 200
	maxDeliveryBytes = 512 << 20
)

var (
	errOwnBooks     = refusal.New(refusal.Conflict, "books_are_own", `the service keeps its own books; to import another system's, set books.source = "files" on a new database`)
	errBooksRefused = refusal.New(refusal.Invalid, "books_refused", "the books cannot be used")
)

// BookRoles names the tables that outside books may have.
func BookRoles() []string { return slices.Clone(bookRoles) }

// Delivery is the files of outside books that come together. Add them, and give it to [Runner.ImportBooks].
type Delivery struct {
	From, To reconcile.Day
	Author   string
	// Dropped marks files from the inbox. They replace only their own tables, and also serve the days just before From
	// that have waited for them.
	Dropped bool

	files []exports.File
	bytes int
}

// Add takes a file of the table with that role. A table may have several.
func (d *Delivery) Add(role, name string, content io.Reader) error {
	if !slices.Contains(bookRoles, role) {
		return errBooksRefused.With("%.40q is no table; it must be one of %q", role, bookRoles)
	}
	file, err := original.Read(content)
	if err != nil {
		return errBooksRefused.With("%s did not arrive whole: %v", name, err)
	}
	if d.bytes += len(file.Content); d.bytes > maxDeliveryBytes || len(d.files) == maxDeliveryFiles {
		return errBooksRefused.With("one import takes at most %d files, of %d MiB in all when compressed", maxDeliveryFiles, maxDeliveryBytes>>20)
	}
	if slices.ContainsFunc(d.files, func(f exports.File) bool { return f.Role == role && f.Name == name }) {
		return errBooksRefused.With("two files of the %s are named %s; rename one", role, name)
	}
	d.files = append(d.files, exports.File{
		Export: Export{Role: role, Name: name, Bytes: file.Size, SHA256: file.SHA256, Digest: file.SHA256}, Packed: file.Packed,
	})
	return nil
}

// BooksReceipt says what became of a delivery.
type BooksReceipt struct {
	Books    []Export      `json:"books"`
	From     reconcile.Day `json:"from"`
	To       reconcile.Day `json:"to"`
	Repeated bool          `json:"repeated"` // they were in use already, so nothing changed
}

// ImportBooks keeps a delivery in place of the books before it, and has its days run. One that cannot be read changes
// nothing, and its errors are shown with its days.
func (r *Runner) ImportBooks(ctx context.Context, d *Delivery) (BooksReceipt, error) {
	if err := r.checkDelivery(d); err != nil {
		return BooksReceipt{}, err
	}
	read, err := r.tryBooks(ctx, d)
	if err == nil && d.Dropped && !read.FirstPaid.Before((d.To + 1).Start(r.zone)) { // its day is only inferred
		return BooksReceipt{}, errBooksRefused.With("it would be the books of %s, but its first payment is on %s; export a day once it has ended, "+
			"and name the file for it, as in orders-%[2]s.csv", d.To, reconcile.DayOf(read.FirstPaid))
	}
	if err != nil {
		_, failure := r.pool.Exec(ctx, `
			INSERT INTO refused_exports SELECT $1::date + n, $3 FROM generate_series(0, $2) n ON CONFLICT (day) DO UPDATE SET problem = $3`,
			d.From.String(), int(d.To-d.From), readable(err))
		return BooksReceipt{}, cmp.Or(failure, error(errBooksRefused.With("%s", readable(err))))
	}
	receipt := BooksReceipt{From: d.From, To: d.To}
	err = r.plan(ctx, func(tx pgx.Tx) (err error) {
		origin := exports.Imported
		if d.Dropped {
			origin = exports.Inbox
			if receipt.From, err = r.reachBack(ctx, tx, d, read); err != nil {
				return err
			}
		}
		for i := range d.files {
			e := &d.files[i].Export
			e.From, e.To, e.Origin, e.Author, e.ReceivedAt, e.Rows = receipt.From, d.To, origin, d.Author, r.now(), read.Inputs[i].Rows
		}
		if _, err := tx.Exec(ctx, `DELETE FROM refused_exports WHERE day BETWEEN $1 AND $2`, receipt.From.String(), d.To.String()); err != nil {
			return err
		}
		if receipt.Books, err = r.booksInUse(ctx, tx, d); err != nil || receipt.Books != nil {
			receipt.Repeated = true
			return err
		}
		if err := exports.Keep(ctx, tx, d.files); err != nil {
			return err
		}
		for _, file := range d.files {
			receipt.Books = append(receipt.Books, file.Export)
		}
		return r.startDays(ctx, tx, receipt.From, d.To)
	})
	return receipt, err
}

func (r *Runner) checkDelivery(d *Delivery) error {
	switch {
	case r.options.Outside == nil:
		return errOwnBooks
	case d.From == 0 || d.To < d.From:
		return errBooksRefused.With("give the books' date, or their first day and then their last")
	case d.To-d.From >= reconcile.MaxDays:
		return errBooksRefused.With("one import covers at most %d days", reconcile.MaxDays)
	case !d.Dropped && !slices.ContainsFunc(d.files, func(f exports.File) bool { return f.Role == reconcile.RoleOrders }):
		return errBooksRefused.With("the orders are missing: an import replaces all of a day's books")
	}
	return r.checkBegun(d.To)
}

// tryBooks takes a delivery through an engine with no statement, which finds what only the rows together show.
func (r *Runner) tryBooks(ctx context.Context, d *Delivery) (read exports.Read, err error) {
	reader, err := r.booksReader(ctx)
	if err != nil {
		return read, err
	}
	opened, err := reader.Open(d.files)
	if err != nil {
		return read, err
	}
	defer opened.Close()
	engine, err := reconcile.New(reconcile.Options{Day: d.To, Zone: r.zone, Books: opened.Tables(), Memory: wholeDayMemory})
	if err != nil {
		return read, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if read, err = opened.Feed(ctx, engine, d.From.Start(r.zone), (d.To + 1).Start(r.zone)); err == nil {
		_, err = engine.Finish(ctx)
	}
	return read, err
}

// reachBack gives the first of the days up to a dropped delivery's that wait for their books, as after a weekend,
// if its own payments go back as far.
func (r *Runner) reachBack(ctx context.Context, tx pgx.Tx, d *Delivery, read exports.Read) (reconcile.Day, error) {
	day := d.From
	for ; !read.FirstPaid.IsZero() && read.FirstPaid.Before(day.Start(r.zone)); day-- {
		var waits bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM run_days WHERE day = $1 AND skipped IS NULL)
			   AND NOT EXISTS (SELECT FROM exports WHERE last_day >= $1 AND first_day <= $1 AND role = $2 AND received_at >= $3)`,
			(day - 1).String(), d.files[0].Role, r.countsSince(day-1)).Scan(&waits)
		if err != nil || !waits {
			return day, err
		}
	}
	return day, nil
}

// booksInUse gives the same files if they count on each of the delivery's days already.
func (r *Runner) booksInUse(ctx context.Context, tx pgx.Tx, d *Delivery) (same []Export, err error) {
	for day := d.files[0].From; day <= d.To; day++ {
		if same, err = r.currentExports(ctx, tx, day); err != nil {
			return nil, err
		}
		same = slices.DeleteFunc(same, func(e Export) bool {
			return d.Dropped && !slices.ContainsFunc(d.files, func(f exports.File) bool { return f.Role == e.Role })
		})
		if !slices.EqualFunc(same, d.files, func(e Export, f exports.File) bool {
			return e.Role == f.Role && e.SHA256 == f.SHA256 && (d.Dropped || e.Origin == exports.Imported)
		}) {
			return nil, nil
		}
	}
	return same, nil
}

// RoleOf says which table of the books a file holds, by its columns. It is empty if the file holds none.
func (r *Runner) RoleOf(ctx context.Context, name string, content []byte) (string, error) {
	reader, err := r.booksReader(ctx)
	if err != nil {
		return "", err
	}
	return reader.RoleOf(name, content), nil
}
