package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/original"
)

var (
	errBillRefused     = refusal.New(refusal.Invalid, "bill_refused", "the statement cannot be used")
	errBillHasTrades   = refusal.New(refusal.Conflict, "bill_has_trades", "the bill that is in use has trades")
	errNoBill          = refusal.New(refusal.NotFound, "statement_not_found", "there is no such statement")
	errNotWithdrawable = refusal.New(refusal.Conflict, "not_withdrawable", "only an import that still stands can be withdrawn")
)

// Bill is a statement that was accepted. One with no name declares a day without trades.
type Bill = bills.Bill

// Import is a statement that a person brings: a channel's trade or fund-flow bill of one day, or a provider's or a bank's of any days.
type Import struct {
	Name    string
	Content io.Reader     // nil declares that the account had no trades on the day
	Account string        // needed if the file fits several accounts
	Day     reconcile.Day // needed if the file does not show it; one of another day is refused
	Author  string
}

// Receipt says what became of an import.
type Receipt struct {
	Bill     Bill            `json:"bill"`
	Repeated bool            `json:"repeated"` // it was in use already, so nothing changed
	Days     []reconcile.Day `json:"days"`     // that will now run again
}

// Import keeps a statement in place of any before it, and has the days that it covers run again.
func (r *Runner) Import(ctx context.Context, in Import) (Receipt, error) {
	var file original.File
	if in.Content != nil {
		var err error
		if file, err = original.Read(in.Content); err != nil {
			return Receipt{}, errBillRefused.With("%s did not arrive whole: %v", in.Name, err)
		}
	}
	bill, err := r.identify(ctx, in, file)
	if err != nil {
		return Receipt{}, cmp.Or(ctx.Err(), error(errBillRefused.With("%v", err)))
	}
	bill.Origin, bill.Author, bill.ReceivedAt = bills.Imported, in.Author, r.now()
	if in.Content == nil || !bill.ReceivedAt.Before(bills.End(bill, r.account(bill.Account).Channel, r.zone)) {
		bill.MadeAt = bill.ReceivedAt
	}
	receipt := Receipt{Days: []reconcile.Day{}}
	err = r.plan(ctx, func(tx pgx.Tx) error {
		if held, err := r.inUse(ctx, tx, bill); held != nil || err != nil {
			receipt.Bill, receipt.Repeated = *cmp.Or(held, &bill), true
			return err
		}
		if err := r.checkHidesNothing(ctx, tx, bill); err != nil {
			return err
		}
		if err := bills.Keep(ctx, tx, &bill, file.Packed); err != nil {
			return err
		}
		days, err := daysOf(ctx, tx, bill)
		for _, day := range days {
			err = cmp.Or(err, r.askForPass(ctx, tx, day))
		}
		receipt.Bill, receipt.Days = bill, days
		return err
	})
	return receipt, err
}

// daysOf gives those of a bill's days that were started and are not skipped.
func daysOf(ctx context.Context, tx pgx.Tx, bill Bill) ([]reconcile.Day, error) {
	rows, _ := tx.Query(ctx, `SELECT day - 'epoch'::date FROM run_days WHERE day BETWEEN $1 AND $2 AND skipped IS NULL ORDER BY day`,
		bill.From.String(), bill.To.String())
	return pgx.CollectRows(rows, pgx.RowTo[reconcile.Day])
}

// checkHidesNothing refuses an empty bill in place of one with rows, since that would settle every ticket that rests on them.
func (r *Runner) checkHidesNothing(ctx context.Context, tx pgx.Tx, bill Bill) error {
	if bill.Rows > 0 || bill.Kind == bills.Bank {
		return nil
	}
	current, err := r.currentBills(ctx, tx, bill.From)
	switch held := bills.Find(current, bill.Account, bill.Kind); {
	case held == nil || held.Rows == 0:
		return err
	case held.Origin == bills.Imported:
		return errBillHasTrades.With("%s has %d rows; if it was imported by mistake, first run: reconctl statement withdraw %d", held.Name, held.Rows, held.ID)
	default:
		return errBillHasTrades.With("the channel's own bill of %s for %s has %d rows, so the day was not without trades", held.Account, held.From, held.Rows)
	}
}

// Withdraw sets an import aside, so that the bill before it counts again or the channel is asked. The file stays on record.
func (r *Runner) Withdraw(ctx context.Context, id int64, author, reason string) (receipt Receipt, _ error) {
	if err := checkReason(reason); err != nil {
		return receipt, err
	}
	err := r.plan(ctx, func(tx pgx.Tx) error {
		found, err := bills.Get(ctx, tx, []int64{id})
		if err != nil || len(found) == 0 {
			return cmp.Or(err, error(errNoBill.With("there is no statement %d; `reconctl runs show` lists a day's", id)))
		}
		if receipt.Bill = found[0]; receipt.Bill.Origin != bills.Imported {
			return errNotWithdrawable.With("statement %d came from the channel, and only an import can be withdrawn", id)
		}
		added, err := tx.Exec(ctx, `INSERT INTO bill_withdrawals VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, id, r.now(), author, reason)
		if err != nil || added.RowsAffected() == 0 {
			return cmp.Or(err, error(errNotWithdrawable.With("statement %d has been withdrawn already", id)))
		}
		receipt.Days, err = daysOf(ctx, tx, receipt.Bill)
		for _, day := range receipt.Days {
			err = cmp.Or(err, r.start(ctx, tx, day))
		}
		return err
	})
	return receipt, err
}

func checkReason(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return refusal.ErrInvalidField.With("must be given").At("reason")
	}
	return refusal.CheckText("reason", reason, 500)
}

// inUse gives the same file if it counts on each of its days already.
func (r *Runner) inUse(ctx context.Context, tx pgx.Tx, bill Bill) (same *Bill, _ error) {
	for day := bill.From; day <= bill.To; day++ {
		current, err := r.currentBills(ctx, tx, day)
		i := slices.IndexFunc(current, func(held Bill) bool {
			return bills.Replaces(bill, held) && held.SHA256 == bill.SHA256 && held.Origin != bills.Presumed
		})
		if i < 0 {
			return nil, err
		}
		same = &current[i]
	}
	return same, nil
}

// identify works out whose bill a file is, and of which days.
func (r *Runner) identify(ctx context.Context, in Import, file original.File) (Bill, error) {
	if in.Content == nil {
		if !r.account(in.Account).hasBills() || in.Day == 0 {
			return Bill{}, errors.New("to declare a day without trades, give its date and an account at a channel")
		}
		return Bill{Account: in.Account, Kind: bills.Trade, From: in.Day, To: in.Day}, r.checkBegun(in.Day)
	}
	found, err := bills.Inspect(ctx, in.Name, file, r.zone)
	if err != nil {
		return Bill{}, err
	}
	if found.Kind == bills.Bank {
		return r.identifyBank(in, found.Bill)
	}
	account, err := r.ownerOf(found, in.Account)
	if err != nil {
		return Bill{}, err
	}
	day := cmp.Or(in.Day, found.Day())
	if day == 0 {
		return Bill{}, fmt.Errorf("%s has no rows and names no day; give its date", in.Name)
	}
	bill, err := found.Accept(account.Name, account.Channel, account.Merchant, day)
	return bill, cmp.Or(err, r.checkBegun(day))
}

func (r *Runner) identifyBank(in Import, bill Bill) (Bill, error) {
	bill.Account = cmp.Or(in.Account, reconcile.ChannelBank)
	bill.From, bill.To = cmp.Or(bill.From, in.Day), cmp.Or(bill.To, in.Day)
	switch {
	case r.account(bill.Account).Name != "":
		return bill, fmt.Errorf("%s is a bank's statement, and %s is an account at a channel; give the bank account another name", in.Name, bill.Account)
	case bill.From == 0:
		return bill, fmt.Errorf("%s has no rows and names no day; give its date", in.Name)
	case in.Day != 0 && (in.Day < bill.From || in.Day > bill.To):
		return bill, fmt.Errorf("%s is a statement of %s to %s, not of %s", in.Name, bill.From, bill.To, in.Day)
	case bill.To-bill.From >= reconcile.MaxDays:
		return bill, fmt.Errorf("%s covers more than %d days; export it in parts", in.Name, reconcile.MaxDays)
	}
	return bill, r.checkBegun(bill.From)
}

// ownerOf gives the account that is named, or else the only one that the bill could be of.
func (r *Runner) ownerOf(found *bills.Inspection, named string) (Account, error) {
	if named != "" {
		if account := r.account(named); account.hasBills() {
			return account, nil
		}
		return Account{}, fmt.Errorf("no account at a channel is named %q", named)
	}
	var names []string
	for _, a := range r.options.Accounts {
		if a.Channel == found.Channel && found.IsOf(a.Merchant) {
			names = append(names, a.Name)
		}
	}
	switch len(names) {
	case 0:
		return Account{}, fmt.Errorf("%s is a bill of %s, and no such account is configured", found.Name, strings.Join(append([]string{found.Channel}, found.Holders...), " merchant "))
	case 1:
		return r.account(names[0]), nil
	}
	return Account{}, fmt.Errorf("%s could be of %s; name the account", found.Name, strings.Join(names, " or "))
}
