package reports

import (
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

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
