package reports

import (
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// A journey is one account's money, from its orders to the bank.
type journey struct {
	reconcile.Settlement
	booked, topUps, billed int64 // payments by the books and by the trade bill, all gross
	hasBank                bool
}

// A stage is one line of every journey. Each total follows from the total before it and the steps between.
type stage struct {
	label  text.Phrase
	role   role
	known  func(*journey) bool // whether the statement that gives the line was there
	amount func(*journey) int64
}

func needsTrades(*journey) bool    { return true }
func needsFunds(j *journey) bool   { return j.HasFunds }
func needsPayouts(j *journey) bool { return j.HasFunds || j.PaidOut != 0 }
func needsBank(j *journey) bool    { return j.hasBank }

var stages = []stage{
	{text.PaidOrdersInBooks, roleTotal, needsTrades, func(j *journey) int64 { return j.booked }},
	{text.Classes[string(reconcile.ClassTopUps)], roleBody, needsTrades, func(j *journey) int64 { return j.topUps }},
	{text.TimingInBridge, roleBody, needsTrades, func(j *journey) int64 { return j.billed - j.booked - j.topUps }},
	{text.PaymentsOnTradeBill, roleTotal, needsTrades, func(j *journey) int64 { return j.billed }},
	{text.Discounts, roleBody, needsTrades, func(j *journey) int64 { return j.Payments - j.billed }},
	{text.Refunds, roleBody, needsTrades, func(j *journey) int64 { return -j.Refunds }},
	{text.Fees, roleBody, needsTrades, func(j *journey) int64 { return -j.Fees }},
	{text.NetDueFromChannel, roleTotal, needsTrades, func(j *journey) int64 { return j.Net }},
	{text.TimingInFundFlow, roleBody, needsFunds, func(j *journey) int64 { return j.Trades - j.Net }},
	{text.NetTradeInFundFlow, roleTotal, needsFunds, func(j *journey) int64 { return j.Trades }},
	{text.OpeningBalance, roleBody, needsFunds, func(j *journey) int64 { return j.Opening }},
	{text.OtherMovements, roleBody, needsFunds, func(j *journey) int64 { return j.Other }},
	{text.BreaksInBalance, roleBody, needsFunds, func(j *journey) int64 { return j.Breaks }},
	{text.ClosingBalance, roleBody, needsFunds, func(j *journey) int64 { return -j.Closing }},
	{text.PaidOutToBank, roleTotal, needsPayouts, func(j *journey) int64 { return j.PaidOut }},
	{text.StillInTransit, roleBody, needsBank, func(j *journey) int64 { return -j.InTransit }},
	{text.Overdue, roleBody, needsBank, func(j *journey) int64 { return -j.Overdue }},
	{text.EarlierPayouts, roleBody, needsBank, func(j *journey) int64 { return j.Arrived + j.InTransit + j.Overdue - j.PaidOut }},
	{text.ArrivedAtBank, roleTotal, needsBank, func(j *journey) int64 { return j.Arrived }},
	{text.FeesPayable, roleBody, needsFunds, func(j *journey) int64 { return j.FeesPayable }},
}

func (w *workbook) journeys() []journey {
	var journeys []journey
	for _, settlement := range w.result.Settlements {
		j := journey{Settlement: settlement, hasBank: settlement.Arrived != 0}
		for _, b := range w.result.Bridges {
			if b.Account == j.Account && b.Currency == j.Currency && b.Leg == reconcile.LegPayments {
				j.booked, j.topUps, j.billed = b.Books.Amount, topUps(b), b.Statement.Amount
			}
		}
		for _, check := range w.result.Checks {
			j.hasBank = j.hasBank || check.Leg == reconcile.LegBank && check.Checked && (check.Account == j.Account || check.Account == "")
		}
		journeys = append(journeys, j)
	}
	return journeys
}

func (w *workbook) addSettlement() {
	if len(w.result.Settlements) > 0 {
		w.addJourneys()
	}
	if len(w.result.FundsSteps) > 0 {
		w.addFundsSteps()
	}
	if len(w.result.Payouts) > 0 {
		w.addPayouts()
	}
	w.addBankLines()
}

func (w *workbook) addJourneys() {
	columns := []column[stage]{{text.FromOrdersToBank, func(s *stage) cell { return labelCell(w.say(s.label), s.role) }}}
	for _, j := range w.journeys() {
		heading := w.say(text.Bracketed, w.account(j.Account), j.Currency)
		columns = append(columns, column[stage]{text.Verbatim(heading), func(s *stage) cell {
			if s.known(&j) {
				return amountCell(s.amount(&j), j.Currency).as(s.role)
			}
			if s.role == roleTotal {
				return cell{style: style{role: roleTotal, right: true}, text: w.say(text.NotChecked)}
			}
			return cell{}
		}})
	}
	listing[stage]{name: text.OrdersToBank, rows: stages, pinned: 1, columns: columns}.addTo(w)
}

func (w *workbook) addPayouts() {
	type payout = reconcile.Payout
	credit := func(heading text.Phrase, value func(*reconcile.BankLine) cell) column[payout] {
		return column[payout]{heading, func(p *payout) cell {
			if p.Credit == nil {
				return cell{}
			}
			return value(p.Credit)
		}}
	}
	tones := map[reconcile.PayoutState]tone{reconcile.PayoutArrived: toneGood, reconcile.PayoutDiffers: toneBad, reconcile.PayoutOverdue: toneBad}
	listing[payout]{name: text.Payouts, rows: w.result.Payouts, printed: 8, columns: []column[payout]{
		{text.Account, func(p *payout) cell { return textCell(w.account(p.Account)) }},
		{text.PaidOutOn, func(p *payout) cell { return dayCell(p.Day) }},
		{text.State, func(p *payout) cell {
			return textCell(term(w.Language, text.PayoutStates, p.State)).toned(tones[p.State])
		}},
		{text.PaidOut, func(p *payout) cell { return amountCell(p.Sent.Amount, p.Sent.Currency) }},
		credit(text.Credited, func(b *reconcile.BankLine) cell { return amountCell(b.Amount, b.Currency) }),
		{text.Currency, func(p *payout) cell { return textCell(p.Sent.Currency) }},
		credit(text.CreditedOn, func(b *reconcile.BankLine) cell { return dayCell(b.Day) }),
		{text.PayoutID, func(p *payout) cell { return textCell(p.Sent.TransactionID) }},
		{text.PayoutSource, func(p *payout) cell { return w.sourceCell(p.Sent.Source) }},
		credit(text.CreditSource, func(b *reconcile.BankLine) cell { return w.sourceCell(b.Source) }),
	}}.addTo(w)
}
