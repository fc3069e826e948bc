package bank

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// MT940 is the SWIFT customer statement.
var MT940 = statement.Format{
	Name: "mt940", Channel: reconcile.ChannelBank, Covers: reconcile.CoversBank,
	Recognise: recogniseMT940,
	Read:      readPages((*ledger).readMT940),
}

// recogniseMT940 looks for an account and then a balance, or for the fields that take its place in an MT942.
func recogniseMT940(e *table.Entry) (statement.Role, error) {
	head, err := e.Head()
	var account, body, intraday, opened bool
	for line := range strings.Lines(strings.ReplaceAll(string(head), telexLineEnd, "\n")) {
		if tag, _ := cutTag(line); tag != "" {
			account, body = account || tag[0] == '2', body || tag[0] == '6'
			intraday, opened = intraday || tag == "34F", opened || strings.HasPrefix(tag, "60")
		}
	}
	switch {
	case account && intraday && !opened:
		return statement.Foreign, statement.NotNeeded(e, isIntraday, askForStatement)
	case account && body:
		return statement.Detail, nil
	}
	return statement.Foreign, err
}

const isIntraday = "is an MT942 intraday report, which has no balances and may leave out movements"

var chineseBalance = regexp.MustCompile(`:60[FM]?:[CD]\d{6}(CNY|CNH|RMB)`)

// mt940Reader follows the fields of a file's statements.
type mt940Reader struct {
	*ledger
	closingDays []reconcile.Day // of the pages not yet closed
	account     string
	number      string
	begun       int   // the line on which a statement that is not yet closed starts
	page        *page // nil between a closing balance and the next opening one

	currency string // of the last balance that named one

	// A movement waits for the :86: and :NS: fields that follow it.
	pending            *pendingMovement
	narrative, private []string
	// Those whose amount has a minus wait for the closing balance, which shows whether it undoes the mark or repeats it.
	signed []reconcile.Movement
}

type pendingMovement struct {
	reconcile.Movement
	code   string // such as TRF
	signed bool
}

func (l *ledger) readMT940(ctx context.Context) error {
	// The format declares no encoding. Outside China, what is not UTF-8 is nearly always Western.
	if head, err := l.entry.Head(); err == nil && !chineseBalance.Match(head) {
		l.entry.Legacy(charmap.Windows1252)
	}
	r := &mt940Reader{ledger: l}
	// A page's date comes last, and its movements may need it.
	err := scanFields(ctx, l.entry, func(f field) error {
		if strings.HasPrefix(f.tag, "62") {
			r.closingDays = append(r.closingDays, balanceDay(f))
		}
		return nil
	})
	if err == nil {
		err = scanFields(ctx, l.entry, r.take)
	}
	if err == nil && r.begun != 0 {
		return r.unclosed()
	}
	return err
}

func (r *mt940Reader) take(f field) error {
	if r.begun == 0 && (f.tag[0] == '2' || strings.HasPrefix(f.tag, "60")) {
		r.begun = f.line
	}
	switch f.tag[:2] {
	case "25":
		r.account = f.first()
	case "28":
		r.number = f.first()
	case "34", "90":
		return r.entry.Fail(isIntraday, askForStatement)
	case "60":
		return r.open(f)
	case "61":
		return r.move(f)
	case "86":
		if r.pending != nil {
			r.narrative = append(r.narrative, f.lines...)
		}
	case "NS":
		if r.pending != nil {
			r.private = append(r.private, f.lines...)
		}
	case "62":
		return r.close(f)
	}
	return nil
}

func (r *mt940Reader) open(f field) error {
	if r.page != nil {
		return r.unclosed()
	}
	opening, err := r.balance(f)
	r.page = new(r.newPage(f.line))
	r.page.account, r.page.id, r.page.openings, r.page.continues = r.account, r.number, []figure{opening}, f.tag == "60M"
	return err
}

func (r *mt940Reader) close(f field) error {
	if r.page == nil {
		return r.fail(f, "is a closing balance with no opening balance (:60F:) before it")
	}
	closing, err := r.balance(f)
	if err := cmp.Or(err, r.flush()); err != nil {
		return err
	}
	closed := r.page
	r.closingDays, r.begun = r.closingDays[1:], 0
	closed.closings, closed.continued, r.page = []figure{closing}, f.tag == "62M", nil
	flip := closed.mustFlip(r.signed)
	for i := range r.signed {
		m := &r.signed[i]
		if flip {
			m.Amount = -m.Amount
		} else {
			m.Reversal = cmp.Or(m.Reversal, reconcile.Reversed)
		}
		r.book(closed, m)
	}
	err, r.signed = r.deliver(r.signed), nil
	return cmp.Or(err, r.finish(closed))
}

// balanceDay gives a balance's date, or zero if it has a fault, which [mt940Reader.balance] reports.
func balanceDay(f field) reconcile.Day {
	if parts := balanceField.FindStringSubmatch(f.first()); parts != nil {
		if date, err := parseShortDate(parts[2]); err == nil {
			return reconcile.DayOf(date)
		}
	}
	return 0
}

func (r *mt940Reader) balance(f field) (figure, error) {
	parts := balanceField.FindStringSubmatch(f.first())
	if parts == nil {
		return figure{}, r.fail(f, "is not a balance such as C260314EUR1250,00")
	}
	date, err := parseShortDate(parts[2])
	if err != nil {
		return figure{}, r.fail(f, "has no such date as "+parts[2])
	}
	if r.currency = cmp.Or(currencyCode(parts[3]), r.currency); r.currency == "" {
		return figure{}, r.fail(f, "is a balance with no currency, and none comes before it")
	}
	balance := figure{currency: r.currency, day: reconcile.DayOf(date)}
	balance.amount, err = r.amount(f, parts[4], balance.currency, parts[1] == "D")
	return balance, err
}

func (r *mt940Reader) move(f field) error {
	if r.page == nil {
		return r.fail(f, "is a movement outside any statement: no opening balance (:60F:) comes before it")
	}
	if err := r.flush(); err != nil {
		return err
	}
	parts, rest := f.movement()
	if parts == nil {
		return r.fail(f, "is not a movement such as 2603140314C19,90NTRFNONREF")
	}
	valueDate, bookingDate, mark := parts[1], strings.TrimSpace(parts[2]), parts[3]
	booked, err := parseShortDate(valueDate)
	if err == nil && bookingDate != "" {
		booked, err = parseBookingDate(bookingDate, booked)
	}
	if err != nil {
		return r.fail(f, "has no such date as "+joinWords(valueDate, bookingDate))
	}
	day := reconcile.DayOf(booked)
	if bookingDate == "" {
		day = r.bookingDay(day)
	}
	currency := r.page.openings[0].currency
	// RC undoes a credit and RD a debit.
	unsigned, signed := strings.CutPrefix(parts[4], "-")
	amount, err := r.amount(f, unsigned, currency, (mark == "D" || mark == "RC") != signed)
	if err != nil {
		return err
	}
	customerReference, bankReference, _ := strings.Cut(parts[6], "//")
	r.pending = &pendingMovement{code: parts[5], signed: signed, Movement: reconcile.Movement{
		TransactionID: reference(bankReference),
		Reference:     joinWords(reference(customerReference), joinWords(rest...)),
		BankAccount:   r.account,
		Currency:      currency,
		Amount:        amount,
		Time:          day.Start(r.zone).Unix(),
		Row:           int64(f.line),
		Kind:          reconcile.MovementOther,
	}}
	if mark[0] == 'R' {
		r.pending.Reversal = reconcile.Reversed
	}
	return nil
}

// bookingDay dates a movement that has only a value date, which may lie before or after its statement.
func (r *mt940Reader) bookingDay(valued reconcile.Day) reconcile.Day {
	opened := r.page.openings[0].day
	switch {
	case len(r.closingDays) == 0 || r.closingDays[0] < opened:
		return valued
	case valued < opened || r.closingDays[0] == opened+1: // the opening balance is dated the day before
		return min(opened+1, r.closingDays[0])
	}
	return min(valued, r.closingDays[0])
}

// flush hands on the movement that was waiting for its text.
func (r *mt940Reader) flush() error {
	p := r.pending
	if p == nil {
		return nil
	}
	m, n := &p.Movement, parseNarrative(r.narrative, r.private)
	r.pending, r.narrative, r.private = nil, nil, nil
	m.Text, m.Counterparty, m.Reversal = n.text, n.counterparty, cmp.Or(n.reversal(p.code, m.Amount), m.Reversal)
	readStatedAmounts(m)
	m.Reference = joinWords(append([]string{m.Reference}, n.otherWords...)...)
	if p.signed {
		r.signed = append(r.signed, *m)
		return nil
	}
	r.book(r.page, m)
	return r.movements.Append(m)
}

func (r *mt940Reader) amount(f field, text, currency string, out bool) (int64, error) {
	amount, err := parseAmount(strings.Replace(text, ",", ".", 1), currency, out)
	if err != nil {
		return 0, r.fail(f, fmt.Sprintf("has the amount %s %s, which %v", text, currency, err))
	}
	return amount, nil
}

func (r *mt940Reader) unclosed() error {
	return &table.Error{File: r.entry.Name, Line: r.begun,
		Problem: "the statement that starts here has no closing balance (:62F:), so it is cut short", Advice: statement.Again}
}

func (r *mt940Reader) fail(f field, problem string) error {
	return &table.Error{File: r.entry.Name, Line: f.line, Value: ":" + f.tag + ":" + f.first(), Problem: problem, Advice: statement.Again}
}
