package simulation

import (
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

// hireStaff has two people release the brakes each afternoon, and at last record the portal's refunds and give back all
// money that is on a ticket.
func (w *world) hireStaff() {
	hire := func(name string) string {
		return st.Must(staff.Add(w.t.Context(), w.db, staff.Person{Name: name, Role: staff.Approve}, "founder", w.now()))(w.t)
	}
	w.clerk, w.manager = hire("clerk"), hire("manager")
	for n := 1; n <= tradingDays+1; n++ {
		w.at(on(n, 15), func() {
			for _, account := range w.list(`SELECT account FROM brakes WHERE engaged ORDER BY account`) {
				w.happened("brake released", account)
				postAs(w, w.manager, "/v1/brakes/"+account+"/release", api.Grounds{Reason: "looked into"}, func(string) {})
			}
		})
	}
	w.at(reckoning.Add(time.Minute), func() {
		w.resolveAll(kinds.Record, `kind = 'REFUND_UNKNOWN'`)
		w.resolveAll(kinds.Refund, `cause LIKE 'payment/%' AND kind <> 'PAYMENT_REFUNDED'
			AND NOT EXISTS (SELECT FROM payments WHERE transaction_id = tickets.transaction_id COLLATE "C" AND status = 'KEPT')`)
	})
}

func (w *world) resolveAll(action kinds.Action, condition string) {
	for _, id := range w.list(`SELECT id::text FROM tickets WHERE state = 'open' AND ` + condition + ` ORDER BY cause`) {
		path := fmt.Sprintf("/v1/tickets/%s/", id)
		w.happened("ticket resolved: " + string(action))
		// After an answer that was lost, or below the sum that needs two people, one of these is refused.
		postAs(w, w.clerk, path+"resolve", api.Resolution{Action: string(action), Reason: "looked into"}, func(string) {
			postAs(w, w.manager, path+"approve", api.Approval{}, func(string) {})
		})
	}
}

func (w *world) list(query string, arguments ...any) []string {
	rows, _ := w.db.Query(w.t.Context(), query, arguments...)
	list, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		w.t.Error(err)
	}
	return list
}

// mustNotBeBraked is for a refund that has reached its channel.
func (w *world) mustNotBeBraked(refundID string) {
	if len(w.list(`SELECT id FROM refunds JOIN brakes USING (account) WHERE id = $1 AND automatic AND refunds.author = 'system' AND engaged`, refundID)) > 0 {
		w.t.Errorf("refund %s was sent while its account's brake was on", refundID)
	}
}
