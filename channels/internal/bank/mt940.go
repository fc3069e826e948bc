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
	Recognise: recogniseBy(isMT940),
	Read:      readPages((*ledger).readMT940),
}

// isMT940 looks for an account and then a balance, or for the fields that take its place in an MT942.
func isMT940(head []byte) bool {
	var account, body bool
	for line := range strings.Lines(string(head)) {
		if tag, _ := cutTag(line); tag != "" {
			account = account || tag[0] == '2'
			body = body || tag[0] == '6' || tag == "34F"
		}
	}
	return account && body
}

var chineseBalance = regexp.MustCompile(`:60[FM]?:[CD]\d{6}(CNY|CNH|RMB)`)

// mt940Reader follows the fields of a file's statements.
type mt940Reader struct {
	*ledger
	closingDays []reconcile.Day // of the pages not yet closed
	account     string
	number      string
	begun       int   // the line on which a statement that is not yet closed starts
	page        *page // nil between a closing balance and the next opening one

	// A movement waits for the :86: fields that follow it.
	pending   *reconcile.Movement
	narrative []string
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
			closing, _ := r.balance(f) // the second pass reports its fault
			r.closingDays = append(r.closingDays, closing.day)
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
		return r.entry.Fail("is an MT942 intraday report, which has no balances and may leave out movements",
			"ask the bank for the end-of-day statement, MT940 or camt.053")
	case "60":
		return r.open(f)
	case "61":
		return r.move(f)
	case "86":
		if r.pending != nil {
			r.narrative = append(r.narrative, f.lines...)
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
	return r.finish(closed)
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
	balance := figure{currency: currencyCode(parts[3]), day: reconcile.DayOf(date)}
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
	parts := movementField.FindStringSubmatch(f.first())
	if parts == nil {
		return r.fail(f, "is not a movement such as 2603140314C19,90NTRFNONREF")
	}
	valueDate, bookingDate, mark := parts[1], strings.TrimSpace(parts[2]), parts[3]
	booked, err := parseShortDate(valueDate)
	if err == nil && bookingDate != "" {
		booked, err = statement.ParseYearless("0102", bookingDate, booked)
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
	amount, err := r.amount(f, parts[4], currency, mark == "D" || mark == "RC")
	if err != nil {
		return err
	}
	customerReference, bankReference, _ := strings.Cut(parts[5], "//")
	r.pending = &reconcile.Movement{
		TransactionID: reference(bankReference),
		Reference:     joinWords(reference(customerReference), joinWords(f.lines[1:]...)),
		BankAccount:   r.account,
		Currency:      currency,
		Amount:        amount,
		Time:          day.Start(r.zone).Unix(),
		Row:           int64(f.line),
	}
	r.book(r.page, r.pending)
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
	m := r.pending
	if m == nil {
		return nil
	}
	text := parseNarrative(r.narrative)
	m.Text, m.Counterparty = text.readings[0], text.counterparty
	m.Reference = joinWords(append([]string{m.Reference}, text.rejoined()...)...)
	r.pending, r.narrative = nil, nil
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
