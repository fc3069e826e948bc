package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

// plant is a fault that only the night can find. Each has an order of its own, which nothing else touches.
type plant struct {
	shows []reconcile.Kind
	sow   func(p *purchase, account string)
}

// A bill that is edited disagrees with the fund flow as well as with the books.
var plants = []plant{
	{[]reconcile.Kind{reconcile.OrderMissing}, func(p *purchase, account string) { p.force(account, p.Amount) }},
	{[]reconcile.Kind{reconcile.CallbackLost}, func(p *purchase, account string) {
		p.ExpiresIn = new(int64(10 * day / time.Second))
		p.place(func() {
			p.force(account, p.Amount)
			p.record.Paid(p.OrderID) // by the repair
		})
	}},
	{[]reconcile.Kind{reconcile.PaidAfterCancel}, func(p *purchase, account string) {
		p.place(func() { p.cancel(func() { p.force(account, p.Amount) }) })
	}},
	{[]reconcile.Kind{reconcile.DuplicatePayment}, func(p *purchase, account string) {
		p.buy(account, func(sandbox.Capture) { p.force(oneOf(p.dice, st.Channels...), p.Amount) })
	}},
	{[]reconcile.Kind{reconcile.PaymentMissing, reconcile.FundsUnknown}, misbill(false, func(sandbox.BillLine) []sandbox.BillLine { return nil })},
	{[]reconcile.Kind{reconcile.RefundMissing, reconcile.FundsAmountMismatch}, misbill(true, func(sandbox.BillLine) []sandbox.BillLine { return nil })},
	{[]reconcile.Kind{reconcile.DuplicateLine}, misbill(false, func(line sandbox.BillLine) []sandbox.BillLine { return []sandbox.BillLine{line, line} })},
	{[]reconcile.Kind{reconcile.AmountMismatch, reconcile.FundsAmountMismatch}, misbill(false, oneFenMore)},
	{[]reconcile.Kind{reconcile.RefundAmountMismatch, reconcile.FundsAmountMismatch}, misbill(true, oneFenMore)},
	{[]reconcile.Kind{reconcile.FeeMismatch, reconcile.FundsAmountMismatch}, misbill(false, func(line sandbox.BillLine) []sandbox.BillLine {
		line.Fee += 5
		return []sandbox.BillLine{line}
	})},
	{[]reconcile.Kind{reconcile.RefundUnknown}, func(p *purchase, account string) {
		p.buy(account, func(paid sandbox.Capture) { p.refundInPortal(paid, 50) })
	}},
	{[]reconcile.Kind{reconcile.StockNotReleased}, func(p *purchase, _ string) {
		p.place(func() {
			p.cancel(func() {
				st.Must(p.db.Exec(p.t.Context(), `
					WITH frozen AS (INSERT INTO stock_flow (order_id, sku, kind, cause, quantity, at) VALUES ($1, 'CUP', 'RESERVE', 'by hand', 1, $2))
					UPDATE stock SET available = available - 1, locked = locked + 1 WHERE sku = 'CUP' AND segment = (SELECT segment FROM orders WHERE id = $1)`,
					p.OrderID, p.now()))(p.t)
			})
		})
	}},
	{[]reconcile.Kind{reconcile.RefundUnknown, reconcile.PaidAfterCancel}, (*purchase).payAndTakeBack},
}

func isPlanted(orderID string) bool { return strings.HasPrefix(orderID, "PLANTED") }

// buy places the order and pays it, and goes on once its notice has had time to get through.
func (p *purchase) buy(account string, then func(sandbox.Capture)) {
	p.place(func() {
		capture, notice := p.force(account, p.Amount)
		p.deliver(notice, time.Second)
		p.record.Paid(p.OrderID)
		p.after(time.Hour, func() { then(capture) })
	})
}

// misbill has the channel write something else in place of the line of a payment, or of its refund.
func misbill(ofRefund bool, instead func(sandbox.BillLine) []sandbox.BillLine) func(*purchase, string) {
	return func(p *purchase, account string) {
		p.night.edits = append(p.night.edits, func(lines []sandbox.BillLine) []sandbox.BillLine {
			at := slices.IndexFunc(lines, func(line sandbox.BillLine) bool {
				return line.OrderID == p.OrderID && (line.RefundID != "") == ofRefund
			})
			if at < 0 {
				return lines
			}
			return slices.Replace(lines, at, at+1, instead(lines[at])...)
		})
		p.buy(account, func(sandbox.Capture) {
			if ofRefund {
				p.refund(api.NewRefund{RefundID: p.OrderID + "_R", Amount: 50}, func() {})
			}
		})
	}
}

func oneFenMore(line sandbox.BillLine) []sandbox.BillLine {
	line.Amount++
	return []sandbox.BillLine{line}
}
