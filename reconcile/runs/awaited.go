package runs

import (
	"context"
	"slices"
	"time"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

const awaitedBooks = "books"

// Awaited is a bill that has not come, or a day's outside books.
type Awaited struct {
	Account string `json:"account"`           // empty for the books
	Kind    string `json:"kind"`              // trade, funds or books
	Problem string `json:"problem,omitempty"` // when it was last asked for
}

// IsTrade reports whether the account is not checked without the bill.
func (a Awaited) IsTrade() bool { return a.Kind == string(bills.Trade) }

// IsBooks reports whether it is the books, without which no account is checked.
func (a Awaited) IsBooks() bool { return a.Kind == awaitedBooks }

func (a Awaited) isNeeded() bool { return a.IsTrade() || a.IsBooks() }

// countsSince gives the time from which a file that came for a day counts. One that came before the day ended
// holds only a part of it, and counts only until then.
func (r *Runner) countsSince(day reconcile.Day) time.Time {
	if end := (day + 1).Start(r.zone); !r.now().Before(end) {
		return end
	}
	return time.Time{}
}

// currentBills gives the bills that count on a day.
func (r *Runner) currentBills(ctx context.Context, db bills.DB, day reconcile.Day) ([]bills.Bill, error) {
	held, err := bills.Current(ctx, db, day, r.countsSince(day))
	if err != nil || r.options.Outside == nil {
		return held, err
	}
	traded, err := tradedOutside(ctx, db, day)
	return believable(held, traded), err
}

// believable leaves out a channel's word that there is no bill, for the accounts on which the books have trades.
// Outside books may come after that word was taken.
func believable(held []bills.Bill, traded []string) []bills.Bill {
	return slices.DeleteFunc(slices.Clone(held), func(b bills.Bill) bool {
		return b.Name == "" && b.Origin != bills.Imported && slices.Contains(traded, b.Account)
	})
}

// published lists the bills that the channels publish for each day, and that want says are wanted.
func (r *Runner) published(held []bills.Bill, want func(a Account, kind bills.Kind, held *bills.Bill) bool) []Awaited {
	wanted := []Awaited{}
	for _, kind := range []bills.Kind{bills.Trade, bills.Funds} {
		for _, a := range r.options.Accounts {
			if a.hasBills() && want(a, kind, bills.Find(held, a.Name, kind)) {
				wanted = append(wanted, Awaited{Account: a.Name, Kind: string(kind)})
			}
		}
	}
	return wanted
}

// awaited leaves out the fund flow of an account that has no keys, since its merchant may never import one.
func (r *Runner) awaited(held []bills.Bill) []Awaited {
	return r.published(held, func(a Account, kind bills.Kind, held *bills.Bill) bool {
		return held == nil && (kind == bills.Trade || a.FetchBill != nil)
	})
}
