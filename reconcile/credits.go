package reconcile

import (
	"context"
	"slices"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// placeCredits cancels what the bank reversed, and sends each other credit to the orders that it pays.
func (r *run) placeCredits(ctx context.Context) error {
	if r.options.Part == PartOrders {
		return nil
	}
	r.expectPayouts()
	var forPayouts []*bankLine
	finish := func(line *bankLine) {
		if r.placeCredit(line); line.isFree() && r.mayBePayout(line) {
			forPayouts = append(forPayouts, line)
		} else {
			r.listBankLine(line, nil)
		}
	}
	instalments := disklist.New(r.store, byOrderNamed)
	err := r.holdUndoable(ctx, func(line *bankLine) {
		if part := r.asInstalment(line); part != nil {
			instalments.Add(part)
		} else {
			finish(line)
		}
	})
	if err != nil {
		return err
	}
	r.undoReversed()
	if err := r.joinInstalments(ctx, instalments, finish); err != nil {
		return err
	}
	for _, line := range r.bankLines {
		r.placeCredit(line)
	}
	for _, line := range r.bankLines {
		if line.Reversal != 0 && line.Amount < 0 {
			r.revoke(line)
		}
	}
	r.bankLines = append(r.bankLines, forPayouts...)
	r.sortBankLines()
	return nil
}

// identify works out which orders an entry is for.
func (r *run) identify(line *bankLine) {
	if line.Surplus {
		r.shareAgain(line)
	}
	if line.Reversal == 0 && !line.isFree() {
		return
	}
	line.named, line.sure = r.ordersPaid(line)
	if owners := r.pairing.hand.owners(line.Key, &r.pairing.directory); owners != nil && line.isFree() {
		line.named, line.sure, line.byHand = owners, true, true
	}
}

// hint points an order at a credit that names it among others, which do not add up to it.
type hint struct {
	place      string // of the credit: the oldest counts
	suggestion *Suggestion
}

func (r *run) placeCredit(credit *bankLine) {
	switch {
	case !credit.isFree():
	case credit.sure:
		r.pay(credit)
	case credit.undoneOn == 0 && credit.named != nil:
		amount, _ := credit.sentIn(credit.named[0].currency)
		suggestion := newSuggestion(credit.Key, BasisNamed, *r.creditEvidence(credit), "", amount-dueOf(claimantsOf(credit.named)))
		for _, order := range credit.named {
			packValue(r.lanes[0], deferred, order.orderID, tableHint, &hint{string(oldestFirst(nil, credit)), suggestion})
		}
	}
}

// orderIDs gives the orders that the entry pays, or else names.
func (l *bankLine) orderIDs() []string {
	ids := slices.Clone(l.Orders)
	for i := 0; l.Orders == nil && i < len(l.named); i++ {
		ids = append(ids, l.named[i].orderID)
	}
	return ids
}

// pay makes the credit a payment line of its orders. A carried one is due on the first day that its account is checked.
func (r *run) pay(credit *bankLine) {
	a, day := r.accountNamed(credit.Account), max(credit.Day, r.first)
	for day <= r.last && !r.on(day).has(a, CoversPayments) {
		day++
	}
	if day > r.last || credit.undoneOn != 0 && credit.undoneOn <= day {
		return
	}
	line := r.bankEntry(credit, LinePayment, day)
	line.Amount, line.Currency = credit.sentIn(credit.named[0].currency)
	if line.Paired = credit.byHand; line.Paired {
		line.mover = credit.Key
	}
	credit.Orders, credit.Surplus = credit.orderIDs(), !credit.byHand && line.Amount > dueOf(claimantsOf(credit.named))
	r.result.Counts.Lines++
	r.noteReceipt(credit, day)
	if credit.Charges != 0 {
		at := tradeKey{a, credit.Currency, day}
		r.trades[at] = r.trades[at].plus(tradeSums{payments: credit.Amount + credit.Charges, fees: credit.Charges})
	}
	shareOut(line, claimantsOf(credit.named), func(orderID string, share *entry) {
		r.lanes[0].send(deferred, orderID, &heldLine{entry: *share})
	})
}

// shareAgain shares a carried credit out anew, once the books hold the further orders that it names and they add up to it.
func (r *run) shareAgain(credit *bankLine) {
	named, sure := r.ordersPaid(credit)
	paid := credit.Orders
	lost := func(id string) bool {
		return !slices.ContainsFunc(named, func(order listing) bool { return order.orderID == id })
	}
	if !sure || len(named) <= len(paid) || slices.ContainsFunc(paid, lost) {
		return
	}
	credit.named, credit.Orders, credit.Surplus = named, nil, false
	credit.Orders = credit.orderIDs()
	line := r.bankEntry(credit, LinePayment, credit.Day)
	line.Amount, line.Currency = credit.sentIn(named[0].currency)
	shareOut(line, claimantsOf(named), func(orderID string, share *entry) {
		share.WaitsSince, share.Own = credit.Day, slices.Contains(paid, orderID)
		r.lanes[0].send(deferred, orderID, &heldLine{entry: *share, carried: true})
	})
}

// coverAnyBank lets the statements of named bank accounts check the orders that say only that they were paid by transfer.
func (r *run) coverAnyBank() {
	var banks []*account
	for _, f := range r.feeds {
		if f.account.name == ChannelBank {
			return
		} else if f.statement.Covers&CoversBank != 0 {
			banks = append(banks, f.account)
		}
	}
	if _, named := r.Engine.accounts.numbers[ChannelBank]; !named || banks == nil {
		return
	}
	for i := range r.days {
		if !slices.ContainsFunc(banks, func(a *account) bool { return !r.days[i].has(a, CoversPayments) }) {
			r.accountNamed(ChannelBank).covers[i] |= CoversPayments
		}
	}
}

func claimantsOf(orders []listing) []claimant {
	claimants := make([]claimant, len(orders))
	for i, order := range orders {
		claimants[i] = order.claimant
	}
	return claimants
}

func (r *run) bankEntry(line *bankLine, kind LineKind, day Day) entry {
	return entry{
		table: tableLines, Code: uint8(kind), Account: line.Account, account: r.accountNamed(line.Account), Credit: line.Key,
		TransactionID: line.ID, Currency: line.Currency, Time: line.Time, Day: day, Source: line.Source,
	}
}

// listBankLine reports what became of a row, and carries it if a later day may claim or reverse it.
// The payouts are those that have not arrived.
func (r *run) listBankLine(line *bankLine, payouts []*payout) {
	listed := line.listed(r.last)
	switch {
	case line.Reversal != 0:
		reversal := BankReversal{Reversal: listed}
		if line.undoes != nil {
			reversal.Undone = new(line.undoes.listed(r.last))
		}
		r.result.Reversals = append(r.result.Reversals, reversal)
		return
	case line.undoneOn != 0:
		return
	case !line.carried && line.Orders == nil && line.Payouts == nil:
		r.lists.unassigned.Add(&listed)
	}
	// A channel's credit can only be a payout that is known by now.
	if line.isFree() && (!line.isFromAChannel() || slices.ContainsFunc(payouts, func(p *payout) bool { return p.admits(line) && r.isFrom(line, p) })) {
		r.lists.unclaimed.Add(&listed)
	}
	if line.Amount > 0 && listed.Age < memoryDays {
		r.lists.credits.Add(line)
	}
}

func (l *bankLine) listed(today Day) BankLine {
	listed := l.BankLine
	listed.Age = int(today - l.Day)
	return listed
}
