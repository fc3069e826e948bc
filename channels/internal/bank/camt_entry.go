package bank

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/reconcile"
)

// movement reads an Ntry. It counts once in the totals and the balance, however many transfers it holds.
func (r *camtReader) movement(s *camtStatement, start xml.StartElement) error {
	line := r.tokens.line()
	var entry camtEntry
	if err := r.decode(&entry, start); err != nil {
		return err
	}
	switch status := cmp.Or(entry.Status.Code, entry.Status.Proprietary, entry.Status.Text); status {
	case "BOOK", "":
	case "PDNG", "INFO", "FUTR":
		r.unbooked.Add(line)
		return nil
	default:
		return r.fail(line, "Sts="+string(status), "does not say whether the entry is booked: it is none of BOOK, PDNG, INFO and FUTR")
	}
	amount, err := r.figure(s, line, entry.Amount, entry.Direction)
	if err != nil {
		return err
	}
	booked, err := r.bookingTime(s, line, &entry)
	if err != nil {
		return err
	}
	whole := reconcile.Movement{
		TransactionID: reference(string(entry.BankReference)),
		Reference:     reference(string(entry.Reference)),
		Text:          joinWords(entry.Text),
		BankAccount:   s.account,
		Currency:      amount.currency,
		Amount:        amount.amount,
		Time:          booked.Unix(),
		Row:           int64(line),
	}
	r.book(&s.page, &whole)
	for _, part := range entry.split(whole) {
		if err := r.movements.Append(&part); err != nil {
			return err
		}
	}
	return nil
}

func (r *camtReader) bookingTime(s *camtStatement, line int, entry *camtEntry) (time.Time, error) {
	at, err := r.time(line, cmp.Or(entry.Booked.text(), entry.Valued.text(), s.dated.String(), s.to.String()))
	// Another zone's evening must not move the entry out of its own statement.
	if day := reconcile.DayOf(at.In(r.zone)); day < s.from || day > cmp.Or(s.to, s.dated, day) {
		hour, minute, second := at.Clock()
		at = time.Date(at.Year(), at.Month(), at.Day(), hour, minute, second, 0, r.zone)
	}
	return at, err
}

// split gives a movement for each transfer in the entry, and one for any charges, if together they make up
// the entry's amount. Otherwise the entry stays whole, with the references of all its details.
func (e *camtEntry) split(whole reconcile.Movement) []reconcile.Movement {
	amounts, charged, ok := e.detailAmounts(whole)
	if !ok || len(amounts) == 1 && charged == 0 {
		return []reconcile.Movement{describe(whole, e.Details)}
	}
	parts := make([]reconcile.Movement, len(amounts), len(amounts)+1)
	for i, amount := range amounts {
		part := whole
		if part.Amount = amount; len(amounts) > 1 {
			// What the entry says of the whole batch may name an order that only one of its transfers pays.
			part.Reference, part.Text = "", ""
		}
		parts[i] = describe(part, e.Details[i:i+1])
	}
	if charged != 0 {
		whole.Amount, whole.Reference, whole.Text = -charged, "", "bank charges"
		parts = append(parts, whole)
	}
	return parts
}

// detailAmounts gives each detail's signed amount and the charges that were taken besides.
func (e *camtEntry) detailAmounts(whole reconcile.Movement) (amounts []int64, charged int64, ok bool) {
	var sum, detailCharges int64
	for _, detail := range e.Details {
		choices := []camtAmount{detail.Amount, detail.Transferred, detail.Instructed}
		chosen := slices.IndexFunc(choices, func(a camtAmount) bool { return a.isIn(whole.Currency) })
		if chosen < 0 {
			return nil, 0, false
		}
		amount, err := parseAmount(string(choices[chosen].Value), whole.Currency, cmp.Or(detail.Direction, e.Direction) == "DBIT")
		if err != nil {
			return nil, 0, false
		}
		amounts, sum = append(amounts, amount), sum+amount
		detailCharges += sumCharges(detail.Charges, whole.Currency)
	}
	charged = sum - whole.Amount
	return amounts, charged, len(amounts) > 0 && (charged == 0 || charged == detailCharges || charged == sumCharges(e.Charges, whole.Currency))
}

func (a camtAmount) isIn(currency string) bool {
	return a.Value != "" && (a.Currency == "" || currencyCode(string(a.Currency)) == currency)
}

// sumCharges only helps to explain a difference, so what it cannot read counts as nothing.
func sumCharges(charges []camtCharges, currency string) (sum int64) {
	for _, charge := range charges {
		amounts := charge.Records
		if len(amounts) == 0 {
			amounts = []camtAmount{cmp.Or(charge.Amount, charge.Total)}
		}
		for _, amount := range amounts {
			if minor, err := parseAmount(string(amount.Value), currency, false); err == nil && amount.isIn(currency) {
				sum += minor
			}
		}
	}
	return sum
}

// describe adds to a movement what the details say.
func describe(m reconcile.Movement, details []camtDetail) reconcile.Movement {
	var references, texts []string
	for _, detail := range details {
		for _, id := range detail.references() {
			references = append(references, reference(string(id)))
		}
		remittance := narrative{readings: unwrap(detail.Remittance, fullRemittance)}
		references = append(references, remittance.rejoined()...)
		texts = append(append(texts, remittance.readings[0], detail.Text), detail.Remarks...)
	}
	if len(details) == 1 {
		m.TransactionID = cmp.Or(reference(string(details[0].BankReference)), m.TransactionID)
		m.Counterparty = details[0].counterparty(m.Amount >= 0)
	}
	m.Reference = joinWords(strings.Join(references, " "), m.Reference)
	m.Text = joinWords(append(texts, m.Text)...)
	return m
}
