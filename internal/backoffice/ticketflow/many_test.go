package ticketflow_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

func (o office) client(name string, role staff.Role) api.Client {
	return o.Client(st.Must(staff.Add(o.T.Context(), o.Pool, staff.Person{Name: name, Role: role}, "test", o.Now()))(o.T))
}

// many gives "CLOSED PROPOSED", or the code of the refusal.
func (o office) many(client api.Client, verb string, s ticketflow.Selection, action string) string {
	body := api.ManyDecision{Selection: s, Action: action, Reason: "the channel's incident"}
	outcome, err := api.Post[ticketflow.Outcome](o.T.Context(), client, "/v1/ticket-batches/"+verb, body)
	if err != nil {
		return st.Code(err)
	}
	return fmt.Sprint(outcome.Closed, outcome.Proposed)
}

func byIDs(ids ...string) ticketflow.Selection { return ticketflow.Selection{IDs: ids} }

var ofWeChat = ticketflow.Selection{Filter: &ticketflow.Filter{Account: "wechat"}}

func TestTheApprovalLimitAppliesToTheSumOfMany(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.client("olga", staff.Approve), o.client("anna", staff.Approve)
	o.file(result(firstDay, missing(6, 400_00)...))
	for want, got := range map[string]string{
		"ticket_not_found": o.many(olga, "resolve", byIDs("1", "99"), "accept"),
		"action_unfit":     o.many(olga, "resolve", ofWeChat, "refund"),
		"invalid_field":    o.many(olga, "resolve", ticketflow.Selection{}, "accept"),
		"ticket_changed":   o.many(olga, "resolve", ticketflow.Selection{Filter: ofWeChat.Filter, Expect: 5}, "accept"),
		"no_tickets":       o.many(anna, "approve", ofWeChat, "accept"),
	} {
		st.Equal(t, "refusal", got, want)
	}
	st.Equal(t, "two within the limit", o.many(olga, "resolve", byIDs("1", "2"), "write_off"), "2 0")
	st.Equal(t, "one of them again", o.many(olga, "resolve", byIDs("2", "3"), "write_off"), "ticket_closed")
	st.Equal(t, "the other four", o.many(olga, "resolve", ofWeChat, "write_off"), "0 4")
	st.Equal(t, "her own", o.many(olga, "approve", ofWeChat, "write_off"), "own_proposal")
	st.Equal(t, "another action", o.many(anna, "approve", ofWeChat, "accept"), "ticket_changed")
	st.Equal(t, "rejecting one", o.many(anna, "reject", byIDs("6"), ""), "0 0")
	st.Equal(t, "approving the rest", o.many(anna, "approve", ofWeChat, "write_off"), "3 0")
	st.Must(api.Post[ticketflow.Outcome](t.Context(), olga, "/v1/ticket-batches/assign", api.ManyAssignment{Selection: ofWeChat, Owner: "ANNA"}))(t)
	st.Equal(t, "written off, and anna's", []int{o.count("tickets WHERE resolution = 'write_off'"), o.count("tickets WHERE owner = 'anna'")}, []int{5, 1})
	st.Equal(t, "verify", st.Must(verify.Run(t.Context(), o.Pool, o.Now()))(t).OK, true)
}

func TestManyTakesAHeldPaymentThroughTheStateMachine(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	_, notice := o.capture("wechat", "STRAY1", st.Price)
	o.notify(notice)
	o.file(result(firstDay, missing(1, 100)...))
	st.Equal(t, "resolving", o.many(o.client("olga", staff.Operate), "resolve", ofWeChat, "write_off"), "2 0")
	st.Equal(t, "written off", o.count("payments WHERE status = '"+string(fsm.PaymentWrittenOff)+"'"), 1)
}

func TestTwoClerksAtOnceCloseEachTicketOnce(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.file(result(firstDay, missing(90, 1)...))
	var clerks sync.WaitGroup
	for _, client := range []api.Client{o.client("olga", staff.Operate), o.client("oleg", staff.Operate)} {
		clerks.Go(func() { o.many(client, "resolve", ofWeChat, "accept") })
	}
	clerks.Wait()
	st.Equal(t, "resolutions", o.count("ticket_history WHERE action = 'resolved'"), 90)
}

func TestListsArePagedCountedSearchedAndSorted(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	findings := missing(12, 100)
	findings[3].Amount, findings[7].Amount, findings[5].TransactionID = 900, 500, "4200_X"
	o.file(result(firstDay, findings...))
	viewer := o.client("vera", staff.View)
	for query, want := range map[string]string{
		"":                     "12: 1 2 3 4 5 6 7 8 9 10 11 12",
		"sort=newest":          "12: 12 11 10 9 8 7 6 5 4 3 2 1",
		"sort=amount":          "12: 4 8 12 11 10 9 7 6 5 3 2 1",
		"search=ORDER1":        "3: 2 11 12",
		"search=4200_":         "1: 6",
		"search=7":             "1: 7",
		"search=%25":           "0:",
		"sort=size":            "invalid_field",
		"sort=amount&cursor=4": "invalid_field",
	} {
		var got, ids string
		for cursor := ""; ; {
			page, err := api.Get[api.Tickets](t.Context(), viewer, "/v1/tickets?limit=3&"+query+cursor)
			for _, ticket := range page.Tickets {
				ids += fmt.Sprint(" ", ticket.ID)
			}
			if got, cursor = fmt.Sprint(page.Total, ":", ids), "&cursor="+page.NextCursor; err != nil {
				got = st.Code(err)
			}
			if page.NextCursor == "" {
				break
			}
		}
		st.Equal(t, query, got, want)
	}
}

func TestAPairClosesAndReopensAsAWholeAndARefundCannotBeReopened(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.client("olga", staff.Operate), o.client("anna", staff.Approve)
	same, _ := o.capture("wechat", "STRAY1", st.Price)
	other, _ := o.capture("wechat", "STRAY2", st.Price+1)
	o.file(result(firstDay, missing(1, st.Price)[0], unkept(reconcile.OrderMissing, same), unkept(reconcile.OrderMissing, other)))
	resolve := func(id int, action string, with ...string) string {
		_, err := api.Post[api.None](t.Context(), olga, fmt.Sprint("/v1/tickets/", id, "/resolve"), api.Resolution{Action: action, Reason: "checked", With: with})
		return st.Code(err)
	}
	reopen := func(client api.Client, id int) string {
		_, err := api.Post[api.None](t.Context(), client, fmt.Sprint("/v1/tickets/", id, "/reopen"), api.Grounds{Reason: "a mistake"})
		return st.Code(err)
	}
	st.Equal(t, "another amount", resolve(1, "pair", "ticket/3"), "unpairable")
	st.Equal(t, "a counterpart with another action", resolve(1, "accept", "ticket/2"), "invalid_field")
	st.Equal(t, "deciding", resolve(1, "pair", "ticket/2")+resolve(3, "refund"), "")
	o.expect("PAYMENT_MISSING closed pair", "ORDER_MISSING closed pair", "ORDER_MISSING closed refund")
	st.Equal(t, "reopening", []string{reopen(olga, 2), reopen(anna, 3), reopen(anna, 2), reopen(anna, 1)}, []string{"forbidden", "not_reopenable", "", "not_reopenable"})
	o.expect("PAYMENT_MISSING open", "ORDER_MISSING open", "ORDER_MISSING closed refund")
	st.Equal(t, "verify", st.Must(verify.Run(t.Context(), o.Pool, o.Now()))(t).OK, true)
}

// BenchmarkList gives the time of one counted page among 200,000 open tickets.
func BenchmarkList(b *testing.B) {
	o := newOffice(b)
	o.exec(`
		INSERT INTO tickets (cause, kind, severity, account, order_id, transaction_id, amount, currency, evidence, opened_at)
		SELECT 'finding/' || n, 'FEE_MISMATCH', 'low', 'wechat', 'SO' || 1000000 + n, '4200' || 1000000 + n, n * 7919 % 50000, 'CNY', repeat('evidence ', 15), now()
		FROM generate_series(1, 200000) n`)
	o.exec(`VACUUM ANALYZE tickets`)
	for name, list := range map[string]struct{ search, sort, cursor string }{
		"first": {}, "last": {cursor: "199900"}, "by amount": {sort: "amount", cursor: "5.25000"}, "search": {search: "42001123456"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				page := st.Must(o.Desk.List(b.Context(), ticketflow.Filter{Search: list.search}, list.sort, list.cursor, 100))(b)
				st.Equal(b, "any listed", len(page.Tickets) > 0, true)
			}
		})
	}
}
