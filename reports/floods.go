package reports

import (
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// WordFloods says what the first few floods are, their likely causes, and how one decision closes each: by its key or, in the service, by its tickets.
func WordFloods(result *reconcile.Result, l Language, hasTickets bool) (lines []string) {
	floods := result.Floods()
	for _, flood := range floods[:min(len(floods), mostNamed)] {
		closing := l.say(text.FloodByKey, flood.Key)
		if hasTickets {
			closing = l.say(text.FloodByTicket, flood.Day, flood.Kind)
		}
		what := l.say(text.FloodIs, l.count(flood.Count, text.FindingCount), flood.Day, flood.Kind, Explain(flood.Kind, l).Name)
		lines = append(lines, l.sentences(what, l.floodCause(flood, floods), closing))
	}
	return lines
}

func (l Language) floodCause(flood reconcile.Flood, all []reconcile.Flood) string {
	has := func(kind reconcile.Kind) bool {
		return slices.ContainsFunc(all, func(other reconcile.Flood) bool { return other.Day == flood.Day && other.Kind == kind })
	}
	oneSided := []reconcile.Kind{reconcile.OrderMissing, reconcile.PaymentMissing, reconcile.RefundUnknown, reconcile.RefundMissing}
	if has(reconcile.OrderMissing) && has(reconcile.PaymentMissing) && slices.Contains(oneSided, flood.Kind) {
		return l.say(text.CauseWrongBill)
	}
	return l.say(cmp.Or(text.FloodCauses[string(flood.Kind)], text.FloodCauses[string(flood.Kind.Leg())], text.CauseOther))
}

// floodRows gives a row for each flood, in which a person can decide all of it.
func (w *workbook) floodRows() (rows []finding, causes map[string]string) {
	floods, causes := w.result.Floods(), map[string]string{}
	for _, flood := range floods {
		row := finding{Kind: flood.Kind, Key: flood.Key, Day: flood.Day, Age: int(w.result.To - flood.Day), OrderID: w.say(text.AllOfFlood, grouped(flood.Count))}
		if len(flood.Sums) == 1 {
			row.Amount, row.Currency = flood.Sums[0].Amount, flood.Sums[0].Currency
		}
		rows, causes[flood.Key] = append(rows, row), w.floodCause(flood, floods)
	}
	return rows, causes
}

// unlisted gives how many rows each sheet leaves out, in the sheets' order.
func unlisted(r *reconcile.Result) []shortSheet {
	t := r.Tally()
	countOf := func(sums []reconcile.BankSum) (count int64) {
		for _, sum := range sums {
			count += sum.Count
		}
		return count
	}
	return slices.DeleteFunc([]shortSheet{
		{text.NewFindings, reconcile.Count(t.Findings) - int64(len(r.Findings))}, {text.Waiting, t.Waiting - int64(len(r.Waiting))},
		{text.Cleared, t.Cleared - int64(len(r.Cleared))}, {text.SetAside, t.SetAside - int64(len(r.SetAside))},
		{text.OpenByAge, reconcile.Count(t.Open) - int64(len(r.Open))}, {text.DecidedFindings, t.Decided - int64(len(r.Decided))},
		{text.UnclaimedCredits, countOf(t.Unclaimed) - int64(len(r.Unclaimed))}, {text.UnassignedBankLines, countOf(t.Unassigned) - int64(len(r.Unassigned))},
	}, func(s shortSheet) bool { return s.leftOut == 0 })
}

type shortSheet struct {
	name    text.Phrase
	leftOut int64
}

func (o *WorkbookOptions) fullList() string {
	switch {
	case o.Tickets != nil:
		return o.Language.say(text.FullListOfDay)
	case o.FindingsFile != "":
		return o.Language.say(text.FullListIn, o.FindingsFile)
	}
	return o.Language.say(text.FullListByCSV)
}

// addUnlisted says on the summary which sheets are short.
func (s *sheet) addUnlisted() {
	if len(s.short) > 0 {
		notes := each(s.short, func(short shortSheet) string {
			return s.say(text.NotListedIn, s.say(short.name), grouped(short.leftOut))
		})
		s.addLine(rowHeight, proseCell(s.sentences(append(notes, s.fullList)...)).as(roleNote))
	}
}

// leftOutOf gives the note that ends a short sheet, or nothing.
func (w *workbook) leftOutOf(name text.Phrase) string {
	if at := slices.IndexFunc(w.short, func(s shortSheet) bool { return s.name == name }); at >= 0 {
		return w.sentences(w.say(text.NotListed, grouped(w.short[at].leftOut)), w.fullList)
	}
	return ""
}
