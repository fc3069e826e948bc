package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// Judge gives every way in which the database, the channels' books and the record disagree. Call it once each
// order has been paid or has expired, each refund has ended, and the shop has heard every event.
func (r *Record) Judge(ctx context.Context, pool *pgxpool.Pool, books sandbox.Books) ([]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, err := readRows(ctx, pool)
	if err != nil {
		return nil, err
	}
	j := &judgement{
		Record: r, db: found, captures: map[string]sandbox.Capture{}, paidOut: map[string]int64{}, succeeded: map[string]bool{},
		sold: map[string]int64{}, spent: map[string]int64{}, announced: map[news]int{},
	}
	j.judgeRefunds(books.Refunds)
	j.judgeCaptures(books.Captures)
	j.judgeOrders()
	j.judgeBalances()
	j.judgeEvents()
	slices.Sort(j.objections)
	return j.objections, nil
}

type judgement struct {
	*Record
	db         rows
	objections []string

	captures  map[string]sandbox.Capture // by transaction id
	paidOut   map[string]int64           // by transaction id: what the channel paid for refunds in the books
	succeeded map[string]bool            // by refund id, in the channels' books
	sold      map[string]int64           // by SKU
	spent     map[string]int64           // by user, from their wallet
	announced map[news]int               // the events that the shop should have had
}

func (j *judgement) expect(holds bool, objection string, args ...any) {
	if !holds {
		j.objections = append(j.objections, fmt.Sprintf(objection, args...))
	}
}

func (j *judgement) isTicketed(id string) bool {
	_, ok := j.db.ticketed[id]
	return ok
}

func (j *judgement) judgeRefunds(atChannels []sandbox.Refund) {
	for _, sent := range atChannels {
		row, known := j.db.refunds[sent.RefundID]
		_, stopped := j.stopped[sent.RefundID]
		j.expect(stopped == sent.ToMerchant, "refund %s of order %s: stopped by the staff is %t, and the channel has %+v", sent.RefundID, sent.OrderID, stopped, sent)
		if !known {
			j.expect(j.portal[sent.RefundID].Amount == 0, "refund %s of order %s: it was made in the portal, and never recorded", sent.RefundID, sent.OrderID)
			j.expect(j.isTicketed(sent.RefundID), "refund %s of order %s: the channel took it, and it is neither in the books nor on a ticket", sent.RefundID, sent.OrderID)
			continue
		}
		j.expect(row.TransactionID == sent.TransactionID && row.Amount == sent.Amount, "refund %s: the books have %+v, the channel %+v", sent.RefundID, row, sent)
		if sent.State == channels.RefundSucceeded && !sent.ToMerchant {
			j.succeeded[sent.RefundID] = true
			j.paidOut[sent.TransactionID] += sent.Amount
		}
	}
	for id, row := range j.db.refunds {
		want, kind := "FAILED", "refund.failed"
		if j.succeeded[id] || j.stopped[id] || row.Channel == "wallet" {
			want, kind = "SUCCEEDED", "refund.succeeded"
		}
		j.expect(row.Status == want, "refund %s of order %s: it is %s, and by the channel's books %s", id, row.OrderID, row.Status, want)
		j.announced[news{kind, row.OrderID, id, row.Amount + row.ToWallet}]++
		inPortal, isPortals := j.portal[id]
		switch o := j.orders[row.OrderID]; {
		case isPortals && row.Automatic:
		case isPortals:
			o.refunds[id] = inPortal
		case row.Automatic:
			j.announced[news{"payment.returned", row.OrderID, id, row.Amount}]++
			if want == "FAILED" {
				j.announced[news{"payment.held", row.OrderID, id, j.db.payments[row.TransactionID].Amount}]++
			}
		default:
			j.expect(o != nil && o.refunds[id].Amount == row.Amount+row.ToWallet, "refund %s of order %s: the shop was never told that it was accepted", id, row.OrderID)
		}
	}
}

// judgeCaptures holds each capture to the first promise.
func (j *judgement) judgeCaptures(captures []sandbox.Capture) {
	for _, capture := range captures {
		id := capture.TransactionID
		capture.OrderID = cmp.Or(j.numbers[capture.OrderID], capture.OrderID)
		j.captures[id] = capture
		row, recorded := j.db.payments[id]
		if recorded {
			j.expect(row.OrderID == capture.OrderID && row.Amount == capture.Amount, "payment %s: the books have %+v, the channel %+v", id, row, capture)
		} else {
			j.expect(!j.notices[id], "payment %s of order %s: its notice was acknowledged, and it is lost", id, capture.OrderID)
		}
		if o := j.orders[capture.OrderID]; j.unseen[id] || j.notices[id] && (o == nil || o.due() != capture.Amount && o.oldPrice != capture.Amount) {
			j.announced[news{"payment.held", capture.OrderID, "", capture.Amount}]++
		}
		j.expect(!j.unseen[id] || j.db.orders[capture.OrderID].TransactionID != id, "payment %s: it had gone back, and paid order %s", id, capture.OrderID)
		kept, returned := j.db.orders[capture.OrderID].TransactionID == id, j.paidOut[id] == capture.Amount
		j.expect(kept || returned || j.isTicketed(id), "payment %s of order %s: it is neither kept, refunded nor on a ticket", id, capture.OrderID)
	}
	for id, row := range j.db.payments {
		j.expect(j.captures[id].Amount > 0, "payment %s of order %s: no channel captured it", id, row.OrderID)
	}
}

func (j *judgement) judgeOrders() {
	for id := range j.db.orders {
		j.expect(j.orders[id] != nil, "order %s: it exists, and was refused or never asked for", id)
	}
	type holding struct{ sku, userID string }
	held := map[holding]int64{}
	for id, o := range j.orders {
		row, exists := j.db.orders[id]
		if j.expect(exists, "order %s: it was acknowledged, and it is lost", id); !exists {
			continue
		}
		j.expect(row.UserID == o.UserID && row.Amount == o.Amount, "order %s: the books have %+v, the shop asked for %+v", id, row, o.NewOrder)
		j.expect(!row.ExpiredEarly, "order %s: it expired before its time", id)
		if row.TransactionID == "" && o.Amount > 0 {
			j.expect(row.Status == "CANCELLED", "order %s: it is still %s", id, row.Status)
			j.expect(!o.paid && len(o.refunds) == 0, "order %s: it was paid in time, and is %s", id, row.Status)
			j.announced[news{"order.cancelled", id, "", o.Amount}]++
			continue
		}
		j.judgePaidOrder(o, row)
		for _, item := range o.Items {
			key := holding{item.SKU, o.UserID}
			held[key] += item.Quantity
			limit, onSale := j.limits[item.SKU]
			j.expect(!onSale || held[key] <= limit, "user %s: bought more of %s than the sale's limit", o.UserID, item.SKU)
		}
	}
}

func (j *judgement) judgePaidOrder(o *order, row orderRow) {
	id := o.OrderID
	j.expect(!o.cancelled, "order %s: its cancellation was acknowledged, and it is %s", id, row.Status)
	j.expect(o.fromWallet == (row.Channel == "wallet"), "order %s: it was paid through %s, which the shop was not told", id, row.Channel)
	for _, item := range o.Items {
		j.sold[item.SKU] += item.Quantity
	}
	if o.Amount == 0 {
		j.expect(row.Status == "PAID" && row.TransactionID == "", "order %s: it is free, and the books have %+v", id, row)
		j.announced[news{"order.paid", id, "", 0}]++
		return
	}
	var refunded, repaid, toWallet int64
	for refundID, refund := range o.refunds {
		j.expect(j.db.refunds[refundID].OrderID == id, "refund %s of order %s: it was acknowledged, and it is lost", refundID, id)
		if j.stopped[refundID] {
			repaid += refund.Amount
		}
		if booked := j.db.refunds[refundID]; booked.Channel == "wallet" || j.succeeded[refundID] || j.stopped[refundID] {
			if refunded, toWallet = refunded+refund.Amount, toWallet+booked.ToWallet; booked.Channel == "wallet" {
				toWallet += booked.Amount
			}
			for _, item := range refund.Items {
				j.sold[item.SKU] -= item.Quantity
			}
		}
	}
	if o.fromWallet {
		j.spent[o.UserID] += o.Amount - refunded
	} else {
		capture, paidOut := j.captures[row.TransactionID], j.paidOut[row.TransactionID]
		j.expect(capture.OrderID == id && capture.Amount == o.due(), "order %s: %d is due, and it was paid by %+v", id, o.due(), capture)
		j.expect(paidOut == refunded-repaid-toWallet, "order %s: the channel gave back %d of its payment, and the shop asked for %d", id, paidOut, refunded-repaid-toWallet)
		j.expect(toWallet <= o.prepaid, "order %s: its wallet paid %d, and got back %d", id, o.prepaid, toWallet)
		j.spent[o.UserID] += o.prepaid - toWallet
	}
	if o.TopUp {
		j.spent[o.UserID] -= o.Amount - refunded
	}
	j.expect(refunded <= o.Amount, "order %s: %d of its %d was refunded", id, refunded, o.Amount)
	j.expect((row.Status == "REFUNDED") == (refunded == o.Amount), "order %s: it is %s with %d of %d refunded", id, row.Status, refunded, o.Amount)
	if !o.importedPaid {
		j.announced[news{"order.paid", id, "", o.Amount}]++
	}
	if refunded == o.Amount {
		j.announced[news{"order.refunded", id, "", o.Amount}]++
	}
}

func (j *judgement) judgeBalances() {
	for sku, restocked := range j.restocked {
		j.sold[sku] -= j.returned[sku]
		want := stockRow{keyed: keyed{sku}, Available: restocked - j.sold[sku], Sold: j.sold[sku]}
		j.expect(j.db.stock[sku] == want && want.Available >= 0, "SKU %s: the books have %+v, and should have %+v", sku, j.db.stock[sku], want)
	}
	for _, userID := range slices.Concat(slices.Collect(maps.Keys(j.wallets)), slices.Collect(maps.Keys(j.spent))) {
		got, want := j.db.wallets[userID].Balance, j.wallets[userID]-j.spent[userID]
		j.expect(got == want && want >= 0, "wallet %s: it holds %d, and should hold %d", userID, got, want)
	}
}

func (j *judgement) judgeEvents() {
	for _, heard := range j.heard {
		j.announced[heard]--
	}
	for event, missing := range j.announced {
		j.expect(missing <= 0, "event %+v: the shop never heard it", event)
		j.expect(missing >= 0, "event %+v: the shop heard it, or heard it again, with no cause", event)
	}
}
