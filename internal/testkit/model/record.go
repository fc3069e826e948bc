// Package model judges the service from outside. A [Record] holds what the shop and the channels were told.
// From that and the channels' own books, it works out what the database must hold once all work has ended.
package model

import (
	"cmp"
	"sync"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/shop/events"
)

// Record is every acknowledgement. It is safe for concurrent use.
type Record struct {
	mu        sync.Mutex
	orders    map[string]*order
	numbers   map[string]string        // the order of each number that the shop was given
	restocked map[string]int64         // by SKU
	returned  map[string]int64         // by SKU, with no refund
	limits    map[string]int64         // by SKU on sale
	wallets   map[string]int64         // by user: all but payments and refunds
	notices   map[string]bool          // by transaction id
	heard     map[string]news          // by event id
	stopped   map[string]bool          // by refund id: whether the buyer was repaid
	portal    map[string]api.NewRefund // by refund id
	unseen    map[string]bool          // by transaction id: refunded before the service could know of it
}

type order struct {
	api.NewOrder
	oldPrice     int64
	prepaid      int64
	importedPaid bool
	cancelled    bool
	paid         bool
	fromWallet   bool
	refunds      map[string]api.NewRefund
}

// due is what a channel must capture.
func (o *order) due() int64 { return o.Amount - o.prepaid }

// news is what an event says.
type news struct {
	kind, orderID, refundID string
	amount                  int64
}

// New makes an empty record.
func New() *Record {
	return &Record{
		orders: map[string]*order{}, restocked: map[string]int64{}, limits: map[string]int64{}, wallets: map[string]int64{},
		returned: map[string]int64{}, numbers: map[string]string{}, notices: map[string]bool{}, heard: map[string]news{},
		stopped: map[string]bool{}, portal: map[string]api.NewRefund{}, unseen: map[string]bool{},
	}
}

func (r *Record) note(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// Restocked notes an adjustment.
func (r *Record) Restocked(sku string, quantity int64) {
	r.note(func() { r.restocked[sku] += quantity })
}

// Returned notes goods that came back with no refund.
func (r *Record) Returned(sku string, quantity int64) { r.note(func() { r.returned[sku] += quantity }) }

// OnSale notes a sale that covers every order for a SKU.
func (r *Record) OnSale(sku string, userLimit int64) { r.note(func() { r.limits[sku] = userLimit }) }

// Placed notes an order.
func (r *Record) Placed(o api.NewOrder) {
	r.note(func() { r.orders[o.OrderID] = &order{NewOrder: o, refunds: map[string]api.NewRefund{}} })
}

// Numbered notes that an attempt to pay an order was given a number of its own.
func (r *Record) Numbered(number, orderID string) { r.note(func() { r.numbers[number] = orderID }) }

// OrderOf gives the order that a channel knows by a number, by what the shop was told.
func (r *Record) OrderOf(number string) (orderID string) {
	r.note(func() { orderID = cmp.Or(r.numbers[number], number) })
	return orderID
}

// IsKnown reports whether the shop knows a number as an order's id, or as one that it was given.
func (r *Record) IsKnown(number string) (known bool) {
	r.note(func() { known = r.orders[number] != nil || r.numbers[number] != "" })
	return known
}

// Repriced notes an order's new amount. It may have only one.
func (r *Record) Repriced(orderID string, amount int64) {
	r.note(func() { o := r.orders[orderID]; o.oldPrice, o.Amount = o.Amount, amount })
}

// Prepaid notes a wallet's part of an order that is never repriced.
func (r *Record) Prepaid(orderID string, amount int64) {
	r.note(func() { o := r.orders[orderID]; o.oldPrice, o.prepaid = o.Amount, amount })
}

// Imported notes an order of another system, which brings its goods with it.
func (r *Record) Imported(o api.NewOrder, paid bool) {
	r.Placed(o)
	r.note(func() { r.orders[o.OrderID].paid, r.orders[o.OrderID].importedPaid = paid, paid })
	for _, item := range o.Items {
		r.Restocked(item.SKU, item.Quantity)
	}
}

// Cancelled notes that an order was said to be cancelled.
func (r *Record) Cancelled(orderID string) { r.note(func() { r.orders[orderID].cancelled = true }) }

// Paid notes that an order was said to be paid, or that a payment reached it in time.
func (r *Record) Paid(orderID string) { r.note(func() { r.orders[orderID].paid = true }) }

// PaidFromWallet notes a payment from the order's user's wallet.
func (r *Record) PaidFromWallet(orderID string) {
	r.note(func() { r.orders[orderID].paid, r.orders[orderID].fromWallet = true, true })
}

// RefundAccepted notes a refund that the shop asked for.
func (r *Record) RefundAccepted(orderID string, refund api.NewRefund) {
	r.note(func() { r.orders[orderID].refunds[refund.RefundID] = refund })
}

// RefundStopped notes that the staff abandoned a refund, or repaid its buyer another way.
func (r *Record) RefundStopped(refundID string, repaid bool) {
	r.note(func() { r.stopped[refundID] = repaid })
}

// RefundedInPortal notes a refund that was made on a channel's own site. The staff must have recorded it by the end.
func (r *Record) RefundedInPortal(refund api.NewRefund) {
	r.note(func() { r.portal[refund.RefundID] = refund })
}

// RefundedUnseen notes a payment that went back before any notice or query had told of it.
func (r *Record) RefundedUnseen(transactionID string) {
	r.note(func() { r.unseen[transactionID] = true })
}

// WalletMoved notes a top-up, a deduction or one side of a transfer.
func (r *Record) WalletMoved(userID string, amount int64) {
	r.note(func() { r.wallets[userID] += amount })
}

// NoticeAccepted notes that a channel will not send a notice again.
func (r *Record) NoticeAccepted(notice sandbox.Notice) {
	if notice.Refund.RefundID == "" {
		r.note(func() { r.notices[notice.Capture.TransactionID] = true })
	}
}

// Heard notes an event that reached the shop, which drops a repeat by its id.
func (r *Record) Heard(e events.Event) {
	r.note(func() { r.heard[e.ID] = news{e.Type, e.Data.OrderID, e.Data.RefundID, e.Data.Amount} })
}
