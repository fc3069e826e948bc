package ticketflow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

func TestFilingAgainChangesNothing(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	found := missing(3, 500)
	st.Equal(t, "first", o.file(result(firstDay, found...)), ticketflow.Summary{Opened: 3})
	before := o.tickets()
	o.Skip(time.Hour)
	st.Equal(t, "again", o.file(result(firstDay, found...)), ticketflow.Summary{})
	st.Equal(t, "the next day", o.file(result(firstDay+1, found...)), ticketflow.Summary{})
	st.Equal(t, "tickets", o.tickets(), before)
	st.Equal(t, "history", o.count("ticket_history"), 3)
}

func TestAFindingKeepsItsTicketWhenItsKindChanges(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	c, _ := o.capture("wechat", "ORDER1", st.Price)
	lost, late := unkept(reconcile.CallbackLost, c), unkept(reconcile.DuplicatePayment, c)
	late.Day++
	st.Equal(t, "first", o.file(result(firstDay, lost)), ticketflow.Summary{Opened: 1, Repairs: 1})
	st.Equal(t, "second", o.file(result(firstDay+1, late)), ticketflow.Summary{Updated: 1})
	st.Equal(t, "the first again", o.file(result(firstDay, lost)), ticketflow.Summary{})
	o.expect("DUPLICATE_PAYMENT open")
	st.Equal(t, "repairs due", o.count("tickets WHERE repair_due_at IS NOT NULL"), 0)
}

func TestALateCounterpartClosesATicketUntilACorrectedBillLosesIt(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	found := missing(1, 500)
	o.file(result(firstDay, found...))
	st.Equal(t, "cleared", o.file(clearing(firstDay+1, found...)), ticketflow.Summary{Closed: 1})
	st.Equal(t, "cleared again", o.file(clearing(firstDay+1, found...)), ticketflow.Summary{})
	st.Equal(t, "the first day again", o.file(result(firstDay, found...)), ticketflow.Summary{})
	o.expect("PAYMENT_MISSING closed settled")
	st.Equal(t, "corrected", o.file(result(firstDay+1, found...)), ticketflow.Summary{Opened: 1})
	o.expect("PAYMENT_MISSING open")
}

func TestACorrectedBillClosesOnlyWhatItsCheckNoLongerFinds(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	found := missing(2, 500)
	o.file(result(firstDay, found...))
	stockOnly := result(firstDay)
	stockOnly.Checks = stockOnly.Checks[:1]
	st.Equal(t, "another part", o.file(stockOnly), ticketflow.Summary{})
	st.Equal(t, "a day that has dropped them", o.file(result(firstDay+31)), ticketflow.Summary{})
	st.Equal(t, "corrected", o.file(result(firstDay, found[1])), ticketflow.Summary{Closed: 1})
	o.expect("PAYMENT_MISSING closed settled", "PAYMENT_MISSING open")
}

func TestTheCallbackAndTheRunShareATicket(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"callback", "run"} {
		t.Run(first, func(t *testing.T) {
			t.Parallel()
			o := newOffice(t)
			o.Place("ORDER1")
			c, notice := o.capture("wechat", "ORDER1", 1)
			found := unkept(reconcile.CallbackLost, c)
			if first == "callback" {
				o.notify(notice)
				st.Equal(t, "brakes that a callback set", o.count("brake_history"), 0)
			}
			summary := o.file(result(firstDay, found))
			o.notify(notice)
			o.expect("AMOUNT_MISMATCH open")
			st.Equal(t, "repairs", summary.Repairs, 0)
			st.Equal(t, "brakes", len(summary.Brakes), 0)

			st.Equal(t, "a bill without the held payment", o.file(result(firstDay)), ticketflow.Summary{})
			o.expect("AMOUNT_MISMATCH open")
		})
	}
}

func TestTheDatabaseKeepsAHeldPaymentsTicketOpen(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	_, notice := o.capture("wechat", "NOBODY", 500)
	o.notify(notice)
	statements := &pgx.Batch{}
	tickets.Settle(statements, o.tickets()[0].Cause, "", "anyone", o.Now())
	if err := o.Pool.SendBatch(t.Context(), statements).Close(); err == nil || !strings.Contains(err.Error(), "held_payment_keeps_its_ticket") {
		t.Fatalf("got %v", err)
	}
}

func TestAWrittenOffTicketOpensAgainWhenItsAmountGrows(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	found := missing(1, 1_00)
	o.file(result(firstDay, found...))
	st.Equal(t, "write off", o.hire("olga", staff.Operate).resolve(1, kinds.WriteOff), "")
	st.Equal(t, "the same again", o.file(result(firstDay+1, found...)), ticketflow.Summary{})
	decided := st.Must(tickets.Decisions(t.Context(), o.Pool, []string{"payment/ORDER0"}))(t)
	st.Equal(t, "decisions", decided, []tickets.Decision{{
		Key: found[0].Key, Action: kinds.WriteOff, Reason: "checked", By: "olga", Kind: kinds.PaymentMissing, Amount: 1_00,
	}})
	found[0].Amount = 10_000_00
	st.Equal(t, "grown", o.file(result(firstDay+2, found...)), ticketflow.Summary{Opened: 1})
	o.expect("PAYMENT_MISSING open")
	st.Equal(t, "decisions left", len(st.Must(tickets.Decisions(t.Context(), o.Pool, []string{"payment/ORDER0"}))(t)), 0)
}

func TestWhatSetsTheBrake(t *testing.T) {
	t.Parallel()
	repeated := missing(1, 60_000_00)
	repeated[0].Kind = reconcile.DuplicateLine
	mismatch := missing(1, 1)
	mismatch[0].Kind = reconcile.RefundAmountMismatch
	as := func(kind reconcile.Kind, found []reconcile.Finding) []reconcile.Finding {
		for i := range found {
			found[i].Kind = kind
		}
		return found
	}
	for name, test := range map[string]struct {
		found   []reconcile.Finding
		records int64
		reason  string
	}{
		"one mismatch":             {mismatch, 1000, "REFUND_AMOUNT_MISMATCH"},
		"a holiday's payouts":      {as(reconcile.PayoutMissing, missing(12, 60_000_00)), 100, ""},
		"a bank's charge":          {as(reconcile.PayoutAmountMismatch, missing(1, 2_00)), 1000, ""},
		"the count":                {missing(100, 1), 10_000, ""},
		"past the count":           {missing(101, 1), 10_000, "max_findings"},
		"the share":                {missing(50, 1), 1000, ""},
		"past the share":           {missing(51, 1), 1000, "max_share"},
		"a large share of few":     {missing(9, 1), 10, ""},
		"the sum":                  {missing(2, 25_000_00), 1000, ""},
		"past the sum":             {missing(2, 25_000_01), 1000, "max_amount"},
		"a sum that is not risked": {repeated, 1000, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := result(firstDay, test.found...)
			r.Bridges[0].Books.Count = test.records
			switch brakes := newOffice(t).file(r).Brakes; {
			case test.reason == "":
				st.Equal(t, "brakes", brakes, nil)
			case len(brakes) != 1 || brakes[0].Account != "wechat" || !strings.Contains(brakes[0].Reason, test.reason):
				t.Fatalf("got %+v, want wechat's for %s", brakes, test.reason)
			}
		})
	}
}

func BenchmarkFile(b *testing.B) {
	const count = 100_000
	night := result(firstDay, missing(count, 500)...)
	for _, step := range []struct {
		name           string
		before, timed  *reconcile.Result
		opened, closed int
	}{
		{"new", result(firstDay), night, count, 0},
		{"again", night, night, 0, 0},
		{"corrected", night, result(firstDay), 0, count},
	} {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				o := newOffice(b)
				o.file(step.before)
				b.StartTimer()
				summary := o.file(step.timed)
				st.Equal(b, "opened and closed", []int{summary.Opened, summary.Closed}, []int{step.opened, step.closed})
			}
		})
	}
}
