package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// noOrder starts the key of rows that belong to no order.
const noOrder = "\x1f"

// entry is an order's tender, a refund or a line. Its exported fields are the carry's format.
type entry struct {
	Account       string `json:"account,omitempty"`
	TransactionID string `json:"transaction_id,omitempty"`
	RefundID      string `json:"refund_id,omitempty"`
	Currency      string `json:"currency"`
	Amount        int64  `json:"amount"`
	Time          int64  `json:"time,omitempty"`
	Source        Source `json:"source,omitzero"`
	Day           Day    `json:"due,omitzero"`
	Code          uint8  `json:"code"`             // an OrderStatus, a RefundStatus or a LineKind
	Credit        string `json:"credit,omitempty"` // the key of the bank's credit that a line is, or that it revokes
	progress

	mover                    string   // the key under which a person paired the line, in this run
	account                  *account `flat:"-"`
	feed                     *Feed    `flat:"-"`
	fee, feeBase             int64
	source, currency, tariff uint16
	table                    table
	waited                   Day  // WaitsSince, as the day began
	today                    bool // it is in today's total of the books or of a statement
	taken                    bool // by a pair, or to explain a line
}

// progress is what earlier days have learnt about an entry. It outlives the entry's replacement by newer books.
type progress struct {
	WaitsSince   Day   `json:"waits_since,omitzero"`
	PendingSince Day   `json:"pending_since,omitzero"`
	Lacking      bool  `json:"lacking,omitempty"`  // an order or refund that is due until its line comes
	Reported     bool  `json:"reported,omitempty"` // as having no counterpart
	Own          bool  `json:"own,omitempty"`      // a line that its order took
	Paired       bool  `json:"paired,omitempty"`   // a line that a person paired
	Repaid       int64 `json:"repaid,omitempty"`   // what the statements have refunded of a payment line
}

func (e *entry) orderStatus() OrderStatus { return OrderStatus(e.Code) }
func (e *entry) lineKind() LineKind       { return LineKind(e.Code) }

// refundStatus gives a reversed refund as failed, which it is to every rule but one.
func (e *entry) refundStatus() RefundStatus {
	if RefundStatus(e.Code) == RefundReversed {
		return RefundFailed
	}
	return RefundStatus(e.Code)
}

func (e *entry) isRepaid() bool { return e.Repaid > 0 && e.Repaid >= e.Amount }

func isPaid(status OrderStatus) bool { return status == OrderPaid || status == OrderRefunded }

// leg gives the bridge that the entry belongs to. A revocation is money going out, like a refund.
func (e *entry) leg() Leg {
	if e.isPayment() {
		return LegPayments
	}
	return LegRefunds
}

func (e *entry) isPayment() bool {
	return e.table == tableOrders || e.table == tableLines && e.lineKind() == LinePayment
}

// repeats reports whether two lines are of one account, transaction and refund number.
// A bank's rows never do: two real transfers can be alike in every field.
func (e *entry) repeats(other *entry) bool {
	return e.Code == other.Code && e.account == other.account && e.TransactionID == other.TransactionID && e.RefundID == other.RefundID &&
		(e.TransactionID != "" || e.RefundID != "") && e.account.channel != ChannelBank
}

// compareLines puts a line next to its repeats, the one that counts first.
func compareLines(a, b entry) int {
	return cmp.Or(cmp.Compare(a.Code, b.Code), strings.Compare(a.RefundID, b.RefundID), strings.Compare(a.Account, b.Account),
		strings.Compare(a.TransactionID, b.TransactionID), compareAges(&a, &b))
}

func compareAges(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Time, b.Time), cmp.Compare(a.Amount, b.Amount), cmp.Compare(a.fee, b.fee),
		strings.Compare(a.TransactionID, b.TransactionID), strings.Compare(a.Account, b.Account), a.Source.compare(b.Source), strings.Compare(a.Credit, b.Credit))
}

// holding is what one order did with one SKU.
type holding struct {
	sku string
	flowSums
	firstFlow Source
}

// story is all that is known of one order on one day: what the day before carried, under today's books and lines.
// The rules leave in it what the next day needs.
type story struct {
	Order  *entry  `json:"order,omitempty"`   // its first tender
	Others []entry `json:"tenders,omitempty"` // the rest, the wallet's last
	sale
	Refunds  []entry   `json:"refunds,omitempty"` // by refund id
	Lines    []entry   `json:"lines,omitempty"`
	Open     []Finding `json:"open,omitempty"`
	PaidBack paidBack  `json:"paid_back,omitzero"`
	Short    shortfall `json:"short,omitzero"`

	id      string
	inBooks bool      // the order is in today's books, and not only carried
	stock   []holding // from today's books
}

// replaceRefunds puts today's refunds in place of the carried ones. One that today's books lack stays, unless they would list it.
func (s *story) replaceRefunds(today []entry, wouldList func(*entry) bool) {
	carried := s.Refunds
	if len(carried) == 0 {
		s.Refunds = append(s.Refunds, today...)
		return
	}
	s.Refunds = slices.Clone(today)
	for _, old := range carried {
		if i, found := findRefund(today, old.RefundID); found {
			s.Refunds[i].progress, s.Refunds[i].waited = old.progress, old.waited
		} else if !wouldList(&old) {
			s.Refunds = append(s.Refunds, old)
		}
	}
	slices.SortFunc(s.Refunds, func(a, b entry) int { return strings.Compare(a.RefundID, b.RefundID) })
}

func findRefund(sorted []entry, id string) (int, bool) {
	return slices.BinarySearchFunc(sorted, id, func(e entry, id string) int { return strings.Compare(e.RefundID, id) })
}

// each calls f for the order's tenders, its refunds and its lines.
func (s *story) each(f func(*entry)) {
	for i := range s.tenders() {
		f(s.tender(i))
	}
	for i := range s.Refunds {
		f(&s.Refunds[i])
	}
	for i := range s.Lines {
		f(&s.Lines[i])
	}
}

// linesOf gives the lines of one kind, once they are sorted.
func (s *story) linesOf(kind LineKind) []entry {
	start := 0
	for start < len(s.Lines) && s.Lines[start].lineKind() != kind {
		start++
	}
	end := start
	for end < len(s.Lines) && s.Lines[end].lineKind() == kind {
		end++
	}
	return s.Lines[start:end]
}

// tenders counts the order's tenders, and tender gives one.
func (s *story) tenders() int { return int(bit(s.Order != nil)) + len(s.Others) }

func (s *story) tender(i int) *entry {
	if i == 0 {
		return s.Order
	}
	return &s.Others[i-1]
}

// amount gives what the whole order came to.
func (s *story) amount() (sum int64) {
	for i := range s.tenders() {
		sum += s.tender(i).Amount
	}
	return sum
}

// prepaid gives the part of it that came from stored value.
func (s *story) prepaid() (sum int64) {
	for i := range s.tenders() {
		if tender := s.tender(i); tender.account.channel == ChannelWallet {
			sum += tender.Amount
		}
	}
	return sum
}

// noteRepaid counts a refund line against the payment line of its transaction.
func (s *story) noteRepaid(refund *entry) {
	for i := range s.Lines {
		if line := &s.Lines[i]; line.isPayment() && line.account == refund.account && line.TransactionID == refund.TransactionID {
			line.Repaid += refund.Amount
		}
	}
}

// clear empties the story but for PaidBack, and keeps its memory.
func (s *story) clear() {
	s.Order, s.Others, s.Refunds, s.Lines, s.Open = nil, s.Others[:0], s.Refunds[:0], s.Lines[:0], nil
	s.sale, s.Short = sale{}, shortfall{}
}
