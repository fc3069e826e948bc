package reports

import (
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// fundsLine is a step's total, or one of the rows below it.
type fundsLine struct {
	step *reconcile.FundsStep
	row  *reconcile.FundsRow
}

// addFundsSteps breaks down the other movements of each account's balance.
func (w *workbook) addFundsSteps() {
	var lines []fundsLine
	for i := range w.result.FundsSteps {
		step := &w.result.FundsSteps[i]
		lines = append(lines, fundsLine{step: step})
		for j := range step.Rows {
			lines = append(lines, fundsLine{step, &step.Rows[j]})
		}
	}
	either := func(heading text.Phrase, ofStep func(*reconcile.FundsStep) cell, ofRow func(*reconcile.FundsRow) cell) column[fundsLine] {
		return column[fundsLine]{heading, func(l *fundsLine) cell {
			switch {
			case l.row == nil && ofStep != nil:
				return ofStep(l.step).as(roleTotal)
			case l.row == nil:
				return cell{}.as(roleTotal)
			case ofRow != nil:
				return ofRow(l.row)
			}
			return cell{}
		}}
	}
	type step = reconcile.FundsStep
	type row = reconcile.FundsRow
	listing[fundsLine]{name: text.OtherFunds, rows: lines, columns: []column[fundsLine]{
		either(text.Account, func(s *step) cell { return textCell(w.account(s.Account)) }, nil),
		either(text.FundsClass, func(s *step) cell { return textCell(w.class(s.Class)) }, nil),
		either(text.FundsType, func(s *step) cell { return textCell(s.Type) }, nil),
		either(text.Currency, func(s *step) cell { return textCell(s.Currency) }, nil),
		either(text.FundsRows, func(s *step) cell { return countCell(s.Count) }, nil),
		either(text.FundsTotal, func(s *step) cell { return amountCell(s.Amount, s.Currency) }, nil),
		either(text.Date, nil, func(r *row) cell { return dayCell(reconcile.DayOf(r.Time)) }),
		either(text.InOrOut, nil, func(r *row) cell { return amountCell(r.Amount, r.Currency) }),
		either(text.Reference, nil, func(r *row) cell { return textCell(r.TransactionID) }),
		either(text.Counterparty, nil, func(r *row) cell { return proseCell(r.Counterparty) }),
		either(text.FundsText, nil, func(r *row) cell { return proseCell(r.Text) }),
		either(text.Source, nil, func(r *row) cell { return w.sourceCell(r.Source) }),
	}}.addTo(w)
}
