package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

const (
	// A bill that has not come is asked for every few minutes on the day after its own. After that, or once
	// the channel has said that there is none, it is asked for as often as WeChat Pay advises.
	soonAgain, laterAgain = 2 * time.Minute, 30 * time.Minute
	// The days for which a bill is asked for. The channels keep bills for three months,
	// and a merchant may not be allowed the fund flow at all.
	tradeBillDays, otherBillDays = 90, 7

	downloadsAtOnce = 4
	downloadTimeout = 15 * time.Minute
)

var errTradesInBooks = errors.New("the books have trades, so it is asked again")

// fetch asks the channels for a day's bills. What a person has imported is replaced only if it is empty and the bill is not.
func (r *Runner) fetch(ctx context.Context, task Task) error {
	age := reconcile.DayOf(r.now()) - task.Day
	stillAsked := func(a Account, kind bills.Kind, held *bills.Bill) bool {
		if a.FetchBill == nil {
			return false
		} else if held == nil && kind == bills.Trade {
			return age <= tradeBillDays
		}
		return age <= otherBillDays && (held == nil || held.Origin == bills.Presumed || held.Origin == bills.Imported && held.Rows == 0)
	}
	held, err := r.currentBills(ctx, r.pool, task.Day)
	if err != nil {
		return err
	}
	wanted := r.published(held, func(a Account, kind bills.Kind, held *bills.Bill) bool {
		return stillAsked(a, kind, held) || a.FetchBill != nil && task.Step == stepFetch && (held == nil || held.Origin != bills.Imported || held.Rows == 0)
	})
	var soon atomic.Bool
	var downloads errgroup.Group
	downloads.SetLimit(downloadsAtOnce)
	for i := range wanted {
		downloads.Go(func() error {
			if err := r.fetchBill(ctx, r.account(wanted[i].Account), bills.Kind(wanted[i].Kind), task.Day); err != nil {
				wanted[i].Problem = brief(err)
				soon.CompareAndSwap(false, age <= 1 && !errors.Is(err, errTradesInBooks))
			}
			return ctx.Err()
		})
	}
	if err := downloads.Wait(); err != nil {
		return err
	}
	problems := slices.DeleteFunc(wanted, func(w Awaited) bool { return w.Problem == "" })

	return r.complete(ctx, task, func(tx pgx.Tx) error {
		held, err := r.currentBills(ctx, tx, task.Day)
		if err != nil {
			return err
		}
		if len(r.published(held, stillAsked)) > 0 {
			wait := laterAgain
			if soon.Load() {
				wait = soonAgain
			}
			if err := putTask(ctx, tx, Task{Day: task.Day, Step: stepAwait}, r.now().Add(wait)); err != nil {
				return err
			}
		}
		// A bill that an earlier try stored before it was killed counts as new too.
		var newest, seen int64
		if len(held) > 0 {
			newest = held[len(held)-1].ID
		}
		err = tx.QueryRow(ctx, `
			UPDATE run_days SET problems = $2, last_bill = $3 WHERE day = $1 RETURNING (SELECT last_bill FROM run_days WHERE day = $1)`,
			task.Day.String(), problems, newest).Scan(&seen)
		if err != nil || task.Step == stepAwait && newest == seen {
			return err
		}
		return r.askForPass(ctx, tx, task.Day)
	})
}

func (r *Runner) fetchBill(ctx context.Context, a Account, kind bills.Kind, day reconcile.Day) error {
	asked := r.now()
	bill, file, err := download(ctx, a, kind, day, r.zone)
	if isNoBill(err) {
		if traded, failure := r.hasTrades(ctx, a.Name, day); failure != nil {
			return failure
		} else if traded {
			return fmt.Errorf("%w; %w", err, errTradesInBooks)
		}
		bill = bills.Bill{Account: a.Name, Kind: kind, From: day, To: day, Origin: bills.Fetched}
		if errors.Is(err, channels.ErrBillAbsent) {
			bill.Origin = bills.Presumed
		}
	} else if err != nil {
		return err
	}
	return r.plan(ctx, func(tx pgx.Tx) error {
		current, err := r.currentBills(ctx, tx, day)
		if held := bills.Find(current, a.Name, kind); err != nil || held != nil && !outranks(bill, *held) {
			return err
		}
		bill.MadeAt, bill.ReceivedAt = asked, r.now()
		return bills.Keep(ctx, tx, &bill, file.Packed)
	})
}

// outranks reports whether what a channel has just given takes the place of the bill that is held.
func outranks(fetched, held bills.Bill) bool {
	switch {
	case held.Origin == bills.Imported:
		return held.Rows == 0 && fetched.Rows > 0
	case fetched.Name == "": // a channel that no longer has a bill has not withdrawn it
		return held.Origin == bills.Presumed && fetched.Origin == bills.Fetched
	}
	return held.SHA256 != fetched.SHA256
}

func isNoBill(err error) bool {
	return errors.Is(err, channels.ErrNoTrades) || errors.Is(err, channels.ErrBillAbsent)
}

// Download asks an account's channel for one bill, and checks that it is whole, and of that merchant and day.
// It needs no database.
func Download(ctx context.Context, a Account, kind channels.BillKind, day reconcile.Day) (Bill, io.Reader, error) {
	bill, file, err := download(ctx, a, bills.Kind(kind), day, beijing.Zone)
	if err != nil {
		return bill, nil, err
	}
	content, err := file.Open()
	return bill, content, err
}

func download(ctx context.Context, a Account, kind bills.Kind, day reconcile.Day, zone *time.Location) (bills.Bill, original.File, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	file, err := original.Take(func(w io.Writer) error {
		return a.FetchBill(ctx, channels.BillRequest{Kind: channels.BillKind(kind), Day: day.Start(beijing.Zone)}, w)
	})
	if err != nil {
		return bills.Bill{}, file, err
	}
	extension := ".zip"
	if file.Gzipped {
		extension = ".csv"
	}
	found, err := bills.Inspect(ctx, fmt.Sprintf("%s-%s-%s%s", a.Name, kind, day, extension), file, zone)
	if err != nil {
		return bills.Bill{}, file, err
	}
	if found.Kind != kind {
		return bills.Bill{}, file, fmt.Errorf("%s is a %s bill", found.Name, found.Kind)
	}
	bill, err := found.Accept(a.Name, a.Channel, a.Merchant, day)
	bill.Origin = bills.Fetched
	return bill, file, err
}

// hasTrades reports whether the books call for a line in a day's bill. A refund that ran over midnight does,
// unless an earlier day's bill has it.
func (r *Runner) hasTrades(ctx context.Context, account string, day reconcile.Day) (bool, error) {
	if r.options.Outside != nil {
		accounts, err := tradedOutside(ctx, r.pool, day)
		return slices.Contains(accounts, account), err
	}
	trades, err := snapshot.TradesOf(ctx, r.pool, account, day.Start(beijing.Zone), (day + 1).Start(beijing.Zone))
	if trades.Any || err != nil {
		return trades.Any, err
	}
	unbilled := trades.Straddling
	for earlier := reconcile.DayOf(trades.Since.In(beijing.Zone)); earlier < day && len(unbilled) > 0; earlier++ {
		held, err := r.currentBills(ctx, r.pool, earlier)
		if bill := bills.Find(held, account, bills.Trade); bill != nil {
			var mu sync.Mutex
			err = bills.Read(ctx, r.pool, *bill, r.zone, func(lines arrow.Record) error {
				mu.Lock()
				defer mu.Unlock()
				for line := range reconcile.Rows[reconcile.Line](lines) {
					unbilled = slices.DeleteFunc(unbilled, func(id string) bool { return id == line.RefundID })
				}
				return nil
			})
		}
		if err != nil {
			return false, err
		}
	}
	return len(unbilled) > 0, nil
}
