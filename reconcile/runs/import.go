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
)

var errBillRefused = refusal.New(refusal.Invalid, "bill_refused", "the statement cannot be used")

// Bill is a statement that was accepted. One with no name declares a day without trades.
type Bill = bills.Bill

// Import is a statement that a person brings: a channel's trade or fund-flow bill of one day, or a bank's of any days.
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
	var file *bills.File
	if in.Content != nil {
		file = &bills.File{}
		if _, err := io.Copy(file, in.Content); err != nil {
			return Receipt{}, errBillRefused.With("%s did not arrive whole: %v", in.Name, err)
		}
	}
	bill, err := r.identify(ctx, in, file)
	if err != nil {
		return Receipt{}, cmp.Or(ctx.Err(), error(errBillRefused.With("%v", err)))
	}
	bill.Origin, bill.Author, bill.ReceivedAt = bills.Imported, in.Author, r.now()
	receipt := Receipt{Days: []reconcile.Day{}}
	err = r.plan(ctx, func(tx pgx.Tx) error {
		if held, err := r.inUse(ctx, tx, bill); held != nil || err != nil {
			receipt.Bill, receipt.Repeated = *cmp.Or(held, &bill), true
			return err
		}
		if err := bills.Keep(ctx, tx, &bill, file); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT day - 'epoch'::date FROM run_days WHERE day BETWEEN $1 AND $2 ORDER BY day`, bill.From.String(), bill.To.String())
		days, err := pgx.CollectRows(rows, pgx.RowTo[reconcile.Day])
		for _, day := range days {
			err = cmp.Or(err, r.askForPass(ctx, tx, day))
		}
		receipt.Bill, receipt.Days = bill, days
		return err
	})
	return receipt, err
}

// inUse gives the same file if it counts on each of its days already.
func (r *Runner) inUse(ctx context.Context, tx pgx.Tx, bill Bill) (same *Bill, _ error) {
	for day := bill.From; day <= bill.To; day++ {
		current, err := r.currentBills(ctx, tx, day)
		i := slices.IndexFunc(current, func(held Bill) bool { return bills.Replaces(bill, held) && held.SHA256 == bill.SHA256 })
		if i < 0 {
			return nil, err
		}
		same = &current[i]
	}
	return same, nil
}

// identify works out whose bill a file is, and of which days.
func (r *Runner) identify(ctx context.Context, in Import, file *bills.File) (Bill, error) {
	if file == nil {
		if r.account(in.Account).FetchBill == nil || in.Day == 0 {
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
		if account := r.account(named); account.FetchBill != nil {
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
