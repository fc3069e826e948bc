package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// purchase is one order, and what its buyer does. The steps are drawn apart from each other, so they collide.
type purchase struct {
	*world
	api.NewOrder
	dice dice
	life time.Duration
}

func (w *world) newPurchase(id string, life time.Duration) *purchase {
	d := w.dice(id)
	return &purchase{world: w, dice: d, life: life, NewOrder: api.NewOrder{
		OrderID: id, UserID: oneOf(d, users...), Amount: 1_00 + d.Int64N(60_00), Currency: "CNY", ExpiresIn: new(int64(life / time.Second)),
		Items: []fsm.Item{{SKU: "CUP", Quantity: 1 + d.Int64N(3)}},
	}}
}

func (w *world) visit(id string) {
	p := w.newPurchase(id, oneOf(w.dice(id), 20*time.Second, time.Minute, 3*time.Minute))
	d := p.dice
	if d.chance(60) {
		p.Items = append(p.Items, fsm.Item{SKU: oneOf(d, "TEA", saleSKU), Quantity: 1 + d.Int64N(2)})
	}
	if d.chance(10) {
		p.Items = nil
	}
	if d.chance(6) {
		p.Amount = 0
		p.place(func() { p.happened("free order", id) })
		return
	}
	// These have dice of their own, so that the other draws of the fixed seeds stay as they were.
	tenders, start := w.dice("tenders", id), p.place
	if tenders.chance(15) {
		start = p.moveIn
	} else if tenders.chance(10) {
		p.Items, p.TopUp = nil, true
	}
	start(func() {
		for _, account := range st.Channels {
			if d.chance(55) {
				p.after(d.upTo(5*time.Second), func() { p.checkOut(api.NewPayment{Account: account}) })
			}
			for d.chance(25) {
				p.after(d.upTo(p.life), func() { p.checkOut(p.anotherWay(account)) })
			}
		}
		for d.chance(25) {
			p.after(d.upTo(p.life*5/4), p.payFromWallet)
		}
		for d.chance(20) {
			p.after(d.upTo(p.life*5/4), func() { p.cancel(func() {}) })
		}
		switch {
		case d.chance(20):
			p.after(d.upTo(p.life/2), p.reprice)
		case d.chance(15):
			p.after(d.upTo(2*p.life), p.payOutOfTurn)
		case tenders.chance(45):
			p.after(tenders.upTo(p.life/2), p.prepay)
		}
		if len(p.Items) > 0 && d.chance(20) {
			p.after(p.life/2+d.upTo(time.Hour), p.returnGoods)
		}
		for n := 0; n < 3 && d.chance(55); n++ {
			p.after(p.life/2+d.upTo(oneOf(d, time.Minute, time.Minute, 2*time.Hour)), func() { p.refund(p.someRefund(n), func() {}) })
		}
	})
}

func (p *purchase) path(tail string) string { return "/v1/orders/" + p.OrderID + "/" + tail }

func (p *purchase) place(then func()) {
	post(p.world, "/v1/orders", p.NewOrder, func(refusal string) {
		if refusal == "" {
			p.happened("order placed", p.OrderID)
			p.record.Placed(p.NewOrder)
			p.mustHold("order", `FROM orders WHERE id = $1`, p.OrderID)
			then()
		}
	})
}

// anotherWay may also be the way that the buyer chose first.
func (p *purchase) anotherWay(account string) api.NewPayment {
	return oneOf(p.dice, api.NewPayment{Account: account}, api.NewPayment{Account: account, Description: "a gift"},
		api.NewPayment{Account: account, Method: channels.MethodJSAPI, PayerID: p.UserID}, api.NewPayment{Account: account, Method: channels.MethodApp})
}

// checkOut leaves the buyer a code, which they may still try after they have been given another.
func (p *purchase) checkOut(way api.NewPayment) {
	exchange(p.world, st.ShopToken, p.path("payments"), way, func(checkout api.Checkout, refusal string) {
		if refusal != "" {
			return
		}
		if checkout.Number != p.OrderID {
			p.happened("attempt with its own number", way.Account, checkout.Number)
			p.record.Numbered(checkout.Number, p.OrderID)
		}
		if p.dice.chance(50) {
			_ = p.box.Scan(way.Account, checkout.Number) // the trade may be over already
		}
		if p.dice.chance(70) {
			p.after(p.dice.upTo(p.life*5/4), func() { p.pay(way.Account, checkout.Number) })
		}
	})
}

// reprice leaves the buyer any code for the old price, and sometimes gives them one for the new.
func (p *purchase) reprice() {
	price := api.NewPrice{ID: "haggled", Amount: p.Amount + oneOf[int64](p.dice, -50, 3_00)}
	post(p.world, p.path("repricings"), price, func(refusal string) {
		if refusal != "" {
			return
		}
		p.happened("order repriced", p.OrderID)
		p.Amount = price.Amount
		p.record.Repriced(p.OrderID, price.Amount)
		if p.dice.chance(70) {
			p.checkOut(api.NewPayment{Account: oneOf(p.dice, st.Channels...)})
		}
	})
}

func (p *purchase) pay(account, number string) {
	if capture, err := p.box.Pay(account, number); err == nil {
		p.happened("paid at a channel", account, number, capture.TransactionID)
	}
}

// payOutOfTurn is a capture that no attempt leads to, so only its notice can tell of it: a second one, a late
// one, or one of another amount.
func (p *purchase) payOutOfTurn() {
	capture, notice := p.force(oneOf(p.dice, st.Channels...), p.Amount+oneOf[int64](p.dice, 0, 0, 0, 1))
	p.happened("paid out of turn", capture.Account, p.OrderID, capture.TransactionID, fmt.Sprint(capture.Amount))
	p.sendLate(p.dice, notice)
}

// force takes money whatever the order's state, and leaves the notice to the caller.
func (p *purchase) force(account string, amount int64) (sandbox.Capture, sandbox.Notice) {
	p.postNotices()
	capture := st.Must(p.box.Force(sandbox.Capture{Account: account, OrderID: p.OrderID, Amount: amount}))(p.t)
	return capture, p.box.TakeNotices()[0]
}

func (p *purchase) payFromWallet() {
	post(p.world, p.path("payments"), api.NewPayment{Account: wallet}, func(refusal string) {
		if refusal == "" {
			p.happened("paid from a wallet", p.OrderID)
			p.record.PaidFromWallet(p.OrderID)
			p.mustHold("the payment of order", `FROM orders WHERE id = $1 AND channel = 'wallet'`, p.OrderID)
		}
	})
}

func (p *purchase) cancel(then func()) {
	post(p.world, p.path("cancel"), api.None{}, func(refusal string) {
		if refusal != "" {
			p.record.Paid(p.OrderID)
			return
		}
		p.record.Cancelled(p.OrderID)
		p.mustHold("the cancellation of order", `FROM orders WHERE id = $1 AND status = 'CANCELLED'`, p.OrderID)
		then()
	})
}

// someRefund draws from parts that can add up to the whole, and to more.
func (p *purchase) someRefund(n int) api.NewRefund {
	refund := api.NewRefund{RefundID: fmt.Sprintf("%s_R%d", strings.ReplaceAll(p.OrderID, "-", "_"), n), Amount: oneOf(p.dice, p.Amount, p.Amount/2, p.Amount-p.Amount/2, 1)}
	if len(p.Items) > 0 && p.dice.chance(60) {
		refund.Items = []fsm.Item{{SKU: oneOf(p.dice, p.Items...).SKU, Quantity: 1}}
	}
	return refund
}

func (p *purchase) refund(refund api.NewRefund, then func()) {
	exchange(p.world, st.ShopToken, p.path("refunds"), refund, func(accepted api.Refund, refusal string) {
		if refusal != "" {
			return
		}
		p.happened("refund accepted", refund.RefundID, fmt.Sprint(refund.Amount))
		p.record.RefundAccepted(p.OrderID, refund)
		p.mustHold("refund", `FROM refunds WHERE id = $1`, refund.RefundID)
		if accepted.Approval == "" {
			then()
		} else {
			p.after(p.dice.upTo(20*time.Minute), func() { p.review(accepted, then) })
		}
	})
}

// review approves most refunds, and every one that a planted fault or the model's wallets count on.
func (p *purchase) review(refund api.Refund, then func()) {
	p.mustHold("the wait of refund", `FROM refunds WHERE id = $1 AND status = 'PENDING' AND sent_at IS NULL`, refund.RefundID)
	path := p.path("refunds/" + refund.RefundID)
	if !isPlanted(p.OrderID) && refund.Account != wallet && p.dice.chance(30) {
		postAs(p.world, p.manager, path+"/reject", api.Grounds{Reason: "worn"}, func(string) { p.happened("refund rejected", refund.RefundID) })
		return
	}
	postAs(p.world, p.manager, path+"/approve", api.None{}, func(string) {
		p.happened("refund approved", refund.RefundID)
		then()
	})
}

func (p *purchase) returnGoods() {
	item := fsm.Item{SKU: oneOf(p.dice, p.Items...).SKU, Quantity: 1}
	post(p.world, p.path("returns"), api.NewReturn{ID: "exchange", Items: []fsm.Item{item}}, func(refusal string) {
		if refusal == "" {
			p.happened("goods returned", p.OrderID)
			p.record.Returned(item.SKU, item.Quantity)
		}
	})
}
