package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
	"github.com/reconctl/reconctl/reconcile/runs/sqlbooks"
)

var errOtherBooks = refusal.New(refusal.Conflict, "other_kind_of_books", "the database is of another kind of books")

// Outside describes the books of a merchant that keeps its own order system.
type Outside struct {
	Mapping                      string           // the path of a mapping file, which is read at each use; may be empty
	Encoding, Decimal, DateOrder string           // what a file may leave open, as for the file command
	Database                     *sqlbooks.Source // nil if the books come only as files
}

// Export is a file of outside books that was accepted.
type Export = exports.Export

// CheckDatabase refuses a database that has served the other kind of books.
func (r *Runner) CheckDatabase(ctx context.Context) error {
	return r.plan(ctx, func(tx pgx.Tx) error {
		_, err := r.claimDatabase(ctx, tx)
		return err
	})
}

// claimDatabase records the kind of books, and gives the day on which that was first done. An unused database may change its kind.
func (r *Runner) claimDatabase(ctx context.Context, tx pgx.Tx) (since reconcile.Day, _ error) {
	wanted := r.options.Outside != nil
	var outside, used bool
	err := tx.QueryRow(ctx, `
		SELECT coalesce((SELECT outside FROM books), false), coalesce((SELECT since - 'epoch'::date FROM books), 0),
		       EXISTS (SELECT FROM run_days) OR EXISTS (SELECT FROM orders) OR EXISTS (SELECT FROM payments)
		       OR EXISTS (SELECT FROM stock) OR EXISTS (SELECT FROM wallet_balances)`).Scan(&outside, &since, &used)
	switch {
	case err != nil || outside == wanted && since != 0:
		return since, err
	case used && outside && !wanted:
		return 0, errOtherBooks.With("this database reconciles another system's books; give the configuration its [books] section, or use a new database")
	case used && wanted && !outside:
		return 0, errOtherBooks.With("this database holds the order service's own books; take [books] out of the configuration, or use a new database")
	}
	since = reconcile.DayOf(r.now())
	_, err = tx.Exec(ctx, `INSERT INTO books (outside, since) VALUES ($1, $2) ON CONFLICT (only_row) DO UPDATE SET outside = $1, since = $2`,
		wanted, since.String())
	return since, err
}

// booksProblem is a reason why a day's outside books cannot be used. The day then waits, and holds up no other.
type booksProblem struct {
	error
	passing bool // it may end with no import: the source may come back, or the mapping be put right
}

// blameBooks makes an error a booksProblem, unless the work was only told to stop.
func blameBooks(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return booksProblem{err, true}
}

// readOutside reads and matches a whole day in one engine, since pairing by transaction id and by bank credit crosses orders.
// If the books cannot be used, a pass that had some stands. Otherwise the bills are taken alone, so that the carry goes on.
func (r *Runner) readOutside(ctx context.Context, task Task, p pass, held []bills.Bill, carry *reconcile.Carry) error {
	last, err := lastPass(ctx, r.pool, p.Day, true)
	if err != nil {
		return err
	}
	whole := &wholeDay{Runner: r, pass: p, held: held, carry: carry, unchanged: last.Fingerprint}
	books, err := r.booksOf(ctx, p.Day, held, carry)
	if err == nil {
		err = whole.match(ctx, books)
	}
	problem, unusable := errors.AsType[booksProblem](err)
	if unusable {
		whole.Fingerprint, err = last.Fingerprint, nil
		if len(last.Exports) == 0 {
			err = whole.match(ctx, nil)
		}
	}
	if err != nil {
		return err
	}
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		if err := r.noteBooks(ctx, tx, whole, problem); err != nil {
			return err
		}
		if whole.Fingerprint != last.Fingerprint {
			if err := whole.found.keepAsPart(ctx, tx, p, 0); err != nil {
				return err
			}
		}
		return r.proceed(ctx, tx, task, whole.pass, 0, -1)
	})
}

// noteBooks records what the books said of the day, or why they could not be used, and what must be asked for again.
func (r *Runner) noteBooks(ctx context.Context, tx pgx.Tx, whole *wholeDay, problem booksProblem) error {
	var text string
	if problem.error != nil {
		text = readable(problem)
	}
	_, err := tx.Exec(ctx, `UPDATE run_days SET books_problem = $2, traded = coalesce($3, traded) WHERE day = $1`, whole.Day.String(), text, whole.traded)
	if err == nil && whole.disbelieved {
		err = putTask(ctx, tx, Task{Day: whole.Day, Step: stepAwait}, r.now().Add(laterAgain))
	}
	switch age := reconcile.DayOf(r.now()) - whole.Day; {
	case err != nil:
	case !problem.passing || age > tradeBillDays:
		_, err = tx.Exec(ctx, `DELETE FROM run_tasks WHERE day = $1 AND step = 'reread'`, whole.Day.String())
	case age <= 1:
		err = putTask(ctx, tx, Task{Day: whole.Day, Step: stepReread}, r.now().Add(rereadSoon))
	default:
		err = putTask(ctx, tx, Task{Day: whole.Day, Step: stepReread}, r.now().Add(laterAgain))
	}
	return err
}

// reread tries a day's books again once no pass is under way, since asking for one starts the later days' afresh.
func (r *Runner) reread(ctx context.Context, task Task) error {
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		var busy bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM run_tasks WHERE day > $1 AND stage IS NOT NULL AND (claim IS NOT NULL OR step <> 'read'))`,
			task.Day.String()).Scan(&busy)
		if err != nil {
			return err
		} else if busy {
			return putTask(ctx, tx, task, r.now().Add(lease))
		}
		return r.askForPass(ctx, tx, task.Day)
	})
}

func tradedOutside(ctx context.Context, db bills.DB, day reconcile.Day) (accounts []string, err error) {
	err = db.QueryRow(ctx, `SELECT (SELECT traded FROM run_days WHERE day = $1)`, day.String()).Scan(&accounts)
	return accounts, err
}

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
		return booksProblem{error: errors.New("no export of the orders has come")}
	} else if slices.ContainsFunc(current, func(e Export) bool { return e.Origin == exports.Imported }) {
		return nil
	}
	before, err := r.currentExports(ctx, r.pool, day-1)
	if i := slices.IndexFunc(before, func(e Export) bool { return !has(e.Role) }); i >= 0 {
		return booksProblem{error: fmt.Errorf("the day before had an export of %s, and none has come; to do without, use `reconctl books import`", before[i].Role)}
	}
	return err
}

// queryBooks copies a day's rows from the merchant's database, and keeps them unless they are the ones that it has.
func (r *Runner) queryBooks(ctx context.Context, day reconcile.Day, kept []Export, held []bills.Bill, carry *reconcile.Carry) ([]exports.File, error) {
	reader, err := r.booksReader()
	if err != nil {
		return nil, blameBooks(ctx, err)
	}
	asked := r.now()
	files, err := reader.Query(ctx, *r.options.Outside.Database, day, asked, func(named *exports.Named) error {
		named.Carry(carry)
		for _, bill := range held {
			if bill.Kind != bills.Funds {
				if err := bills.Read(ctx, r.pool, bill, r.zone, named.Statement); err != nil {
					return err
				}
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

func (r *Runner) booksReader() (*exports.Reader, error) {
	return r.options.Outside.reader(r.options.Accounts, r.zone)
}

func (o *Outside) reader(accounts []Account, zone *time.Location) (*exports.Reader, error) {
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
	return exports.NewReader(o.Mapping, table.Options{Encoding: o.Encoding, Decimal: o.Decimal, DateOrder: o.DateOrder, Zone: zone}, renamed)
}

// Try reads the mapping and, if there is a database, runs each of its queries for one row and reads that.
func (o *Outside) Try(ctx context.Context, now time.Time) error {
	reader, err := o.reader(nil, now.Location())
	if err != nil || o.Database == nil {
		return err
	}
	return reader.Try(ctx, *o.Database, now)
}

// readable fits the errors of a file, which may quote it, into a status.
func readable(err error) string {
	return fmt.Sprintf("%.4000s", strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", "?"))
}
