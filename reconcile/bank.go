package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
	undoes   *bankLine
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

// listBankLines gathers the carried credits and the bank's rows of the run, and those of the days before it on which no run had a bank statement.
func (r *run) listBankLines() error {
	type sighting struct {
		account string
		partial bool
		Movement
	}
	seen, advised := map[sighting]Source{}, r.listAdvices()
	for _, credit := range r.settlement.Credits {
		credit.carried, r.bankLines = true, append(r.bankLines, credit)
	}
	for _, f := range r.feeds {
		if f.statement.Covers&CoversBank == 0 {
			continue
		}
		var lines []*bankLine
		for _, m := range f.movements {
			if advised.repeats(f, &m.Movement) {
				continue
			}
			day, from := f.dayOf(m.Time), Source{r.sources.values[m.source].file, m.Row}
			if day > r.last || day < r.first && (len(r.settlement.Payouts) == 0 && r.settlement.BankSeen == 0 || day <= r.settlement.BankSeen) {
				continue
			}
			m.Row = 0
			if other, twice := seen[sighting{f.account.name, f.statement.Partial, m.Movement}]; twice {
				return fmt.Errorf("%s is also on %s: the statement is given twice; give each bank account's day once", from, other)
			}
			lines = append(lines, &bankLine{
				Time: m.Time, OrderID: m.OrderID, Reversal: m.Reversal, Charges: m.Charges, Instructed: m.Instructed, InstructedCurrency: m.InstructedCurrency,
				BankLine: BankLine{
					Account: f.account.name, Day: day, ID: m.TransactionID, Amount: m.Amount, Currency: m.Currency,
					Counterparty: m.Counterparty, Reference: m.Reference, Text: m.Text, Source: from,
				},
			})
		}
		for _, m := range f.movements {
			from := Source{r.sources.values[m.source].file, m.Row}
			m.Row = 0
			seen[sighting{f.account.name, f.statement.Partial, m.Movement}] = from
		}
		r.bankLines = append(r.bankLines, lines...)
	}
	slices.SortFunc(r.bankLines, func(a, b *bankLine) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Time, b.Time), a.Source.compare(b.Source))
	})
	r.nameBankLines()
	return nil
}

// nameBankLines gives each a key that a person can type: the bank's id for it, unless an earlier row has that.
func (r *run) nameBankLines() {
	taken := make(map[string]bool, len(r.bankLines))
	for _, line := range r.bankLines {
		taken[line.Key] = true
	}
	alike := map[string]int{}
	for _, line := range r.bankLines {
		if line.Key != "" {
			continue
		}
		for line.Key = line.ID; line.Key == "" || taken[line.Key] || strings.ContainsFunc(line.Key, unicode.IsSpace); {
			stem := key("credit", line.Account, line.Day.String(), strconv.FormatInt(line.Amount, 10))
			alike[stem]++
			line.Key = stem + "/" + strconv.Itoa(alike[stem])
		}
		taken[line.Key] = true
	}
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
