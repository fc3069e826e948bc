package vouchers

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// voucher is an entry as the ledger takes it.
type voucher struct {
	Entry
	id     string // its day and its place in that day, which is the same in every file that holds the day
	number int    // its place in its month, in this file
	lines  []line
}

type line struct {
	Posting
	Ledger
	about string // what it is for
	trail string // the run behind it, and the closed day that it corrects
}

func (l *line) summary() string { return l.about + l.trail }

// vouchers splits off the tax of each day, so that a month is exactly the sum of its days, and gives each line its code.
func (o *Options) vouchers(journal Journal) ([]voucher, error) {
	rate, err := o.Chart.rate()
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(journal.Entries))
	for i, e := range journal.Entries {
		entries[i] = e.withTax(rate)
	}
	if o.Monthly {
		entries = byMonth(entries, journal.To)
	}
	var all []voucher
	lacking := map[Role]error{}
	inDay, inMonth := map[reconcile.Day]int{}, map[reconcile.Day]int{}
	for _, e := range entries {
		inDay[e.Day]++
		inMonth[monthEnd(e.Day)]++
		v := voucher{Entry: e, id: fmt.Sprintf("%s-%02d", e.Day, inDay[e.Day]), number: inMonth[monthEnd(e.Day)]}
		var balance int64
		for _, p := range e.debitsFirst() {
			ledger, err := o.Chart.ledger(p.Role, p.Account)
			lacking[p.Role] = cmp.Or(lacking[p.Role], err)
			v.lines, balance = append(v.lines, line{p, ledger, o.about(&e, p), o.trail(&e)}), balance+p.Amount
		}
		if balance != 0 {
			return nil, fmt.Errorf("the voucher of %s on %s is out of balance by %d minor units, so none was written; this is a fault in reconctl, please report it",
				e.Account, e.Day, balance)
		}
		all = append(all, v)
	}
	for _, role := range roles {
		err = errors.Join(err, lacking[role])
	}
	return all, err
}

// debitsFirst keeps the lines of one purpose together.
func (e *Entry) debitsFirst() []Posting {
	place := func(p Posting) int {
		first := 2 * slices.IndexFunc(e.Postings, func(other Posting) bool { return other.Purpose == p.Purpose })
		if p.Amount < 0 {
			return first + 1
		}
		return first
	}
	return slices.SortedStableFunc(slices.Values(e.Postings), func(a, b Posting) int { return place(a) - place(b) })
}

func (e Entry) withTax(rate reconcile.Rate) Entry {
	gross := e.Postings
	e.Postings = nil
	for _, p := range gross {
		tax := Posting{p.Purpose, Tax, p.Account, 0}
		if p.Role == Revenue {
			tax.Amount = taxIn(p.Amount, rate)
		}
		p.Amount -= tax.Amount
		e.add(p)
		e.add(tax)
	}
	return e
}

// taxIn gives gross ÷ (1 + rate) × rate, with a half rounded away from zero.
func taxIn(gross int64, rate reconcile.Rate) int64 {
	const whole = 1_000_000
	tax, divisor := big.NewInt(gross), whole+int64(rate)
	half := big.NewInt(int64(tax.Sign()) * divisor)
	return tax.Mul(tax, big.NewInt(2*int64(rate))).Add(tax, half).Quo(tax, big.NewInt(2*divisor)).Int64()
}

// byMonth dates each month's entries on its last day that the journal has. A correction stays apart, to name its day.
func byMonth(days []Entry, last reconcile.Day) []Entry {
	var months entries
	for _, e := range days {
		month := months.of(Entry{Day: min(monthEnd(e.Day), last), For: e.For, Account: e.Account, Currency: e.Currency, Run: e.Run})
		if first, _, _ := strings.Cut(month.Run, "~"); first != e.Run {
			month.Run = first + "~" + e.Run
		}
		for _, p := range e.Postings {
			month.add(p)
		}
	}
	return months.list()
}

func monthEnd(day reconcile.Day) reconcile.Day {
	year, month, _ := day.Start(time.UTC).Date()
	return reconcile.DayOf(time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC))
}

func (o *Options) about(e *Entry, p Posting) string {
	say := func(p text.Phrase, args ...any) string { return p.In(o.language(), args...) }
	words := cmp.Or(say(text.VoucherEvents[p.Event]), say(text.Classes[p.Event]), say(text.Kinds[p.Event].Name), p.Event)
	if p.Kind != "" {
		words += say(text.Colon) + say(text.Kinds[string(p.Kind)].Name)
	}
	if p.Role == Revenue && o.Chart.TaxRate == "" {
		words += say(text.TaxNotSplit)
	}
	return oneLine(say(text.VoucherAbout, text.Accounts.In(o.language(), e.Account), words))
}

func (o *Options) trail(e *Entry) string {
	if e.For != 0 {
		return text.VoucherCorrects.In(o.language(), e.For, e.Run)
	}
	return text.VoucherRun.In(o.language(), e.Run)
}

// oneLine keeps a name from a file from breaking a layout's lines.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
