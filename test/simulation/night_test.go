package simulation

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

// night is what the nightly runs are up against, and what they must find.
type night struct {
	edits     []func([]sandbox.BillLine) []sandbox.BillLine
	downloads sync.Map // the Done channels of the contexts that fetch a bill
	expected  []finding
}

type finding struct {
	Kind    reconcile.Kind
	OrderID string
}

func (w *world) planNights() {
	d := w.dice("nights")
	share := oneOf(d, 0, 25, 60.)
	for n, plant := range plants {
		if !d.chance(share) {
			continue
		}
		id, account := fmt.Sprintf("PLANTED_%02d", n), oneOf(d, st.Channels...)
		for _, kind := range plant.shows {
			w.night.expected = append(w.night.expected, finding{kind, id})
		}
		w.at(on(d.IntN(tradingDays), 13).Add(d.upTo(6*time.Hour)), func() {
			w.happened("planted: "+string(plant.shows[0]), account, id)
			plant.sow(w.newPurchase(id, 4*time.Hour), account)
		})
	}
	if d.chance(25) {
		w.at(on(1+d.IntN(tradingDays), 1).Add(30*time.Minute), func() { w.stopFor(d.upTo(10*time.Hour), "down through the night") })
	}
	w.at(reckoning, w.reckon)
	// The first rerun may see repairs in the books. The second sees nothing new.
	again, before := reconcile.DayOf(on(d.IntN(tradingDays), 0)), ""
	w.at(theEnd.Add(-50*time.Minute), func() { w.runAgain(again) })
	w.at(theEnd.Add(-40*time.Minute), func() { before = w.nightsWork(); w.runAgain(again) })
	w.at(theEnd.Add(-30*time.Minute), func() {
		if after := w.nightsWork(); after != before {
			w.t.Errorf("running %s again changed\n%s\nto\n%s", again, before, after)
		}
	})
}

func (w *world) runAgain(day reconcile.Day) {
	if err := w.server.Runs.Start(w.t.Context(), day); err != nil {
		w.t.Error(err)
	}
	w.work()
}

func (w *world) nightsWork() (work string) {
	if err := w.db.QueryRow(w.t.Context(), `
		SELECT concat_ws(' ', (SELECT array_agg(id ORDER BY id) FROM runs), (SELECT count(*) FROM bills), (SELECT count(*) FROM ticket_history),
		                 (SELECT count(*) FROM brake_history), (SELECT count(*) FROM run_tasks WHERE stage IS NOT NULL))`).Scan(&work); err != nil {
		w.t.Error(err)
	}
	return work
}

// reckon adds what the day's own faults have left for the night: money that no order kept and that has not gone
// back, because it was of another amount or the channel refused its refund.
func (w *world) reckon() {
	books := w.box.Books()
	for _, capture := range books.Captures {
		capture.OrderID = w.record.OrderOf(capture.OrderID)
		if isPlanted(capture.OrderID) || slices.ContainsFunc(books.Refunds, func(r sandbox.Refund) bool {
			return r.TransactionID == capture.TransactionID && r.State == channels.RefundSucceeded
		}) {
			continue
		}
		var kept string
		if err := w.db.QueryRow(w.t.Context(), `SELECT coalesce(transaction_id, '') FROM orders WHERE id = $1`, capture.OrderID).Scan(&kept); err != nil {
			w.t.Fatal(err)
		}
		if kept == "" {
			w.night.expected = append(w.night.expected, finding{reconcile.PaidAfterCancel, capture.OrderID})
		} else if kept != capture.TransactionID {
			w.night.expected = append(w.night.expected, finding{reconcile.DuplicatePayment, capture.OrderID})
		}
	}
	w.judgeNights()
}

// judgeNights looks at every pass that was ever made, so a false alarm counts even if a later pass withdrew it.
func (w *world) judgeNights() {
	rows, _ := w.db.Query(w.t.Context(), `SELECT result FROM runs WHERE finished_at IS NOT NULL ORDER BY id`)
	var found []finding
	for _, packed := range st.Must(pgx.CollectRows(rows, pgx.RowTo[[]byte]))(w.t) {
		var result reconcile.Result
		if err := json.NewDecoder(st.Must(gzip.NewReader(bytes.NewReader(packed)))(w.t)).Decode(&result); err != nil {
			w.t.Fatal(err)
		}
		for _, f := range result.Findings {
			seen := finding{f.Kind, f.OrderID}
			if !slices.Contains(w.night.expected, seen) && !slices.Contains(found, seen) {
				w.t.Errorf("night: a false alarm: %+v", f)
			}
			found = append(found, seen)
		}
	}
	rows, _ = w.db.Query(w.t.Context(), `SELECT kind, order_id FROM tickets WHERE state <> 'closed' OR id IN (SELECT ticket_id FROM ticket_findings)`)
	tickets := st.Must(pgx.CollectRows(rows, pgx.RowToStructByPos[finding]))(w.t)
	for _, want := range w.night.expected {
		if !slices.Contains(found, want) {
			w.t.Errorf("night: %v was missed", want)
		} else if !namesOrder(tickets, want.OrderID) {
			w.t.Errorf("night: %v has no ticket", want)
		}
	}
	for _, ticket := range tickets {
		if !namesOrder(w.night.expected, ticket.OrderID) {
			w.t.Errorf("night: the ticket %v has no cause", ticket)
		}
	}
	for day := reconcile.DayOf(firstMidnight); day < reconcile.DayOf(w.now()); day++ {
		if status, err := w.server.Runs.Status(w.t.Context(), day); err != nil || status.State != "finished" {
			w.t.Errorf("night: %s is not finished: %+v (%v)", day, status, err)
		}
	}
}

func namesOrder(findings []finding, orderID string) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.OrderID == orderID })
}
