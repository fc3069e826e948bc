package simulation

import (
	"fmt"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// stuckRefunds meet one fault at every try, until something ends them. The nights must find nothing in them.
var stuckRefunds = []struct {
	name     string
	accounts []string
	fault    sandbox.Fault
	end      func(p *purchase, account, refundID string)
}{
	{"abandoned", st.Channels, sandbox.FaultLowBalance, func(p *purchase, _, id string) { p.stopRefund(id, kinds.Abandon) }},
	{"repaid", st.Channels, sandbox.FaultLowBalance, func(p *purchase, _, id string) { p.stopRefund(id, kinds.Repaid) }},
	{"diverted", []string{"wechat"}, sandbox.FaultRefundAbnormal, func(p *purchase, account, id string) {
		p.untilDone("refund diverted", 2*time.Hour, func() error { return p.box.DivertRefund(account, id) })
		p.stopRefund(id, oneOf(p.dice, kinds.Abandon, kinds.Repaid))
	}},
	// Often its bill has been made by then, and goes on showing it as in progress.
	{"closed", []string{"wechat"}, sandbox.FaultRefundHangs, func(p *purchase, account, id string) {
		p.untilDone("refund closed late", 10*time.Hour+p.dice.upTo(14*time.Hour), func() error { return p.box.FinishRefund(account, id, false) })
	}},
}

func (w *world) planStuckRefunds() {
	d := w.dice("stuck refunds")
	for _, stuck := range stuckRefunds {
		if !d.chance(40) {
			continue
		}
		account := oneOf(d, stuck.accounts...)
		w.at(on(d.IntN(tradingDays), 13).Add(d.upTo(9*time.Hour)), func() {
			p := w.newPurchase("PLANTED_"+stuck.name, 4*time.Hour)
			refund := p.someRefund(0)
			w.stuck.Store(refund.RefundID, stuck.fault)
			p.buy(account, func(sandbox.Capture) { p.refund(refund, func() { stuck.end(p, account, refund.RefundID) }) })
		})
	}
}

// untilDone has the channel end a refund after a wait, or as soon after that as the refund has reached it.
func (p *purchase) untilDone(what string, wait time.Duration, end func() error) {
	p.after(wait, func() {
		if end() == nil {
			p.happened(what, p.OrderID)
		} else if p.now().Before(theEnd) {
			p.untilDone(what, time.Hour, end)
		}
	})
}

// stopRefund takes the next step each time that it looks at the refund's ticket. The fault is lifted as soon as there
// is a proposal, so a refund that was still being tried would be paid.
func (p *purchase) stopRefund(refundID string, action kinds.Action) {
	again := func(string) { p.after(p.dice.upTo(40*time.Minute), func() { p.stopRefund(refundID, action) }) }
	inState := func(state string) []string {
		return p.list(`SELECT '/v1/tickets/' || id FROM tickets WHERE refund_id = $1 AND state = $2`, refundID, state)
	}
	switch open, proposed := inState("open"), inState("proposed"); {
	case p.now().After(reckoning):
		p.t.Errorf("refund %s was never stopped", refundID)
	case len(open) > 0:
		postAs(p.world, p.clerk, open[0]+"/resolve", api.Resolution{Action: string(action), Reason: "the balance is low"}, again)
	case len(proposed) > 0:
		p.stuck.Delete(refundID)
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
