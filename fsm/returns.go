package fsm

import (
	"cmp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// maxReturns bounds the order's row, which holds them.
const maxReturns = 100

// ErrTooManyReturns refuses a return past maxReturns.
var ErrTooManyReturns = refusal.New(refusal.Conflict, "too_many_returns", "the order has had too many returns; adjust the stock instead")

// GoodsReturn is goods that came back with no money, as in an exchange.
type GoodsReturn struct {
	ID     string    `json:"id"`
	Items  []Item    `json:"items"`
	Reason string    `json:"reason,omitempty"`
	Author string    `json:"author"`
	At     time.Time `json:"at"`
}

// ReturnGoods puts goods of a paid or refunded order back in stock, and moves no money.
type ReturnGoods struct {
	OrderID string
	ID      string // unique within the order
	Items   []Item
	Reason  string
	Author  string
}

func (e ReturnGoods) subject() subject { return subject{orderID: e.OrderID} }

func (e ReturnGoods) validate() error {
	if len(e.Items) == 0 {
		return refusal.ErrInvalidField.With("must hold at least one item").At("items")
	}
	return cmp.Or(refusal.CheckName("id", e.ID), checkReturned(e.Items), refusal.CheckText("reason", e.Reason, maxReason),
		refusal.CheckText("author", e.Author, 64), checkOrderID(e.OrderID))
}

func (e ReturnGoods) decide(o *Order, c *changes) (Outcome, error) {
	back := GoodsReturn{ID: e.ID, Items: mergeItems(e.Items), Reason: e.Reason, Author: cmp.Or(e.Author, System), At: c.now.UTC()}
	switch same := o.Return(e.ID); {
	case !o.exists():
		return "", ErrOrderNotFound
	case same != nil && slices.Equal(same.Items, back.Items) && same.Reason == back.Reason && same.Author == back.Author:
		return Repeated, nil
	case same != nil:
		return "", ErrIDReused.At("id")
	case o.Status != Paid && o.Status != Refunded:
		return "", ErrNotPaid.With("the order is %s, and has sold no goods", o.Status)
	case len(o.Returns) >= maxReturns:
		return "", ErrTooManyReturns
	}
	if err := o.checkReturnable(back.Items); err != nil {
		return "", err
	}
	o.Returns, c.returns = append(o.Returns, back), append(c.returns, returnRow{o.ID, back})
	for _, item := range back.Items {
		c.addFlow(Flow{OrderID: o.ID, SKU: item.SKU, Kind: Return, Quantity: item.Quantity, Origin: Origin{"return " + e.ID, back.Author}, reason: e.Reason}, o.segment)
	}
	return Applied, nil
}

// Return finds one of the order's returns, or gives nil.
func (o *Order) Return(id string) *GoodsReturn {
	return find(o.Returns, func(r *GoodsReturn) bool { return r.ID == id })
}

// checkReturnable refuses more of a SKU than the order's returns and its refunds that have not failed leave.
func (o *Order) checkReturnable(wanted []Item) error {
	left := withoutItems(o.Items, wanted)
	for _, back := range o.Returns {
		left = withoutItems(left, back.Items)
	}
	for _, refund := range o.Refunds {
		if refund.Status != RefundFailed {
			left = withoutItems(left, refund.Items)
		}
	}
	if short := find(left, func(i *Item) bool { return i.Quantity < 0 }); short != nil {
		return ErrTooManyItems.With("names %d more of %s than the order has left to put back", -short.Quantity, short.SKU).At("items")
	}
	return nil
}

type returnRow struct {
	orderID string
	GoodsReturn
}

func (c *changes) writeReturns(statements *pgx.Batch) {
	for _, r := range c.returns {
		expectRows(statements.Queue(`UPDATE orders SET returns = coalesce(returns, '[]') || $2::jsonb WHERE id = $1`, r.orderID, jsonOf(r.GoodsReturn, 1)), "orders", 1)
	}
}
