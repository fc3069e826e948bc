package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

type finding = reconcile.Finding

func (w *workbook) addFindings() {
	rows := slices.Clone(w.result.Findings)
	slices.SortStableFunc(rows, func(a, b finding) int { return cmp.Compare(urgency(a.Kind.Severity()), urgency(b.Kind.Severity())) })
	var lead []column[finding]
	if w.result.To > w.result.From {
		lead = append(lead, reportedColumn())
	}
	w.addFindingSheet(phrase{"New findings", "新增差异"}, rows, lead...)
}

func (w *workbook) addOpen() {
	rows := slices.Clone(w.result.Open)
	slices.SortStableFunc(rows, func(a, b finding) int {
		return cmp.Or(cmp.Compare(b.Age, a.Age), cmp.Compare(urgency(a.Kind.Severity()), urgency(b.Kind.Severity())))
	})
	w.addFindingSheet(phrase{"Open by age", "未结差异账龄"}, rows, ageColumn(), reportedColumn())
}

func (w *workbook) addCleared() {
	w.addFindingList(phrase{"Cleared", "已销账"}, w.result.Cleared, []column[finding]{ageColumn(), reportedColumn()}, nil)
	if len(w.result.Dropped) > 0 {
		w.addFindingSheet(phrase{"Dropped unresolved", "超期未结"}, w.result.Dropped, ageColumn(), reportedColumn())
	}
}

func ageColumn() column[finding] {
	return column[finding]{ageHeading, func(f *finding) cell { return countCell(int64(f.Age)) }}
}

func reportedColumn() column[finding] {
	return column[finding]{phrase{"Reported", "发现日期"}, func(f *finding) cell { return dayCell(f.Day) }}
}

// addFindingSheet lists findings that still need a person.
func (w *workbook) addFindingSheet(name phrase, rows []finding, lead ...column[finding]) {
	w.addFindingList(name, rows, lead, []column[finding]{
		{phrase{"What it means", "含义"}, func(f *finding) cell { return proseCell(Explain(f.Kind, w.Language).Meaning) }},
		{phrase{"What to do", "处理建议"}, func(f *finding) cell { return proseCell(Explain(f.Kind, w.Language).Action) }},
	})
}

// addFindingList puts what a reader needs first, and on paper. The evidence follows to the right.
func (w *workbook) addFindingList(name phrase, rows []finding, lead, advice []column[finding]) {
	sideAmount := func(f *finding, e *reconcile.Evidence) cell {
		if e == nil || f.Stock != nil {
			return cell{}
		}
		return amountCell(e.Amount, e.Currency)
	}
	identity := slices.Concat(lead, []column[finding]{
		{severityHeading, func(f *finding) cell { return w.severityCell(f.Kind.Severity()) }},
		{findingHeading, func(f *finding) cell { return textCell(Explain(f.Kind, w.Language).Name) }},
		{orderHeading, func(f *finding) cell { return textCell(f.OrderID) }},
	})
	printed := slices.Concat(identity, []column[finding]{
		{accountHeading, func(f *finding) cell { return textCell(w.account(f.Account)) }},
		{booksHeading, func(f *finding) cell { return sideAmount(f, f.Books) }},
		{statementHeading, func(f *finding) cell { return sideAmount(f, f.Statement) }},
		{atStakeHeading, func(f *finding) cell { return amountCell(f.Amount, stakeCurrency(f)) }},
		{currencyHeading, func(f *finding) cell { return textCell(stakeCurrency(f)) }},
		{phrase{"Side", "长短款"}, func(f *finding) cell { return textCell(term(w.Language, sideTerms, f.Side)) }},
		{phrase{"Details", "详情"}, func(f *finding) cell { return proseCell(w.details(f)) }},
	}, advice)
	listing[finding]{name: name, rows: rows, pinned: len(identity), printed: len(printed), columns: slices.Concat(
		printed,
		evidenceColumns(w, booksHeading, func(f *finding) *reconcile.Evidence { return f.Books }),
		evidenceColumns(w, statementHeading, func(f *finding) *reconcile.Evidence { return f.Statement }),
		[]column[finding]{
			{refundHeading, func(f *finding) cell { return textCell(f.RefundID) }},
			{phrase{"SKU", "SKU"}, func(f *finding) cell { return textCell(f.SKU) }},
			{phrase{"Kind", "类型代码"}, func(f *finding) cell { return textCell(string(f.Kind)) }},
		},
	)}.addTo(w)
}

// comparisons says what the two amounts are, where they are not simply the books' and the statement's.
var comparisons = map[reconcile.Kind]phrase{
	reconcile.FeeMismatch:          {"Fee at the agreed rate, and fee charged", "约定手续费与实收手续费"},
	reconcile.DuplicateLine:        {"The line counted, and its repeat", "已计入的账单行与重复行"},
	reconcile.OverRefund:           {"Order amount, and sum of its refunds", "订单金额与退款合计"},
	reconcile.FundsMissing:         {"Net of the trade, and balance moved", "交易净额与余额变动"},
	reconcile.FundsUnknown:         {"Net of the trade, and balance moved", "交易净额与余额变动"},
	reconcile.FundsAmountMismatch:  {"Net of the trade, and balance moved", "交易净额与余额变动"},
	reconcile.BalanceBreak:         {"Balance expected, and balance stated", "应有余额与账单余额"},
	reconcile.PayoutMissing:        {"Paid out, and credited by the bank", "提现金额与到账金额"},
	reconcile.PayoutAmountMismatch: {"Paid out, and credited by the bank", "提现金额与到账金额"},
}

// details gives whatever the amounts do not show.
func (w *workbook) details(f *finding) string {
	var lines []string
	if comparison, ok := comparisons[f.Kind]; ok {
		lines = append(lines, w.say(comparison))
	}
	contrast := func(books, statement string) {
		if books != statement && books != "" && statement != "" {
			lines = append(lines, w.pick("Books: ", "账面：")+books, w.pick("Statement: ", "账单：")+statement)
		}
	}
	switch {
	case f.Stock != nil:
		lines = append(lines, f.SKU, fmt.Sprintf(w.pick("Ordered %d, taken %d, returned %d", "订购 %d，扣减 %d，退回 %d"), f.Stock.Ordered, f.Stock.Taken, f.Stock.Returned))
	case f.RefundID != "":
		lines = append(lines, w.pick("Refund", "退款单号"), f.RefundID)
	case f.Kind == reconcile.CurrencyMismatch && f.Books != nil && f.Statement != nil:
		contrast(f.Books.Currency, f.Statement.Currency)
	case f.Kind == reconcile.ReferenceMismatch && f.Books != nil && f.Statement != nil:
		contrast(w.account(f.Books.Account), w.account(f.Statement.Account))
		contrast(f.Books.TransactionID, f.Statement.TransactionID)
	case f.TransactionID != "":
		lines = append(lines, w.pick("Transaction", "交易号"), f.TransactionID)
	}
	if f.NeedsCarry {
		lines = append(lines, w.pick("The day before's carry file may explain it.", "可能是跨日记录，前一日的结转文件或可解释。"))
	}
	return strings.Join(lines, "\n")
}

// evidenceColumns shows what one side says, and where it says it.
func evidenceColumns[Row any](w *workbook, side phrase, evidence func(*Row) *reconcile.Evidence) []column[Row] {
	field := func(en, zh string, value func(*reconcile.Evidence) cell) column[Row] {
		return column[Row]{phrase{side.en + ": " + en, side.zh + zh}, func(row *Row) cell {
			if e := evidence(row); e != nil {
				return value(e)
			}
			return cell{}
		}}
	}
	return []column[Row]{
		field("status", "状态", func(e *reconcile.Evidence) cell { return textCell(term(w.Language, statusTerms, e.Status)) }),
		field("time", "时间", func(e *reconcile.Evidence) cell { return timeCell(e.Time) }),
		field("transaction", "交易号", func(e *reconcile.Evidence) cell { return textCell(e.TransactionID) }),
		field("source", "来源", func(e *reconcile.Evidence) cell { return w.sourceCell(e.Source) }),
	}
}

func (w *workbook) sourceCell(source reconcile.Source) cell {
	if source.Row == 0 {
		return textCell(source.File)
	}
	return textCell(fmt.Sprintf(w.pick("%s, line %d", "%s 第 %d 行"), source.File, source.Row))
}

func (w *workbook) addWaiting() {
	type waiting = reconcile.Waiting
	printed := []column[waiting]{
		{phrase{"Why it waits", "待对原因"}, func(r *waiting) cell { return textCell(term(w.Language, reasonTerms, r.Reason)) }},
		{orderHeading, func(r *waiting) cell { return textCell(r.OrderID) }},
		{phrase{"Since", "起始日期"}, func(r *waiting) cell { return dayCell(r.Since) }},
		{accountHeading, func(r *waiting) cell { return textCell(w.account(r.Account)) }},
		{legHeading, func(r *waiting) cell { return textCell(term(w.Language, legTerms, r.Leg)) }},
		{amountHeading, func(r *waiting) cell { return amountCell(r.Amount, r.Currency) }},
		{currencyHeading, func(r *waiting) cell { return textCell(r.Currency) }},
		{refundHeading, func(r *waiting) cell { return textCell(r.RefundID) }},
		{phrase{"Transaction id", "交易号"}, func(r *waiting) cell { return textCell(r.TransactionID) }},
	}
	listing[waiting]{name: phrase{"Waiting", "待对记录"}, rows: w.result.Waiting, pinned: 2, printed: len(printed), columns: slices.Concat(
		printed,
		evidenceColumns(w, booksHeading, func(r *waiting) *reconcile.Evidence { return r.Books }),
		evidenceColumns(w, statementHeading, func(r *waiting) *reconcile.Evidence { return r.Statement }),
	)}.addTo(w)
}
