package fsm

import (
	"maps"
	"slices"
	"time"

	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// changes is what one batch has decided, as rows to write, beside the facts that belong to no single order.
type changes struct {
	now           time.Time
	transactions  map[transactionKey]bool // recorded, of those that the batch names
	refundIDs     map[string]bool         // in use, of those that the batch names
	braked        []string                // accounts
	paused        []string                // refunds that a person has proposed to stop
	approvalAbove map[string]int64

	returns       []returnRow
	placed        []*Order
	repricings    []repricingRow
	prepaid       []*Order
	backdated     []*Order
	moved         touched[movedOrder]
	attempts      touched[*Order]
	newPayments   touched[paymentRef]
	oldPayments   touched[paymentRef]
	refunds       []refundRef // in the order of decision, since a failure makes room for a later refund
	history       []historyRow
	flow          []Flow
	stock         map[segmentKey]Levels // differences
	allowances    map[allowanceKey]int64
	wallets       wallet.Journal
	announcements []announcement
	tickets       []ticketChange
	tasks         []Task
}

func newChanges(now time.Time) *changes {
	return &changes{
		now: now, transactions: map[transactionKey]bool{}, refundIDs: map[string]bool{},
		stock: map[segmentKey]Levels{}, allowances: map[allowanceKey]int64{},
	}
}

type (
	transactionKey struct{ transactionID, channel string }
	allowanceKey   struct{ saleID, userID string }
	segmentKey     struct {
		sku     string
		segment int
	}
)

// movedOrder holds the state that the write is guarded by.
type movedOrder struct {
	*Order
	wasStatus  Status
	wasVersion int
}

// paymentRef names a payment by position, because the order's list may grow before it is written.
type paymentRef struct {
	order *Order
	index int
}

func (r *paymentRef) get() *Payment { return &r.order.Payments[r.index] }

type refundRef struct {
	Refund
	isNew bool
}

type historyRow struct {
	orderID  string
	version  int
	from, to Status
	origin   Origin
}

// announcement is an event for the shop.
type announcement struct {
	kind                                               string
	order                                              *Order
	amount                                             int64
	currency, account, transactionID, refundID, reason string
}

// ticketChange raises a ticket or, if settled says why, closes the one with its cause.
type ticketChange struct {
	tickets.Ticket
	settled string
}

func (c *changes) raise(t tickets.Ticket) {
	t.OpenedAt = c.now
	c.tickets = append(c.tickets, ticketChange{Ticket: t})
}

func (c *changes) settle(cause, why string) {
	c.tickets = append(c.tickets, ticketChange{Ticket: tickets.Ticket{Cause: cause}, settled: why})
}

// touched keeps the first value for each key.
type touched[T any] map[string]T

func (t *touched[T]) add(key string, value T) {
	if *t == nil {
		*t = touched[T]{}
	}
	if _, ok := (*t)[key]; !ok {
		(*t)[key] = value
	}
}

// sorted gives the values by key, so that two batches write rows in the same order and cannot deadlock.
func (t *touched[T]) sorted() []T {
	values := make([]T, 0, len(*t))
	for _, key := range slices.Sorted(maps.Keys(*t)) {
		values = append(values, (*t)[key])
	}
	return values
}
