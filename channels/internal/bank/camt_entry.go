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
		Kind:          reconcile.MovementOther,
	}
	if entry.Reversal.isTrue() {
		whole.Reversal = reconcile.Reversed
		s.reversals, s.reversalParts = append(s.reversals, whole), append(s.reversalParts, entry.split(whole)...)
		return nil
	}
	r.book(&s.page, &whole)
	return r.deliver(entry.split(whole))
}

// bookReversals takes a reversal's mark as its real direction, as the standard has it, unless the balances
// prove that the bank kept the mark of the entry that it undoes.
func (r *camtReader) bookReversals(s *camtStatement) error {
	if s.mustFlip(s.reversals) {
		r.note(&s.page, "the reversals (RvslInd) were read against their CdtDbtInd, since the balances hold only that way")
		for _, movements := range [...][]reconcile.Movement{s.reversals, s.reversalParts} {
			for i := range movements {
				movements[i].Amount, movements[i].Charges = -movements[i].Amount, -movements[i].Charges
			}
		}
	}
	for i := range s.reversals {
		r.book(&s.page, &s.reversals[i])
	}
	return r.deliver(s.reversalParts)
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

// split gives a movement for each transfer in the entry, and one for any charges on the batch, if together they make up
// the entry's amount. Otherwise the entry stays whole, with the references of all its details.
func (e *camtEntry) split(whole reconcile.Movement) []reconcile.Movement {
	if e.Code.isReturn() || whole.Amount < 0 && returnedDebit.MatchString(e.Text) {
		whole.Reversal = reconcile.Returned
	}
	if len(e.Details) <= 1 {
		var only camtDetail
		if len(e.Details) == 1 {
			only = e.Details[0]
		}
		only.Instructed, only.Transferred = cmp.Or(only.Instructed, e.Instructed), cmp.Or(only.Transferred, e.Transferred)
		if only.Charges == nil {
			only.Charges = e.Charges
		}
		return []reconcile.Movement{only.transfer(whole)}
	}
	amounts, charged, ok := e.detailAmounts(whole)
	if !ok {
		return []reconcile.Movement{describe(whole, e.Details)}
	}
	parts := make([]reconcile.Movement, len(amounts), len(amounts)+1)
	for i, amount := range amounts {
		part := whole
		// What the entry says of the whole batch may name an order that only one of its transfers pays.
		part.Amount, part.Reference, part.Text = amount, "", ""
		parts[i] = e.Details[i].transfer(part)
	}
	if charged != 0 {
		whole.Amount, whole.Reference, whole.Text, whole.Reversal = -charged, "", "bank charges", 0
		parts = append(parts, whole)
	}
	return parts
}

// detailAmounts gives what each detail moved, with its sign, and the charges that were taken from the batch as a whole.
func (e *camtEntry) detailAmounts(whole reconcile.Movement) (amounts []int64, charged int64, ok bool) {
	var net []int64
	var sum, netSum int64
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
		own, _ := sumCharges(detail.Charges, whole.Currency)
		amounts, sum = append(amounts, amount), sum+amount
		net, netSum = append(net, amount-own), netSum+amount-own
	}
	if sum != whole.Amount && netSum == whole.Amount {
		return net, 0, true
	}
	stated, _ := sumCharges(e.Charges, whole.Currency)
	charged = sum - whole.Amount
	return amounts, charged, charged == 0 || charged == stated
}

// transfer completes the movement of one detail.
func (d camtDetail) transfer(m reconcile.Movement) reconcile.Movement {
	if d.Return != nil || d.Code.isReturn() || m.Amount < 0 && returnedDebit.MatchString(d.Text) {
		m.Reversal = reconcile.Returned
	}
	charges, included := sumCharges(d.Charges, m.Currency)
	sent, anyAmount := max(m.Amount+charges, -m.Amount-charges), false
	for _, stated := range [...]camtAmount{d.Amount, d.Transferred, d.Instructed} {
		currency := cmp.Or(currencyCode(string(stated.Currency)), m.Currency)
		switch amount, err := parseAmount(string(stated.Value), currency, false); {
		case stated.Value == "" || err != nil:
		case currency != m.Currency:
			m.Instructed, m.InstructedCurrency = amount, currency
		default:
			included, anyAmount = included || amount == sent, true
		}
	}
	// Charges that nothing places are inside the entry's amount, as the first versions define them.
	if included || !anyAmount {
		m.Charges = charges
	}
	return describe(m, []camtDetail{d})
}

func (a camtAmount) isIn(currency string) bool {
	return a.Value != "" && (a.Currency == "" || currencyCode(string(a.Currency)) == currency)
}

// sumCharges adds the charges that are not billed apart, and says whether they are marked as inside the amount.
// It only helps to explain a difference, so what it cannot read counts as nothing.
func sumCharges(charges []camtCharges, currency string) (sum int64, included bool) {
	for _, charge := range charges {
		records := charge.Records
		if len(records) == 0 {
			records = []camtCharge{{Amount: cmp.Or(charge.Amount, charge.Total)}}
		}
		for _, record := range records {
			if minor, err := parseAmount(string(record.Amount.Value), currency, false); err == nil && record.Amount.isIn(currency) && !record.Included.isFalse() {
				sum, included = sum+minor, included || record.Included.isTrue()
			}
		}
	}
	return sum, included
}

// describe adds to a movement what the details say.
func describe(m reconcile.Movement, details []camtDetail) reconcile.Movement {
	var references, texts []string
	for _, detail := range details {
		for _, id := range detail.references() {
			references = append(references, reference(string(id)))
		}
		remittance := unwrap(detail.Remittance, fullRemittance)
		references = append(references, remittance.otherWords...)
		texts = append(append(texts, remittance.text, detail.Text), detail.Remarks...)
	}
	if len(details) == 1 {
		m.TransactionID = cmp.Or(reference(string(details[0].BankReference)), m.TransactionID)
		m.Counterparty = details[0].counterparty(m.Amount >= 0)
		// A reversal names the parties as the entry that it undoes did.
		if m.Reversal != 0 {
			m.Counterparty = cmp.Or(details[0].counterparty(m.Amount < 0), m.Counterparty)
		}
	}
	m.Reference = joinWords(strings.Join(references, " "), m.Reference)
	m.Text = joinWords(append(texts, m.Text)...)
	return m
}
