package simulation

import (
	"fmt"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// planStuckRefunds has refunds meet a low balance until the staff abandon them, or repay the buyer another way.
// The nights must find nothing in them.
func (w *world) planStuckRefunds() {
	d := w.dice("stuck refunds")
	for _, action := range []kinds.Action{kinds.Abandon, kinds.Repaid} {
		if !d.chance(50) {
			continue
		}
		id, account := "PLANTED_"+string(action), oneOf(d, st.Channels...)
		w.at(on(d.IntN(tradingDays), 13).Add(d.upTo(9*time.Hour)), func() {
			p := w.newPurchase(id, 4*time.Hour)
			refund := p.someRefund(0)
			w.starved.Store(refund.RefundID, true)
			p.buy(account, func(sandbox.Capture) { p.refund(refund, func() { p.stopRefund(refund.RefundID, action) }) })
		})
	}
}

// stopRefund takes the next step each time that it looks at the refund's ticket. The balance is topped up as soon as there
// is a proposal, so a refund that was still being tried would be paid.
func (p *purchase) stopRefund(refundID string, action kinds.Action) {
	again := func(string) { p.after(p.dice.upTo(40*time.Minute), func() { p.stopRefund(refundID, action) }) }
	inState := func(state string) []string {
		return p.list(`SELECT '/v1/tickets/' || id FROM tickets WHERE refund_id = $1 AND state = $2`, refundID, state)
	}
	switch open, proposed := inState("open"), inState("proposed"); {
	case len(open) > 0:
		postAs(p.world, p.clerk, open[0]+"/resolve", api.Resolution{Action: string(action), Reason: "the balance is low"}, again)
	case len(proposed) > 0:
		p.starved.Delete(refundID)
		postAs(p.world, p.manager, proposed[0]+"/approve", api.Approval{}, again)
	case len(inState("closed")) == 0:
		again("")
	default:
		p.happened("refund stopped: "+string(action), refundID)
		p.record.RefundStopped(refundID, action == kinds.Repaid)
	}
}

// refundInPortal is someone's refund on the channel's own site. Its notice, if there is one, tells the books nothing.
func (p *purchase) refundInPortal(paid sandbox.Capture, amount int64) {
	refund := api.NewRefund{RefundID: p.OrderID + "_P", Amount: amount}
	if err := p.box.RefundInPortal(paid.Account, paid.TransactionID, refund.RefundID, amount); err != nil {
		p.t.Error(err)
	}
	p.happened("refunded in the portal", paid.Account, p.OrderID, fmt.Sprint(amount))
	p.record.RefundedInPortal(refund)
}

// payAndTakeBack loses a payment's notice, and refunds it in the portal before any query can see it.
func (p *purchase) payAndTakeBack(account string) {
	p.place(func() {
		post(p.world, p.path("payments"), api.NewPayment{Account: account}, func(refusal string) {
			if refusal != "" {
				p.t.Errorf("start the payment of %s: %s", p.OrderID, refusal)
				return
			}
			p.postNotices()
			paid := st.Must(p.box.Pay(account, p.OrderID))(p.t)
			p.box.TakeNotices()
			p.refundInPortal(paid, p.Amount)
			p.record.RefundedUnseen(paid.TransactionID)
		})
	})
}
