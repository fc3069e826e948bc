package reports

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// A remark is a line of the summary about something that is no finding.
type remark struct {
	label  text.Phrase
	detail string
}

// mostNamed is how many things a line of the summary names. The workbook's sheets and the JSON name them all.
const mostNamed = 5

func (l Language) remarks(r *reconcile.Result) (remarks []remark) {
	addSome := func(label text.Phrase, details []string, all int64) {
		if named := min(len(details), mostNamed); all > int64(named) {
			details = append(details[:named:named], l.say(text.AndMore, grouped(all-int64(named))))
		}
		if len(details) > 0 {
			remarks = append(remarks, remark{label, strings.Join(details, l.say(text.Semicolon))})
		}
	}
	add := func(label text.Phrase, details ...string) { addSome(label, details, int64(len(details))) }
	add(text.DueButNotChecked, l.dues(r, false)...)
	add(text.FromStoredValue, l.dues(r, true)...)
	addSome(text.DecidedFindings, l.decisions(r), r.Tally().DecidedNow)
	add(text.UnclaimedCredits, l.unclaimed(r)...)
	add(text.Reversals, each(r.Reversals, func(v reconcile.BankReversal) string {
		return l.say(text.Bracketed, sum(v.Reversal.Amount, v.Reversal.Currency), v.Reversal.Day)
	})...)
	add(text.OtherMovements, each(r.FundsSteps, func(s reconcile.FundsStep) string {
		return l.say(text.Bracketed, l.class(s.Class), strings.TrimSpace(l.account(s.Account)+" "+s.Type)) + l.say(text.Comma) + l.total(s.Total, s.Currency)
	})...)
	add(text.Prefixes, l.prefixes(r)...)
	addSome(text.FindingsSetAside, each(r.SetAside, l.subject), r.Tally().SetAside)
	add(text.RatesSeen, l.rates(r)...)
	add(text.RowsJoined, l.joinedRows(r)...)
	add(text.Roles[reconcile.RolePassedOver], l.passedOver(r)...)
	return remarks
}

func each[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// sums lists amounts by their currency.
func (l Language) sums(amounts map[string]int64) string {
	delete(amounts, "")
	if len(amounts) == 0 {
		return "0"
	}
	return l.list(each(slices.Sorted(maps.Keys(amounts)), func(currency string) string { return sum(amounts[currency], currency) }))
}

// subject names a finding in a few words.
func (l Language) subject(f finding) string {
	name := string(f.Kind)
	if l == Chinese {
		name = Explain(f.Kind, l).Name
	}
	return strings.TrimSpace(name + " " + f.OrderID)
}

func (l Language) total(t reconcile.Total, currency string) string {
	return l.say(text.CountAndSum, grouped(t.Count), sum(t.Amount, currency))
}

// dues says what the books had due where nothing was checked: on stored value, where that is ordinary, or on the other accounts.
func (l Language) dues(r *reconcile.Result, storedValue bool) (lines []string) {
	for _, check := range r.Checks {
		if (check.Account == reconcile.ChannelWallet) != storedValue {
			continue
		}
		for _, due := range check.Due {
			lines = append(lines, l.say(text.Bracketed, term(l, text.Legs, check.Leg), l.account(check.Account))+l.say(text.Comma)+l.total(due.Total, due.Currency))
		}
	}
	return lines
}

// decisions names what was decided in this run. The earlier ones are only counted, in the tally.
func (l Language) decisions(r *reconcile.Result) (lines []string) {
	for _, d := range r.Decided {
		if d.DecidedOn >= r.From {
			lines = append(lines, l.say(text.Bracketed, l.subject(d.Finding), term(l, text.Decisions, d.Action)+l.say(text.Comma)+d.By))
		}
	}
	return lines
}

func (l Language) unclaimed(r *reconcile.Result) []string {
	totals, oldest := map[string]reconcile.Total{}, map[string]int{}
	for _, credits := range r.Tally().Unclaimed {
		total := totals[credits.Currency]
		totals[credits.Currency] = reconcile.Total{Count: total.Count + credits.Count, Amount: total.Amount + credits.Amount}
		oldest[credits.Currency] = max(oldest[credits.Currency], int(r.To-credits.Day))
	}
	return each(slices.Sorted(maps.Keys(totals)), func(currency string) string {
		return l.say(text.OldestIs, l.total(totals[currency], currency), l.count(int64(oldest[currency]), text.DayCount))
	})
}

func (l Language) prefixes(r *reconcile.Result) (lines []string) {
	for _, p := range r.Prefixes {
		add := func(rule text.Phrase, prefixes []string) {
			if line := l.say(rule, l.list(prefixes)); len(prefixes) > 0 && p.Account == "" {
				lines = append(lines, line)
			} else if len(prefixes) > 0 {
				lines = append(lines, l.say(text.Bracketed, line, l.account(p.Account)))
			}
		}
		add(text.OnlyPrefixes, p.Only)
		add(text.IgnoredPrefixes, p.Ignore)
	}
	return lines
}

func (l Language) rates(r *reconcile.Result) []string {
	byAccount := map[string][]string{}
	for _, seen := range r.Rates {
		if !slices.Contains(byAccount[seen.Account], seen.Rate) {
			byAccount[seen.Account] = append(byAccount[seen.Account], seen.Rate)
		}
	}
	return each(slices.Sorted(maps.Keys(byAccount)), func(account string) string { return l.account(account) + " " + l.list(byAccount[account]) })
}

// joinedRows says how the export's rows became orders, unless each was one.
func (l Language) joinedRows(r *reconcile.Result) (lines []string) {
	if orders := r.Counts.Orders + r.Counts.TopUps; r.Counts.OrderRows > orders {
		lines = append(lines, l.say(text.RowsMadeOrders, grouped(r.Counts.OrderRows), grouped(orders)))
	}
	if r.Counts.RepeatedRows > 0 {
		lines = append(lines, l.say(text.RowsRepeated, grouped(r.Counts.RepeatedRows)))
	}
	for _, figure := range r.Figures {
		reading := text.FigureOnce
		if figure.PerLine {
			reading = text.FigureSummed
		}
		lines = append(lines, l.say(reading, figure.Header))
	}
	return lines
}

// passedOver puts first the files that have no days, and then the latest: those are the ones that may surprise.
func (l Language) passedOver(r *reconcile.Result) []string {
	files := slices.DeleteFunc(slices.Clone(r.Inputs), func(in reconcile.Input) bool { return in.Role != reconcile.RolePassedOver })
	slices.SortStableFunc(files, func(a, b reconcile.Input) int {
		if a.To == 0 || b.To == 0 {
			return int(a.To - b.To)
		}
		return int(b.To - a.To)
	})
	return each(files, func(in reconcile.Input) string {
		if in.From == 0 {
			return in.Name
		}
		return l.say(text.Bracketed, in.Name, l.days(in.From, in.To))
	})
}
