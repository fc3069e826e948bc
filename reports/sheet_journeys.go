package reports

import (
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// A journey is one account's money, from its orders to the bank.
type journey struct {
	reconcile.Settlement
	payments reconcile.Bridge
	days     []reconcile.MoneyDay
	findings map[reconcile.Kind]int64 // what each kind added to the surplus
	hasBank  bool
}

// A stage is one line of every journey. Each total follows from the total before it and the steps between.
type stage struct {
	label  string
	role   role
	known  func(*journey) bool // whether the statement that gives the line was there
	amount func(*journey) int64
}

func needsTrades(*journey) bool    { return true }
func needsFunds(j *journey) bool   { return j.HasFunds }
func needsPayouts(j *journey) bool { return j.HasFunds || j.PaidOut != 0 }
func needsBank(j *journey) bool    { return j.hasBank }

func (j *journey) step(class reconcile.Class) int64 {
	if at := slices.IndexFunc(j.payments.Steps, func(s reconcile.Step) bool { return s.Class == class }); at >= 0 {
		return j.payments.Steps[at].Amount
	}
	return 0
}

func (j *journey) feesPutOff() int64 {
	return total(j.days, func(d *reconcile.MoneyDay) int64 { return d.FeesPutOff })
}

func (j *journey) earlierPayouts() int64 {
	if len(j.days) == 0 {
		return 0
	}
	return j.days[0].TransitOpening
}

var fundsKinds = []reconcile.Kind{reconcile.FundsMissing, reconcile.FundsUnknown, reconcile.FundsAmountMismatch}

// fundsTiming is what the fund flow has beyond the trades, for no other reason than the day that it falls on.
func (j *journey) fundsTiming() int64 {
	timing := j.Trades - j.Net - j.feesPutOff()
	for _, kind := range fundsKinds {
		timing -= j.findings[kind]
	}
	return timing
}

// stagesOf leaves out the rarer steps unless some journey has them.
func (w *workbook) stagesOf(journeys []journey) (stages []stage) {
	type amount = func(*journey) int64
	sum := func(label text.Phrase, known func(*journey) bool, of amount) {
		stages = append(stages, stage{w.say(label), roleTotal, known, of})
	}
	step := func(sign, label text.Phrase, known func(*journey) bool, of amount) {
		stages = append(stages, stage{w.say(sign, w.say(label)), roleBody, known, of})
	}
	rare := func(label string, known func(*journey) bool, of amount) {
		if slices.ContainsFunc(journeys, func(j journey) bool { return known(&j) && of(&j) != 0 }) {
			stages = append(stages, stage{label, roleBody, known, of})
		}
	}
	sum(text.PaidOrdersInBooks, needsTrades, func(j *journey) int64 { return j.payments.Books.Amount })
	var classes []reconcile.Class
	for _, j := range journeys {
		for _, s := range j.payments.Steps {
			if !slices.Contains(classes, s.Class) {
				classes = append(classes, s.Class)
			}
		}
	}
	for _, class := range classes {
		rare(w.class(class), needsTrades, func(j *journey) int64 { return j.step(class) })
	}
	sum(text.PaymentsOnTradeBill, needsTrades, func(j *journey) int64 { return j.payments.Statement.Amount })
	rare(w.say(text.Discounts), needsTrades, func(j *journey) int64 { return j.Payments - j.payments.Statement.Amount })
	step(text.Less, text.Refunds, needsTrades, func(j *journey) int64 { return j.Refunds })
	step(text.Less, text.Fees, needsTrades, func(j *journey) int64 { return j.Fees })
	sum(text.NetDueFromChannel, needsTrades, func(j *journey) int64 { return j.Net })

	rare(w.say(text.FeesPutOff), needsFunds, (*journey).feesPutOff)
	for _, kind := range fundsKinds {
		rare(Explain(kind, w.Language).Name, needsFunds, func(j *journey) int64 { return j.findings[kind] })
	}
	rare(w.say(text.FundsTiming), needsFunds, (*journey).fundsTiming)
	sum(text.NetTradeInFundFlow, needsFunds, func(j *journey) int64 { return j.Trades })
	step(text.Plus, text.OpeningBalance, needsFunds, func(j *journey) int64 { return j.Opening })
	rare(w.say(text.OtherMovements), needsFunds, func(j *journey) int64 { return j.Other })
	rare(w.say(text.BreaksInBalance), needsFunds, func(j *journey) int64 { return j.Breaks })
	step(text.Less, text.ClosingBalance, needsFunds, func(j *journey) int64 { return j.Closing })
	sum(text.PaidOutToBank, needsPayouts, func(j *journey) int64 { return j.PaidOut })

	step(text.Plus, text.InTransitAtStart, needsBank, (*journey).earlierPayouts)
	step(text.Less, text.StillInTransit, needsBank, func(j *journey) int64 { return j.InTransit })
	step(text.Less, text.Overdue, needsBank, func(j *journey) int64 { return j.Overdue })
	rare(w.say(text.CreditedOtherwise), needsBank, func(j *journey) int64 { return j.Arrived + j.InTransit + j.Overdue - j.PaidOut - j.earlierPayouts() })
	sum(text.ArrivedAtBank, needsBank, func(j *journey) int64 { return j.Arrived })
	rare(w.say(text.FeesPayable), needsFunds, func(j *journey) int64 { return j.FeesPayable })
	return stages
}

func (w *workbook) journeys() []journey {
	var journeys []journey
	for _, settlement := range w.result.Settlements {
		j := journey{Settlement: settlement, hasBank: settlement.Arrived != 0, findings: map[reconcile.Kind]int64{}}
		for _, b := range w.result.Bridges {
			if b.Account == j.Account && b.Currency == j.Currency && b.Leg == reconcile.LegPayments {
				j.payments = b
			}
		}
		for _, d := range w.result.Days {
			if d.Account == j.Account && d.Currency == j.Currency {
				j.days = append(j.days, d)
			}
		}
		for _, d := range w.result.Differences {
			if d.Account == j.Account && d.Currency == j.Currency && d.Decision == "" {
				j.findings[d.Kind] += d.Amount
			}
		}
		for _, check := range w.result.Checks {
			j.hasBank = j.hasBank || check.Leg == reconcile.LegBank && check.Checked && (check.Account == j.Account || check.Account == "")
		}
		journeys = append(journeys, j)
	}
	return journeys
}

func (w *workbook) addJourneys() {
	journeys := w.journeys()
	columns := []column[stage]{{text.FromOrdersToBank, func(s *stage) cell { return labelCell(s.label, s.role) }}}
	for _, j := range journeys {
		heading := w.say(text.Bracketed, w.account(j.Account), j.Currency)
		columns = append(columns, column[stage]{text.Verbatim(heading), func(s *stage) cell {
			if s.known(&j) {
				return amountCell(s.amount(&j), j.Currency).as(s.role)
			}
			if s.role == roleTotal {
				return rightCell(w.say(text.NotChecked)).as(roleTotal)
			}
			return cell{}
		}})
	}
	listing[stage]{name: text.OrdersToBank, rows: w.stagesOf(journeys), pinned: 1, columns: columns}.addTo(w)
}
