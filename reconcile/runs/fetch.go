package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/snapshot"
)

const (
	// A bill that has not come is asked for every few minutes on the day after its own, and then each hour.
	soonAgain, laterAgain = 2 * time.Minute, time.Hour
	// The days for which a bill is asked for. The channels keep bills for three months,
	// and a merchant may not be allowed the fund flow at all.
	tradePatience, otherPatience = 90, 7

	downloadsAtOnce = 4
	downloadTimeout = 15 * time.Minute
)

// Awaited is a bill that has not come.
type Awaited struct {
	Account string `json:"account"`
	Kind    string `json:"kind"`              // trade or funds
	Problem string `json:"problem,omitempty"` // when it was last asked for
}

// currentBills gives the bills that count on a day. One that came before the day ended holds only a part of it,
// and counts only until then.
func (r *Runner) currentBills(ctx context.Context, db bills.DB, day reconcile.Day) ([]bills.Bill, error) {
	var since time.Time
	if end := (day + 1).Start(r.zone); !r.now().Before(end) {
		since = end
	}
	return bills.Current(ctx, db, day, since)
}

// published lists the bills that the channels publish for each day, and that want says are wanted.
func (r *Runner) published(held []bills.Bill, want func(kind bills.Kind, held *bills.Bill) bool) []Awaited {
	wanted := []Awaited{}
	for _, kind := range []bills.Kind{bills.Trade, bills.Funds} {
		for _, a := range r.options.Accounts {
			if a.FetchBill != nil && want(kind, bills.Find(held, a.Name, kind)) {
				wanted = append(wanted, Awaited{Account: a.Name, Kind: string(kind)})
			}
		}
	}
	return wanted
}

// fetch asks the channels for a day's bills. What a person has imported is never replaced.
func (r *Runner) fetch(ctx context.Context, task Task) error {
	age := reconcile.DayOf(r.now()) - task.Day
	stillAsked := func(kind bills.Kind, held *bills.Bill) bool {
		if held == nil && kind == bills.Trade {
			return age <= tradePatience
		}
		return age <= otherPatience && (held == nil || held.Origin == bills.Presumed)
	}
	held, err := r.currentBills(ctx, r.pool, task.Day)
	if err != nil {
		return err
	}
	wanted := r.published(held, func(kind bills.Kind, held *bills.Bill) bool {
		return stillAsked(kind, held) || task.Step == stepFetch && (held == nil || held.Origin != bills.Imported)
	})
	var downloads errgroup.Group
	downloads.SetLimit(downloadsAtOnce)
	for i := range wanted {
		downloads.Go(func() error {
			if err := r.fetchBill(ctx, r.account(wanted[i].Account), bills.Kind(wanted[i].Kind), task.Day); err != nil {
				wanted[i].Problem = brief(err)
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
			if age <= 1 && len(problems) > 0 {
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
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	bill, file, err := r.download(ctx, a, kind, day)
	if err != nil {
		return err
	}
	return r.plan(ctx, func(tx pgx.Tx) error {
		current, err := r.currentBills(ctx, tx, day)
		if err != nil {
			return err
		}
		// A channel that no longer has a bill has not withdrawn it.
		if held := bills.Find(current, a.Name, kind); held != nil && (held.Origin == bills.Imported || held.SHA256 == bill.SHA256 || file == nil) {
			return nil
		}
		bill.ReceivedAt = r.now()
		return bills.Keep(ctx, tx, &bill, file)
	})
}

// download gives no file for a day without trades.
func (r *Runner) download(ctx context.Context, a Account, kind bills.Kind, day reconcile.Day) (bills.Bill, *bills.File, error) {
	empty := bills.Bill{Account: a.Name, Kind: kind, From: day, To: day, Origin: bills.Fetched}
	var file bills.File
	start := day.Start(beijing.Zone)
	switch err := a.FetchBill(ctx, channels.BillRequest{Kind: channels.BillKind(kind), Day: start}, &file); {
	case errors.Is(err, channels.ErrNoTrades):
		return empty, nil, nil
	case errors.Is(err, channels.ErrBillAbsent):
		if traded, failure := r.hasTrades(ctx, a.Name, day); traded || failure != nil {
			return empty, nil, errors.Join(failure, fmt.Errorf("%w; the books have trades", err))
		}
		empty.Origin = bills.Presumed
		return empty, nil, nil
	case err != nil:
		return empty, nil, err
	}
	found, err := bills.Inspect(ctx, fmt.Sprintf("%s-%s-%s%s", a.Name, kind, day, file.Extension()), &file, r.zone)
	if err != nil {
		return empty, nil, err
	}
	if found.Kind != kind {
		return empty, nil, fmt.Errorf("%s is a %s bill", found.Name, found.Kind)
	}
	bill, err := found.Accept(a.Name, a.Channel, a.Merchant, day)
	bill.Origin = bills.Fetched
	return bill, &file, err
}

// hasTrades reports whether the books call for a line in a day's bill. A refund that ran over midnight does,
// unless the bill of the day before has it.
func (r *Runner) hasTrades(ctx context.Context, account string, day reconcile.Day) (bool, error) {
	traded, unbilled, err := snapshot.HasTrades(ctx, r.pool, account, day.Start(beijing.Zone), (day + 1).Start(beijing.Zone))
	if traded || len(unbilled) == 0 {
		return traded, err
	}
	held, err := r.currentBills(ctx, r.pool, day-1)
	if before := bills.Find(held, account, bills.Trade); before != nil {
		err = bills.Read(ctx, r.pool, *before, r.zone, func(lines arrow.Record) error {
			refundIDs := lines.Column(lines.Schema().FieldIndices("refund_id")[0])
			for i := range refundIDs.Len() {
				unbilled = slices.DeleteFunc(unbilled, func(id string) bool { return id == refundIDs.ValueStr(i) })
			}
			return nil
		})
	}
	return len(unbilled) > 0, err
}
