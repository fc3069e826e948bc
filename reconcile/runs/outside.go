package runs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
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

// CheckDatabase refuses a database that has served the other kind of books. One that has this kind needs no lock,
// so a start does not wait for a run that is filing its tickets.
func (r *Runner) CheckDatabase(ctx context.Context) error {
	var claimed bool
	if err := r.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM books WHERE outside = $1)`, r.options.Outside != nil).Scan(&claimed); err != nil || claimed {
		return err
	}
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

// booksError is a reason why a day's outside books cannot be used. The day then waits, and holds up no other.
type booksError struct {
	error
	passing bool // it may end with no import: the source may come back, or the mapping be put right
}

// blameBooks makes an error a booksError, unless the work was only told to stop.
func blameBooks(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return booksError{err, true}
}

// readOutside reads and matches a whole day in one engine, since pairing by transaction id and by bank credit crosses orders.
// If the books cannot be used, a pass that had some stands. Otherwise the bills are taken alone, so that the carry goes on.
func (r *Runner) readOutside(ctx context.Context, task Task, p pass, held []bills.Bill, carry *reconcile.Carry) error {
	last, err := lastPass(ctx, r.pool, p.Day, true)
	if err != nil {
		return err
	}
	whole := &wholeDay{Runner: r, pass: p, held: held, carry: carry, unchanged: last.Fingerprint}
	defer func() { whole.found.close() }()
	books, err := r.booksOf(ctx, p.Day, held, carry)
	if err == nil {
		err = whole.match(ctx, books)
	}
	problem, unusable := errors.AsType[booksError](err)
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
func (r *Runner) noteBooks(ctx context.Context, tx pgx.Tx, whole *wholeDay, problem booksError) error {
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

// readable fits the errors of a file, which may quote it, into a status.
func readable(err error) string {
	return fmt.Sprintf("%.4000s", strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", "?"))
}
