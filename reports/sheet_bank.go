package reports

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

type bankLine = reconcile.BankLine

func (w *workbook) addBankLines() {
	r := w.result
	if len(r.Unclaimed) > 0 {
		rows := slices.Clone(r.Unclaimed)
		slices.SortStableFunc(rows, func(a, b bankLine) int { return cmp.Compare(b.Age, a.Age) })
		listing[bankLine]{name: text.UnclaimedCredits, rows: rows, columns: append([]column[bankLine]{
			{text.Age, func(b *bankLine) cell { return countCell(int64(b.Age)) }},
			{text.IDToPairWith, func(b *bankLine) cell { return textCell(b.Key) }},
		}, w.bankColumns()...)}.addTo(w)
	}
	if len(r.Reversals) > 0 {
		w.addReversals()
	}
	if len(r.Unassigned) > 0 {
		listing[bankLine]{name: text.UnassignedBankLines, rows: r.Unassigned, columns: w.bankColumns()}.addTo(w)
	}
}

func (w *workbook) bankColumns() []column[bankLine] {
	return []column[bankLine]{
		{text.Date, func(b *bankLine) cell { return dayCell(b.Day) }},
		{text.Account, func(b *bankLine) cell { return textCell(w.account(b.Account)) }},
		{text.InOrOut, func(b *bankLine) cell { return amountCell(b.Amount, b.Currency) }},
		{text.Currency, func(b *bankLine) cell { return textCell(b.Currency) }},
		{text.Counterparty, func(b *bankLine) cell { return proseCell(b.Counterparty) }},
		{text.BankText, func(b *bankLine) cell { return proseCell(b.Text) }},
		{text.Reference, func(b *bankLine) cell { return textCell(b.Reference) }},
		{text.BankID, func(b *bankLine) cell { return textCell(b.ID) }},
		{text.Source, func(b *bankLine) cell { return w.sourceCell(b.Source) }},
	}
}

func (w *workbook) addReversals() {
	type reversal = reconcile.BankReversal
	var columns []column[reversal]
	for _, c := range w.bankColumns() {
		columns = append(columns, column[reversal]{c.heading, func(v *reversal) cell { return c.cell(&v.Reversal) }})
	}
	columns = append(columns, column[reversal]{text.WhatItCancels, func(v *reversal) cell {
		if v.Undone == nil {
			return proseCell(w.say(text.NothingToCancel)).toned(toneCaution)
		}
		return proseCell(v.Undone.Day.String() + " " + sum(v.Undone.Amount, v.Undone.Currency) + "\n" + w.sourceCell(v.Undone.Source).text)
	}})
	listing[reversal]{name: text.Reversals, rows: w.result.Reversals, columns: columns}.addTo(w)
}
