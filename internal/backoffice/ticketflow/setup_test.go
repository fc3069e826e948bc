package ticketflow_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

var firstDay = reconcile.DayOf(st.Start)

// office is a world with stock to sell.
type office struct{ *st.World }

func newOffice(t testing.TB, adjust ...func(*config.Config)) office {
	t.Helper()
	o := office{st.New(t, adjust...)}
	o.Restock(st.SKU, 100)
	return o
}

// unkept is the finding for a payment on the bill that no order took.
func unkept(kind reconcile.Kind, c sandbox.Capture) reconcile.Finding {
	f := reconcile.Finding{
		Kind: kind, Key: "line/" + c.OrderID + "/" + c.Account + "/" + c.TransactionID, Day: firstDay,
		Account: c.Account, OrderID: c.OrderID, TransactionID: c.TransactionID, Amount: c.Amount, Currency: "CNY",
		Statement: &reconcile.Evidence{Amount: c.Amount, Currency: "CNY", Time: st.Start},
	}
	if kind != reconcile.OrderMissing {
		f.Books = &reconcile.Evidence{Amount: st.Price, Currency: "CNY"}
	}
	return f
}

// missing gives findings of paid orders that WeChat Pay's bill lacks.
func missing(count int, amount int64) (findings []reconcile.Finding) {
	for i := range count {
		id := fmt.Sprintf("ORDER%d", i)
		findings = append(findings, reconcile.Finding{
			Kind: reconcile.PaymentMissing, Key: "payment/" + id, Day: firstDay, Account: "wechat", OrderID: id, Amount: amount, Currency: "CNY",
		})
	}
	return findings
}

// result is of a day on which everything was checked, with a thousand payments on each account.
func result(day reconcile.Day, open ...reconcile.Finding) *reconcile.Result {
	r := &reconcile.Result{From: day, To: day, Open: open, Checks: []reconcile.Check{{Leg: reconcile.LegStock, Checked: true}}}
	r.Counts.Orders = 2000
	for _, account := range st.Channels {
		r.Checks = append(r.Checks,
			reconcile.Check{Leg: reconcile.LegPayments, Account: account, Checked: true},
			reconcile.Check{Leg: reconcile.LegRefunds, Account: account, Checked: true})
		r.Bridges = append(r.Bridges, reconcile.Bridge{Account: account, Books: reconcile.Total{Count: 1000}})
	}
	return r
}

func clearing(day reconcile.Day, cleared ...reconcile.Finding) *reconcile.Result {
	r := result(day)
	r.Cleared = cleared
	return r
}

func (o office) file(r *reconcile.Result) (summary ticketflow.Summary) {
	o.T.Helper()
	if err := pgx.BeginFunc(o.T.Context(), o.Pool, func(tx pgx.Tx) (err error) {
		summary, err = o.Desk.File(o.T.Context(), tx, r)
		return err
	}); err != nil {
		o.T.Fatal(err)
	}
	return summary
}

// capture has the channel take money, and keeps its notice from the server.
func (o office) capture(account, orderID string, amount int64) (sandbox.Capture, sandbox.Notice) {
	o.T.Helper()
	c := st.Must(o.Sandbox.Force(sandbox.Capture{Account: account, OrderID: orderID, Amount: amount}))(o.T)
	notices := o.Sandbox.TakeNotices()
	return c, notices[len(notices)-1]
}

func (o office) notify(notice sandbox.Notice) {
	o.T.Helper()
	st.Equal(o.T, "notice", o.Notify(notice), nil)
}

func (o office) tickets() []tickets.Ticket {
	o.T.Helper()
	return st.Must(tickets.List(o.T.Context(), o.Pool, tickets.Filter{IncludeClosed: true}))(o.T)
}

// expect compares every ticket's kind, state, and resolution or proposal.
func (o office) expect(want ...string) {
	o.T.Helper()
	var got []string
	for _, t := range o.tickets() {
		text := string(t.Kind) + " " + string(t.State)
		if outcome := t.Resolution + t.Proposal; outcome != "" {
			text += " " + outcome
		}
		got = append(got, text)
	}
	st.Equal(o.T, "tickets", got, want)
}

func (o office) exec(sql string) {
	o.T.Helper()
	st.Must(o.Pool.Exec(o.T.Context(), sql))(o.T)
}

func (o office) count(query string) (n int) {
	o.T.Helper()
	st.Equal(o.T, query, o.Pool.QueryRow(o.T.Context(), "SELECT count(*) FROM "+query).Scan(&n), nil)
	return n
}
