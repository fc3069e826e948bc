package bank

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/arrowstream"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// figure is a balance.
type figure struct {
	amount   int64
	currency string
	day      reconcile.Day // zero if it has no date
}

func (f figure) String() string { return money.Format(f.amount, f.currency) + " " + f.currency }

func (f figure) sameMoney(other figure) bool {
	return f.amount == other.amount && f.currency == other.currency
}

// page is a camt or MT940 statement, or one page of it: movements between two balances.
type page struct {
	source      string
	line        int
	account, id string

	openings, closings   []figure // one for each currency, or none
	continues, continued bool     // there is a page before it, and one after it

	from, to reconcile.Day // if it states them
	booked   statement.Span
	count    int
	moved    map[string]int64 // by currency
}

// ledger follows the pages of all the entries of one file.
type ledger struct {
	out       *statement.Output
	zone      *time.Location
	entry     *table.Entry
	movements *arrowstream.Stream[reconcile.Movement]

	last map[string]*page  // by account
	seen map[string]string // where each page with movements stands, by its figures
}

func recogniseBy(matches func(head []byte) bool) func(*table.Entry) (statement.Role, error) {
	return func(e *table.Entry) (statement.Role, error) {
		if head, err := e.Head(); err != nil || !matches(head) {
			return statement.Foreign, err
		}
		return statement.Detail, nil
	}
}

// readPages makes a format's Read from what reads one of its entries.
func readPages(read func(*ledger, context.Context) error) func(context.Context, []*table.Entry, []*table.Entry, *statement.Output) error {
	return func(ctx context.Context, details, _ []*table.Entry, out *statement.Output) error {
		l := &ledger{out: out, zone: details[0].Options().Zone, last: map[string]*page{}, seen: map[string]string{}}
		for _, e := range details {
			l.entry, l.movements = e, out.Movements(e)
			if err := read(l, ctx); err != nil {
				return err
			}
			if err := l.movements.Flush(); err != nil {
				return err
			}
		}
		for _, account := range slices.Sorted(maps.Keys(l.last)) {
			if p := l.last[account]; p.continued {
				l.abandon(p)
			}
		}
		return nil
	}
}

func (l *ledger) newPage(line int) page {
	return page{source: l.entry.Name, line: line, moved: map[string]int64{}}
}

// book counts a movement of a page.
func (l *ledger) book(p *page, m *reconcile.Movement) {
	p.count++
	p.moved[m.Currency] += m.Amount
	p.booked.Add(m.Time)
	l.out.Total(m.Currency).Move(m.Amount)
}

func (l *ledger) deliver(movements []reconcile.Movement) error {
	for i := range movements {
		if err := l.movements.Append(&movements[i]); err != nil {
			return err
		}
	}
	return nil
}

// mustFlip reports whether the page balances only if some movements, which are not yet booked, go the other way.
func (p *page) mustFlip(doubtful []reconcile.Movement) bool {
	balances := func(sign int64) bool {
		return !slices.ContainsFunc(p.closings, func(closing figure) bool {
			i := slices.IndexFunc(p.openings, func(f figure) bool { return f.currency == closing.currency })
			moved := p.moved[closing.currency]
			for _, m := range doubtful {
				if m.Currency == closing.currency {
					moved += sign * m.Amount
				}
			}
			return i < 0 || p.openings[i].amount+moved != closing.amount
		})
	}
	return !balances(1) && balances(-1)
}

// finish takes a page whose movements have all been booked. One that is continued is checked only when the
// next arrives, since some banks print the whole statement's balances on each page, or on the outer ones alone.
func (l *ledger) finish(p *page) error {
	if err := l.refuseRepeat(p); err != nil {
		return err
	}
	l.out.Merchant(p.account)
	l.cover(p)
	if p.count == 0 && p.closings != nil {
		l.out.Total(p.closings[0].currency) // a quiet day has totals too
	}
	if before := l.last[p.account]; before != nil && before.continued && p.continues {
		l.turn(before, p)
	} else {
		l.begin(before, p)
	}
	if l.last[p.account] = p; !p.continued {
		l.check(p)
	}
	return nil
}

// turn goes from one page of a statement to its next.
func (l *ledger) turn(before, p *page) {
	joined := slices.EqualFunc(before.closings, p.openings, figure.sameMoney) && p.openings != nil
	repeated := slices.EqualFunc(before.openings, p.openings, figure.sameMoney)
	if (p.openings == nil || repeated) && !joined {
		for currency, amount := range before.moved {
			p.moved[currency] += amount
		}
		p.openings = before.openings
		return
	}
	l.check(before)
	if !joined && before.closings != nil {
		l.unbalanced(p, fmt.Sprintf("the page opens with %v, but the page before it closed with %v", p.openings[0], before.closings[0]))
	}
}

// begin starts a statement, and mentions what seems to be missing before it.
func (l *ledger) begin(before, p *page) {
	switch {
	case before != nil && before.continued:
		l.abandon(before)
	case p.continues:
		l.gap(p, "the statement begins on an earlier page, which is not in this file")
	case before != nil && len(before.closings) == 1 && len(p.openings) == 1 && before.closings[0].day <= p.openings[0].day:
		if closed, opened := before.closings[0], p.openings[0]; closed.currency == opened.currency && closed.amount != opened.amount {
			l.gap(p, fmt.Sprintf("the statement opens with %v, but the one before it closed with %v: one may be missing", opened, closed))
		}
	}
}

// abandon gives up waiting for a page's next.
func (l *ledger) abandon(p *page) {
	l.check(p)
	l.gap(p, "the statement goes on in a later page, which is not in this file")
}

// check compares, in each currency, the closing balance with the opening one and the movements.
func (l *ledger) check(p *page) {
	if p.openings == nil || p.closings == nil {
		return
	}
	unchecked := maps.Clone(p.moved)
	for _, closing := range p.closings {
		delete(unchecked, closing.currency)
		i := slices.IndexFunc(p.openings, func(f figure) bool { return f.currency == closing.currency })
		if i < 0 {
			l.unbalanced(p, fmt.Sprintf("the closing balance is %v, but the opening balance is %v", closing, p.openings[0]))
			continue
		}
		l.out.Check(statement.Figure{File: p.source, Line: p.line, Name: "the closing balance", Currency: closing.currency, Value: closing.amount},
			p.openings[i].amount+p.moved[closing.currency])
	}
	for _, currency := range slices.Sorted(maps.Keys(unchecked)) {
		l.note(p, "the statement has entries in "+currency+" and no balance to check them against")
	}
}

// cover records the days of a page. An opening balance is often dated the day before they start.
func (l *ledger) cover(p *page) {
	from, to := p.from, p.to
	if from == 0 && p.closings != nil {
		from, to = p.closings[0].day, p.closings[0].day
		if p.openings != nil && p.openings[0].day != 0 {
			from = min(from, p.openings[0].day+1)
		}
	}
	if from != 0 {
		l.out.Period(from, max(from, to))
	}
	if p.count > 0 {
		l.out.Period(dayIn(l.zone, p.booked.First), dayIn(l.zone, p.booked.Last))
	}
}

// refuseRepeat stops a statement from counting twice, as it would in downloads that overlap.
// Single movements may well be alike, so only whole pages are compared.
func (l *ledger) refuseRepeat(p *page) error {
	if p.count == 0 || p.openings == nil || p.closings == nil || p.continues {
		return nil
	}
	figures := fmt.Sprint(p.account, p.id, p.openings, p.closings, p.booked, p.count, p.moved)
	if first, repeated := l.seen[figures]; repeated {
		return &table.Error{File: p.source, Line: p.line, Problem: "the statement repeats the one at " + first, Advice: "give each statement once"}
	}
	l.seen[figures] = fmt.Sprintf("%s:%d", p.source, p.line)
	return nil
}

func (l *ledger) unbalanced(p *page, problem string) {
	l.out.Unbalanced(&table.Error{File: p.source, Line: p.line, Problem: problem})
}

func (l *ledger) note(p *page, text string) {
	if len(l.out.Notes) < table.MaxErrors {
		l.out.Notef("%s:%d: %s", p.source, p.line, text)
	}
}

func (l *ledger) gap(p *page, text string) { l.out.Gapf("%s:%d: %s", p.source, p.line, text) }

func dayIn(zone *time.Location, seconds int64) reconcile.Day {
	return reconcile.DayOf(time.Unix(seconds, 0).In(zone))
}
