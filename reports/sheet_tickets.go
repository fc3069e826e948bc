package reports

import (
	"time"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// A Ticket is a row of the workbook's sheet of tickets.
type Ticket struct {
	ID                             string
	Kind                           reconcile.Kind
	Severity                       reconcile.Severity
	Account                        string
	OrderID                        string
	Amount                         int64  // in minor units
	Currency                       string // empty if the ticket is not about money
	State                          string
	AgeDays                        int
	Owner                          string
	Resolution                     string
	Reason, ProposedBy, ApprovedBy string
	ClosedAt                       time.Time // in the business zone
}

func (w *workbook) addTickets(tickets []Ticket) {
	listing[Ticket]{name: text.Tickets, rows: tickets, pinned: 1, columns: []column[Ticket]{
		{text.Ticket, func(t *Ticket) cell { return textCell(t.ID) }},
		{text.Severity, func(t *Ticket) cell { return w.severityCell(t.Severity) }},
		{text.Finding, func(t *Ticket) cell { return textCell(Explain(t.Kind, w.Language).Name) }},
		{text.Account, func(t *Ticket) cell { return textCell(w.account(t.Account)) }},
		{text.OrderID, func(t *Ticket) cell { return textCell(t.OrderID) }},
		{text.Amount, func(t *Ticket) cell { return amountCell(t.Amount, t.Currency) }},
		{text.Currency, func(t *Ticket) cell { return textCell(t.Currency) }},
		{text.State, func(t *Ticket) cell { return textCell(term(w.Language, text.TicketStates, t.State)) }},
		{text.Age, func(t *Ticket) cell { return countCell(int64(t.AgeDays)) }},
		{text.Owner, func(t *Ticket) cell { return textCell(t.Owner) }},
		{text.Resolution, func(t *Ticket) cell { return proseCell(t.Resolution) }},
		{text.Reason, func(t *Ticket) cell { return proseCell(t.Reason) }},
		{text.By, func(t *Ticket) cell { return textCell(t.ProposedBy) }},
		{text.Approver, func(t *Ticket) cell { return textCell(t.ApprovedBy) }},
		{text.DecidedOn, func(t *Ticket) cell { return timeCell(t.ClosedAt) }},
	}}.addTo(w)
}
