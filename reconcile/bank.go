package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// bankLine is a row of a bank statement. Its exported fields are the carry's format.
type bankLine struct {
	BankLine
	Time               int64  `json:"time"`
	OrderID            string `json:"order_id,omitempty"` // in a column of its own
	Charges            int64  `json:"charges,omitempty"`
	Instructed         int64  `json:"instructed,omitempty"`
	InstructedCurrency string `json:"instructed_currency,omitempty"`

	// What it paid, which a reversal makes due again.
	Orders  []string  `json:"orders,omitempty"`
	Payouts []*payout `json:"payouts,omitzero"`
	Surplus bool      `json:"surplus,omitempty"` // it is more than its orders, and may name one that the books lack as yet

	Reversal Reversal `json:"-"` // none is carried
	turn     int64
	undoes   *bankLine `flat:"-"`
	undoneOn Day
	carried  bool

	named        []listing // the orders that it may be for
	sure, byHand bool
}

// isFree reports whether the line is a credit that has paid nothing.
func (l *bankLine) isFree() bool {
	return l.Amount > 0 && l.Reversal == 0 && l.Orders == nil && l.Payouts == nil
}

// sentIn gives what the payer sent, before the bank's charges: in the given currency if the statement says so, or else in the account's.
func (l *bankLine) sentIn(currency string) (int64, string) {
	if l.Instructed != 0 && l.InstructedCurrency == currency && currency != l.Currency {
		return l.Instructed, currency
	}
	return l.Amount + l.Charges, l.Currency
}

func oldestFirst(k disklist.Key, l *bankLine) disklist.Key {
	return l.Source.key(k.Int(int64(l.Day)).Int(l.Time)).Int(l.turn).Text(l.Key)
}

func (r *run) sortBankLines() {
	disklist.Order[*bankLine](func(k disklist.Key, l **bankLine) disklist.Key { return oldestFirst(k, *l) }).Sort(r.bankLines)
}

func (t *today) hasBank() bool {
	return slices.ContainsFunc(t.accounts, func(a *account) bool { return t.has(a, CoversBank) })
}

// bankSince gives the first day of the bank's rows that are read today.
func (t *today) bankSince() Day {
	since := t.day
	for _, f := range t.feeds {
		if t.day == t.first && f.statement.Covers&CoversBank != 0 && f.from != 0 {
			since = min(since, f.from)
		}
	}
	return since
}

// isFrom reports whether the line names the channel that made a payout.
func (r *run) isFrom(l *bankLine, p *payout) bool {
	text := strings.ToLower(l.Counterparty + " " + l.Reference + " " + l.Text)
	return TraitsOf(p.Channel).isNamedIn(text, p.Channel) || r.accountNamed(p.Sent.Account).traits.isNamedIn(text, p.Channel)
}

func (l *bankLine) isFromAChannel() bool {
	party := strings.ToLower(cmp.Or(l.Counterparty, l.Text))
	for channel, traits := range channelTraits {
		if traits.isNamedIn(party, channel) {
			return true
		}
	}
	return false
}

// quotes reports whether the line holds a payout's number. A short number could be there by chance.
func (l *bankLine) quotes(number string) bool {
	const shortest = 6
	return len(number) >= shortest && (l.ID == number || strings.Contains(l.Reference+" "+l.Text, number) && slices.Contains(l.words(), number))
}
