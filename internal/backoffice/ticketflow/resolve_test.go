package ticketflow_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

func approvalAbove(amount int64) func(*config.Config) {
	return func(c *config.Config) { c.Tickets.ApprovalAbove = amount }
}

// hold gives ticket 1 to a payment of the wrong amount for ORDER1.
func (o office) hold(amount int64) sandbox.Capture {
	o.T.Helper()
	o.Place("ORDER1")
	c, notice := o.capture("alipay", "ORDER1", amount)
	o.notify(notice)
	return c
}

// settle lets refunds finish, and checks the promises.
func (o office) settle() {
	o.T.Helper()
	o.Work()
	o.Pass(time.Minute)
	if report := st.Must(verify.Run(o.T.Context(), o.Pool, o.Now()))(o.T); !report.OK {
		o.T.Fatal(report.Summary())
	}
}

func (o office) silenceChannels(silent bool) {
	o.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault {
		if silent {
			return sandbox.FaultError
		}
		return sandbox.FaultNone
	})
}

func TestEachActionOnAPayment(t *testing.T) {
	t.Parallel()
	for action, want := range map[kinds.Action]struct {
		order   fsm.Status
		payment fsm.PaymentStatus
		refunds int
	}{
		kinds.Apply:    {fsm.Paid, fsm.PaymentKept, 0},
		kinds.Refund:   {fsm.Init, fsm.PaymentReturned, 1},
		kinds.WriteOff: {fsm.Init, fsm.PaymentWrittenOff, 0},
		kinds.Accept:   {fsm.Init, fsm.PaymentWrittenOff, 0},
	} {
		for _, witness := range []string{"callback", "bill"} {
			t.Run(string(action)+" what the "+witness+" showed", func(t *testing.T) {
				t.Parallel()
				o := newOffice(t)
				o.Place("ORDER1")
				c, notice := o.capture("wechat", "ORDER1", 1900)
				if witness == "callback" {
					o.notify(notice)
				}
				found := unkept(reconcile.CallbackLost, c)
				st.Equal(t, "brakes that one short payment set", len(o.file(result(firstDay, found)).Brakes), 0)
				olga := o.hire("olga", staff.Operate)
				st.Equal(t, "a brake does not stop a person", olga.brake("set", "wechat")+olga.resolve(1, action), "")
				o.notify(notice)
				o.settle()
				order := o.Order("ORDER1")
				st.Equal(t, "order", order.Status, want.order)
				st.Equal(t, "payment", order.Payments[0].Status, want.payment)
				st.Equal(t, "refunds at the channel", len(o.Sandbox.Books().Refunds), want.refunds)

				// The next run sees what the decision left, and must not undo it.
				if found.Kind, found.Day = reconcile.PaidAfterCancel, firstDay+1; action == kinds.Apply {
					found.Kind, found.Key, found.Amount = reconcile.AmountMismatch, "pair/ORDER1", 90
				}
				st.Equal(t, "release", o.hire("anna", staff.Approve).brake("release", "wechat"), "")
				st.Equal(t, "the next run", o.file(result(firstDay+1, found)), ticketflow.Summary{})
				o.expect("AMOUNT_MISMATCH closed " + string(action))
			})
		}
	}
}

func TestMoneyWithNoOrderCanOnlyGoBack(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	c, _ := o.capture("wechat", "NOBODY", 500)
	o.file(result(firstDay, unkept(reconcile.OrderMissing, c)))
	o.Work()
	st.Equal(t, "apply", olga.resolve(1, kinds.Apply), "order_not_found")
	st.Equal(t, "release", olga.resolve(1, kinds.Release), "action_unfit")
	st.Equal(t, "payments after the refusals", o.count("payments"), 0)
	o.silenceChannels(true)
	st.Equal(t, "with a silent channel", olga.resolve(1, kinds.Refund), "channel_unavailable")
	o.silenceChannels(false)
	st.Equal(t, "refund", olga.resolve(1, kinds.Refund), "")
	o.settle()
	st.Equal(t, "refunded", o.Sandbox.Books().Refunds[0].Amount, 500)
	st.Equal(t, "again", olga.resolve(1, kinds.Refund), "ticket_closed")
}

func TestALineThatTheChannelDisownsMovesNoMoney(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	o.Place("ORDER1")
	o.file(result(firstDay, unkept(reconcile.CallbackLost, sandbox.Capture{Account: "wechat", OrderID: "ORDER1", TransactionID: "42", Amount: st.Price})))
	o.Work()
	st.Equal(t, "apply", olga.resolve(1, kinds.Apply), "payment_unconfirmed")
	st.Equal(t, "refund", olga.resolve(1, kinds.Refund), "payment_unconfirmed")
	st.Equal(t, "accept", olga.resolve(1, kinds.Accept), "")
	st.Equal(t, "history", olga.history(1), []string{"system opened", "system declined", "olga resolved"})
	st.Equal(t, "payments", o.count("payments"), 0)
}

func TestALineRecordedOnAnotherAccountCanOnlyBeAccepted(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	o.Place("ORDER1")
	c, _ := o.capture("wechat", "ORDER1", st.Price)
	st.Must(o.Machine.Apply(t.Context(), fsm.Pay{Capture: fsm.Capture{
		OrderID: "ORDER1", Channel: "wechat", Account: "wechat_app", TransactionID: c.TransactionID, Amount: c.Amount, Currency: "CNY",
	}}))(t)
	o.file(result(firstDay, unkept(reconcile.DuplicatePayment, c)))
	st.Equal(t, "refund", olga.resolve(1, kinds.Refund), "action_unfit")
	st.Equal(t, "accept", olga.resolve(1, kinds.Accept), "")
	o.expect("DUPLICATE_PAYMENT closed accept")
	st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, fsm.PaymentKept)
}

func TestARefusedRefundOpensItsTicketAgain(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	o.hold(1900)
	o.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultRefundFails })
	st.Equal(t, "refund", olga.resolve(1, kinds.Refund), "")
	o.settle()
	o.expect("REFUND_FAILED open")
	o.silenceChannels(false)
	st.Equal(t, "refund again", olga.resolve(1, kinds.Refund), "")
	o.settle()
	st.Equal(t, "payment", o.Order("ORDER1").Payments[0].Status, fsm.PaymentReturned)
}

func TestALargeSumNeedsASecondPerson(t *testing.T) {
	t.Parallel()
	o := newOffice(t, approvalAbove(1899))
	anna, bo := o.hire("anna", staff.Approve), o.hire("bo", staff.Approve)
	o.hold(1900)
	st.Equal(t, "approving nothing", bo.approve(1), "not_proposed")
	st.Equal(t, "propose", anna.resolve(1, kinds.Accept), "")
	st.Equal(t, "resolving over it", bo.resolve(1, kinds.Refund), "ticket_proposed")
	st.Equal(t, "reject", bo.reject(), "")
	st.Equal(t, "propose again", anna.resolve(1, kinds.Refund), "")
	o.settle()
	o.expect("AMOUNT_MISMATCH proposed refund")
	st.Equal(t, "refunds so far", o.count("refunds"), 0)

	st.Equal(t, "her own", anna.approve(1), "own_proposal")
	st.Equal(t, "revoke", staff.Revoke(t.Context(), o.Pool, "anna", "test", o.Now()), nil)
	st.Equal(t, "her own, with a new token", o.hire("ANNA", staff.Approve).approve(1), "own_proposal")
	st.Equal(t, "the earlier proposal", post(bo, 1, "approve", api.Approval{Action: "accept"}), "ticket_changed")
	st.Equal(t, "approve", bo.approve(1), "")
	o.settle()
	st.Equal(t, "history", bo.history(1), []string{"system opened", "anna proposed", "bo rejected", "anna proposed", "bo approved"})
	refund := o.Order("ORDER1").Refunds[0]
	st.Equal(t, "refund", []string{string(refund.Status), refund.Cause, refund.Author}, []string{"SUCCEEDED", "ticket 1", "bo"})
}

func TestWhatIsAtStake(t *testing.T) {
	t.Parallel()
	o := newOffice(t, approvalAbove(1000))
	olga := o.hire("olga", staff.Operate)
	o.hold(1)
	found := append(missing(3, 1001), missing(4, 1000)[3])
	found[2].Kind = reconcile.DuplicateLine
	o.file(result(firstDay, found...))
	for id, action := range []kinds.Action{kinds.Apply, kinds.WriteOff, kinds.Accept, kinds.Accept, kinds.WriteOff} {
		st.Equal(t, "resolve", olga.resolve(id+1, action), "")
	}
	o.expect("AMOUNT_MISMATCH proposed apply", "PAYMENT_MISSING proposed write_off", "PAYMENT_MISSING proposed accept",
		"DUPLICATE_LINE closed accept", "PAYMENT_MISSING closed write_off")
	st.Equal(t, "order", o.Order("ORDER1").Status, fsm.Init)
}

func TestWhatCannotBeDoneIsNeitherProposedNorApproved(t *testing.T) {
	t.Parallel()
	o := newOffice(t, approvalAbove(0))
	olga, anna := o.hire("olga", staff.Operate), o.hire("anna", staff.Approve)
	o.hold(1900)
	st.Equal(t, "propose", olga.resolve(1, kinds.Apply), "")
	st.Equal(t, "cancel", o.Cancel("ORDER1"), nil)
	st.Equal(t, "approve", anna.approve(1), "not_payable")
	st.Equal(t, "reject", anna.reject(), "")
	st.Equal(t, "propose again", olga.resolve(1, kinds.Apply), "not_payable")
	o.expect("AMOUNT_MISMATCH open")
}

func TestStockIsDeductedOnce(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	o.Sell("ORDER1", "wechat")
	o.Sell("ORDER2", "wechat")
	o.exec(`SET LOCAL session_replication_role = replica; DELETE FROM stock_flow WHERE order_id = 'ORDER1';
		UPDATE stock SET available = available + 1, sold = sold - 1 WHERE segment = (SELECT segment FROM orders WHERE id = 'ORDER1')`)
	o.file(result(firstDay, stockFinding(reconcile.StockNotDeducted, "ORDER1"), stockFinding(reconcile.StockNotDeducted, "ORDER2")))
	st.Equal(t, "release", olga.resolve(1, kinds.Release), "action_unfit")
	st.Equal(t, "deduct", olga.resolve(1, kinds.Deduct), "")
	st.Equal(t, "deduct what is right", olga.resolve(2, kinds.Deduct), "action_unfit")
	st.Equal(t, "stock", o.Stock(st.SKU), fsm.Levels{Available: 98, Sold: 2})
	o.settle()
}

func TestOwnersCommentsAndFilters(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga := o.hire("olga", staff.Operate)
	o.hire("Vera", staff.View)
	o.hold(1900)
	o.Skip(72 * time.Hour)
	o.file(result(firstDay, append(missing(2, 500), stockFinding(reconcile.StockOrphan, "ORDER9"))...))
	st.Equal(t, "assign", post(olga, 2, "assign", api.Assignment{Owner: "vera"}), "")
	st.Equal(t, "assign to a typo", post(olga, 2, "assign", api.Assignment{Owner: "vrea"}), "invalid_field")
	st.Equal(t, "resolve", olga.resolve(3, kinds.Accept), "")
	st.Equal(t, "comment when closed", post(olga, 3, "comments", api.Comment{Text: "渠道已确认"}), "")
	st.Equal(t, "a blank comment", post(olga, 3, "comments", api.Comment{Text: " "}), "invalid_field")
	st.Equal(t, "no reason", post(olga, 2, "resolve", api.Resolution{Action: "accept"}), "invalid_field")
	st.Equal(t, "no such ticket", olga.resolve(9, kinds.Accept), "ticket_not_found")
	st.Equal(t, "findings", olga.show(2).Findings, missing(1, 500))

	for query, want := range map[string]string{
		"": "124", "state=all": "1234", "state=closed": "3", "severity=medium": "4", "kind=payment_missing": "2", "account=alipay": "1",
		"order_id=ORDER9": "4", "owner=VERA": "2", "date=2026-03-14": "24", "date=2026-03-15": "", "older_than_days=2": "1", "limit=1&cursor=1": "2",
		"state=done": "invalid_field", "kind=LOST": "invalid_field", "date=14/3": "invalid_field", "owner=%00": "invalid_field", "order=1": "unknown_field",
	} {
		page, err := api.Get[api.Tickets](t.Context(), olga.Client, "/v1/tickets?"+query)
		got := st.Code(err)
		for _, ticket := range page.Tickets {
			got += string(rune('0' + ticket.ID))
		}
		st.Equal(t, query, got, want)
	}

	st.Equal(t, "brake", olga.brake("set", "alipay"), "")
	metrics := o.metrics()
	for _, line := range []string{
		`reconctl_open_tickets{age="1d",severity="high"} 1`, `reconctl_open_tickets{age="7d",severity="high"} 1`,
		`reconctl_open_tickets{age="older",severity="low"} 0`, `reconctl_oldest_open_ticket_seconds{severity="high"} 259200`,
		`reconctl_brake_engaged{account="alipay"} 1`, `reconctl_brake_engaged{account="wechat"} 0`,
	} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestAReversalAlwaysNeedsASecondPerson(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	anna, bo := o.hire("anna", staff.Approve), o.hire("bo", staff.Approve)
	st.Must(o.Ledger.Move(t.Context(), wallet.Movement{Kind: wallet.TopUp, Cause: "T1", From: wallet.Funding, To: wallet.User("u"), Amount: 1, Currency: "CNY"}))(t)
	request := func(c clerk, movement string) string {
		_, err := api.Post[ticketflow.Case](t.Context(), c.Client, "/v1/tickets", api.Reversal{MovementID: movement, Reason: "wrong user"})
		return st.Code(err)
	}
	balance := func() int64 { return st.Must(o.Ledger.Balances(t.Context(), "u"))(t)[0].Amount }

	st.Equal(t, "an unknown movement", request(anna, "top_up/T2"), "movement_not_found")
	st.Equal(t, "request", request(anna, "top_up/T1"), "")
	st.Equal(t, "another's request", request(bo, "top_up/T1"), "ticket_proposed")
	st.Equal(t, "resolve", anna.resolve(1, kinds.Reverse), "ticket_proposed")
	st.Equal(t, "her own", anna.approve(1), "own_proposal")
	st.Equal(t, "reject", bo.reject(), "")
	o.expect("WALLET_REVERSAL closed rejected")
	st.Equal(t, "balance", balance(), 1)

	st.Equal(t, "request again", request(anna, "top_up/T1"), "")
	st.Equal(t, "approve", bo.approve(1), "")
	st.Equal(t, "a second reversal", request(anna, "top_up/T1"), "already_reversed")
	o.expect("WALLET_REVERSAL closed reverse")
	st.Equal(t, "balance", balance(), 0)
	o.settle()
}
