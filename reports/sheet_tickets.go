package reports

import "github.com/reconctl/reconctl/reconcile"

// A Ticket is a row of the workbook's sheet of tickets.
type Ticket struct {
	ID         string
	Kind       reconcile.Kind
	Severity   reconcile.Severity
	Account    string
	OrderID    string
	Amount     int64  // in minor units
	Currency   string // empty if the ticket is not about money
	State      string
	AgeDays    int
	Owner      string
	Resolution string
}

// ticketTerms translates the usual states. Any other is shown as it is given.
var ticketTerms = map[string]phrase{
	"open": {"Open", "待处理"}, "proposed": {"Awaiting approval", "待审批"}, "resolved": {"Resolved", "已处理"}, "closed": {"Closed", "已关闭"},
}

func (w *workbook) addTickets(tickets []Ticket) {
	listing[Ticket]{name: phrase{"Tickets", "工单"}, rows: tickets, pinned: 1, columns: []column[Ticket]{
		{phrase{"Ticket", "工单号"}, func(t *Ticket) cell { return textCell(t.ID) }},
		{severityHeading, func(t *Ticket) cell { return w.severityCell(t.Severity) }},
		{findingHeading, func(t *Ticket) cell { return textCell(Explain(t.Kind, w.Language).Name) }},
		{accountHeading, func(t *Ticket) cell { return textCell(w.account(t.Account)) }},
		{orderHeading, func(t *Ticket) cell { return textCell(t.OrderID) }},
		{amountHeading, func(t *Ticket) cell { return amountCell(t.Amount, t.Currency) }},
		{currencyHeading, func(t *Ticket) cell { return textCell(t.Currency) }},
		{stateHeading, func(t *Ticket) cell { return textCell(term(w.Language, ticketTerms, t.State)) }},
		{ageHeading, func(t *Ticket) cell { return countCell(int64(t.AgeDays)) }},
		{phrase{"Owner", "负责人"}, func(t *Ticket) cell { return textCell(t.Owner) }},
		{phrase{"Resolution", "处理结果"}, func(t *Ticket) cell { return proseCell(t.Resolution) }},
	}}.addTo(w)
}
