package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// noOrder starts the key of rows that belong to no order.
const noOrder = "\x1f"

// entry is an order, a refund or a line. Its exported fields are the carry's format.
type entry struct {
	Account       string `json:"account,omitempty"`
	TransactionID string `json:"transaction_id,omitempty"`
	RefundID      string `json:"refund_id,omitempty"`
	Currency      string `json:"currency"`
	Amount        int64  `json:"amount"`
	Time          int64  `json:"time,omitempty"`
	Source        Source `json:"source,omitzero"`
	Day           Day    `json:"due,omitzero"`
	Code          uint8  `json:"code"` // an OrderStatus, a RefundStatus or a LineKind
	progress

	account      *account
	feed         *Feed
	fee, feeBase int64
	source       uint16
	table        table
	waited       Day  // WaitsSince, as the day began
	today        bool // it is in today's total of the books or of a statement
	taken        bool // by a pair, or to explain a line
}

// progress is what earlier days have learnt about an entry. It outlives the entry's replacement by newer books.
type progress struct {
	WaitsSince   Day  `json:"waits_since,omitzero"`
	PendingSince Day  `json:"pending_since,omitzero"`
	Lacking      bool `json:"lacking,omitempty"`  // an order or refund that is due until its line comes
	Reported     bool `json:"reported,omitempty"` // as having no counterpart
	Own          bool `json:"own,omitempty"`      // the line that its order took
}

func (e *entry) orderStatus() OrderStatus   { return OrderStatus(e.Code) }
func (e *entry) refundStatus() RefundStatus { return RefundStatus(e.Code) }
func (e *entry) lineKind() LineKind         { return LineKind(e.Code) }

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
		strings.Compare(a.TransactionID, b.TransactionID), strings.Compare(a.Account, b.Account), a.Source.compare(b.Source))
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
	Order   *entry        `json:"order,omitempty"`
	Refunds []entry       `json:"refunds,omitempty"` // by refund id
	Lines   []entry       `json:"lines,omitempty"`
	Open    []openFinding `json:"open,omitempty"`

	id      string
	inBooks bool      // the order is in today's books, and not only carried
	stock   []holding // from today's books
}

// openFinding is a finding that was reported. A dropped one is remembered while its order is carried, so as not to be reported again.
type openFinding struct {
	Finding
	Dropped bool `json:"dropped,omitempty"`
}

// replaceRefunds puts today's refunds in place of the carried ones. If they are not all of the order's, the others stay.
func (s *story) replaceRefunds(today []entry, whole bool) {
	carried := s.Refunds
	if len(carried) == 0 {
		s.Refunds = append(s.Refunds, today...)
		return
	}
	s.Refunds = slices.Clone(today)
	for _, old := range carried {
		if i, found := findRefund(today, old.RefundID); found {
			s.Refunds[i].progress, s.Refunds[i].waited = old.progress, old.waited
		} else if !whole {
			s.Refunds = append(s.Refunds, old)
		}
	}
	slices.SortFunc(s.Refunds, func(a, b entry) int { return strings.Compare(a.RefundID, b.RefundID) })
}

func findRefund(sorted []entry, id string) (int, bool) {
	return slices.BinarySearchFunc(sorted, id, func(e entry, id string) int { return strings.Compare(e.RefundID, id) })
}

// each calls f for the order, its refunds and its lines.
func (s *story) each(f func(*entry)) {
	if s.Order != nil {
		f(s.Order)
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

// excludes reports whether the scope sets the order aside.
func (s *Scope) excludes(orderID string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(orderID, prefix) }
	return slices.ContainsFunc(s.IgnorePrefixes, starts) || len(s.OnlyPrefixes) > 0 && !slices.ContainsFunc(s.OnlyPrefixes, starts)
}
