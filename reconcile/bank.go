package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// bankLine is a row of a bank statement. Its exported fields are the carry's format.
type bankLine struct {
	BankLine
	Time int64 `json:"time"`

	orderID  string
	source   uint16
	assigned bool // to an order or a payout
}

// listBankLines gathers the bank's rows of the run, and of the days before it on which no run had a bank statement.
func (r *run) listBankLines() error {
	type sighting struct {
		account string
		Movement
	}
	seen := map[sighting]Source{}
	for _, f := range r.feeds {
		if f.statement.Covers&CoversBank == 0 {
			continue
		}
		var lines []*bankLine
		for _, m := range f.movements {
			day, from := f.dayOf(m.Time), Source{r.sources.values[m.source].file, m.Row}
			if day > r.last || day < r.first && (len(r.settlement.Payouts) == 0 || day <= r.settlement.BankSeen) {
				continue
			}
			m.Row = 0
			if other, twice := seen[sighting{f.account.name, m.Movement}]; twice {
				return fmt.Errorf("%s is also on %s: the statement is given twice; give each bank account's day once", from, other)
			}
			lines = append(lines, &bankLine{Time: m.Time, orderID: m.OrderID, source: m.source, BankLine: BankLine{
				Account: f.account.name, Day: day, ID: m.TransactionID, Amount: m.Amount, Currency: m.Currency,
				Counterparty: m.Counterparty, Reference: m.Reference, Text: m.Text, Source: from,
			}})
		}
		for _, m := range f.movements {
			from := Source{r.sources.values[m.source].file, m.Row}
			m.Row = 0
			seen[sighting{f.account.name, m.Movement}] = from
		}
		r.bankLines = append(r.bankLines, lines...)
	}
	slices.SortFunc(r.bankLines, func(a, b *bankLine) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Time, b.Time), a.Source.compare(b.Source))
	})
	return nil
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

// words gives what could be an id in the line's references and text.
func (l *bankLine) words() []string {
	return idWords(l.orderID + " " + l.Reference + " " + l.Text)
}

// idWords gives each word of a text, each run of an id's characters in it, and each stretch of such a run between its - and _.
func idWords(text string) []string {
	const mostJoints = 8 // a longer run is no id, and its stretches would be many
	words := strings.Fields(text)
	for run := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_'
	}) {
		joints := []int{-1}
		for i, c := range run {
			if (c == '-' || c == '_') && len(joints) <= mostJoints {
				joints = append(joints, i)
			}
		}
		joints = append(joints, len(run))
		for i, start := range joints {
			for _, end := range joints[i+1:] {
				words = append(words, run[start+1:end])
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// payerNames are what a channel is called on a bank statement, besides its own name.
var payerNames = map[string][]string{
	ChannelWeChat:   {"财付通", "微信", "tenpay", "weixin"},
	ChannelAlipay:   {"支付宝"},
	ChannelUnionPay: {"银联"},
}

func (l *bankLine) isFrom(channel string) bool {
	text := strings.ToLower(l.Counterparty + " " + l.Reference + " " + l.Text)
	return strings.Contains(text, strings.ToLower(channel)) ||
		slices.ContainsFunc(payerNames[channel], func(name string) bool { return strings.Contains(text, name) })
}

// quotes reports whether the line holds a payout's number. A short number could be there by chance.
func (l *bankLine) quotes(number string) bool {
	const shortest = 6
	return len(number) >= shortest && (l.ID == number || strings.Contains(l.Reference+" "+l.Text, number) && slices.Contains(l.words(), number))
}
