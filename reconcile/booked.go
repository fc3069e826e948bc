package reconcile

import (
	"context"
	"strings"
	"sync"
	"time"
)

// BookedOrder is an order as its rows in the books add up.
type BookedOrder struct {
	OrderID  string
	Status   OrderStatus // zero if the books have only its refunds or goods
	Tenders  []Tender    // the wallet's comes last
	Goods    []Item
	Refunds  []BookedRefund
	Refunded int64 // by its own rows, if there is no table of refunds
}

// Tender is what an order was paid, or is to be paid, on one account.
type Tender struct {
	Account, TransactionID, Currency string
	Amount                           int64
	At                               time.Time
	Source                           Source
}

// BookedRefund is a row of the refunds.
type BookedRefund struct {
	Tender
	RefundID string
	Status   RefundStatus
}

// EachOrder takes the place of [Engine.Finish] for a caller who wants the books read, and not matched. It gives the orders one
// at a time, in no set order. After an error, what it gave may be wrong.
func (e *Engine) EachOrder(ctx context.Context, give func(BookedOrder)) error {
	if err := e.checkSize(); err != nil {
		return err
	}
	r, err := e.newRun()
	if err != nil {
		return err
	}
	var one sync.Mutex
	read := func(mayWait bool) visitor {
		return func(w *worker, key string, values [][]byte) {
			errs := w.errs.count
			w.unpackRows(key, values, true)
			if w.gatherOrder(); w.errs.count > errs {
				return
			}
			if mayWait && w.survey() {
				w.postpone(key, values)
			} else if order := w.booked(); w.errs.count == errs {
				one.Lock()
				defer one.Unlock()
				give(order)
			}
		}
	}
	return inTurn(
		func() error { return r.visit(ctx, r.spools[byOrder], read(true)) },
		r.settleFigures,
		func() error { return r.visit(ctx, r.spools[deferred], read(false)) },
		r.inputErrors,
	)
}

func (w *worker) booked() BookedOrder {
	w.foldOrder()
	w.completeRefunds()
	w.foldUnits()
	order := BookedOrder{OrderID: strings.Clone(w.story.id), Refunded: w.rows.sale.Refunded}
	tenderOf := func(e *entry) Tender {
		return Tender{e.Account, strings.Clone(e.TransactionID), e.Currency, e.Amount, w.clock.time(e.Time), e.Source}
	}
	for i := range w.rows.orders {
		order.Status, order.Tenders = w.rows.orders[i].orderStatus(), append(order.Tenders, tenderOf(&w.rows.orders[i]))
	}
	for i := range w.rows.refunds {
		refund := &w.rows.refunds[i]
		order.Refunds = append(order.Refunds, BookedRefund{tenderOf(refund), strings.Clone(refund.RefundID), refund.refundStatus()})
	}
	for _, h := range w.rows.holdings {
		order.Goods = append(order.Goods, Item{OrderID: order.OrderID, SKU: strings.Clone(h.sku), Quantity: h.ordered})
	}
	return order
}
