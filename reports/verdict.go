package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// kindTotal sums the new findings of one kind and currency.
type kindTotal struct {
	Kind     reconcile.Kind     `json:"kind"`
	Severity reconcile.Severity `json:"severity"`
	Currency string             `json:"currency,omitempty"`
	reconcile.Total
	net int64 // over less short
}

// totalsByKind puts the most severe first, and among those the most frequent.
func totalsByKind(findings []reconcile.Finding) []kindTotal {
	totals := []kindTotal{}
	for i := range findings {
		f := &findings[i]
		currency := stakeCurrency(f)
		at := slices.IndexFunc(totals, func(t kindTotal) bool { return t.Kind == f.Kind && t.Currency == currency })
		if at < 0 {
			at, totals = len(totals), append(totals, kindTotal{Kind: f.Kind, Severity: f.Kind.Severity(), Currency: currency})
		}
		totals[at].Count++
		totals[at].Amount += f.Amount
		switch f.Side {
		case reconcile.SideOver:
			totals[at].net += f.Amount
		case reconcile.SideShort:
			totals[at].net -= f.Amount
		}
	}
	kinds := reconcile.Kinds()
	slices.SortFunc(totals, func(a, b kindTotal) int {
		return cmp.Or(cmp.Compare(urgency(a.Severity), urgency(b.Severity)), cmp.Compare(b.Count, a.Count),
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), cmp.Compare(a.Currency, b.Currency))
	})
	return totals
}

func urgency(severity reconcile.Severity) int {
	return slices.Index([]reconcile.Severity{reconcile.SeverityHigh, reconcile.SeverityMedium, reconcile.SeverityLow}, severity)
}

// stakeCurrency is empty for a finding that is about goods.
func stakeCurrency(f *reconcile.Finding) string {
	if f.Stock != nil {
		return ""
	}
	return f.Currency
}

func (l Language) period(r *reconcile.Result) string {
	if r.To <= r.From {
		return r.From.String()
	}
	return r.From.String() + l.pick(" to ", " 至 ") + r.To.String()
}

// verdict is the one sentence that a report opens with. It calls nothing clean that was not checked.
func (l Language) verdict(r *reconcile.Result) (string, tone) {
	var high int64
	for i := range r.Findings {
		if r.Findings[i].Kind.Severity() == reconcile.SeverityHigh {
			high++
		}
	}
	found := l.count(int64(len(r.Findings)), "new finding", "项新差异")
	switch {
	case high > 0:
		return fmt.Sprintf(l.pick("%s, %s of high severity.", "发现 %s，其中高风险 %s 项。"), found, grouped(high)), toneBad
	case len(r.Findings) > 0:
		return fmt.Sprintf(l.pick("%s, none of high severity.", "发现 %s，无高风险项。"), found), toneCaution
	case !r.Complete():
		return l.pick("Incomplete: an account in the books was not checked. No new findings in the rest.", "对账不完整：账面有账户未核对；其余部分无新差异。"), toneCaution
	case len(r.Open) > 0:
		return fmt.Sprintf(l.pick("No new findings; %s still open.", "无新差异；仍有 %s未处理。"), l.count(int64(len(r.Open)), "earlier finding", "项前期差异")), toneCaution
	case len(r.Warnings) > 0:
		return l.pick("No findings in what was checked, but see the warnings.", "已核对部分无差异，但请留意以下提示。"), toneCaution
	case slices.ContainsFunc(r.Checks, func(c reconcile.Check) bool { return !c.Checked }):
		return l.pick("No findings in what was checked.", "已核对部分无差异。"), toneGood
	}
	return l.pick("No findings: everything agrees.", "对账平衡，无差异。"), toneGood
}

// tally says what became of the records that are no new finding.
func (l Language) tally(r *reconcile.Result) string {
	text := fmt.Sprintf(l.pick("Matched %s and %s. Waiting: %s. Cleared: %s. Open in all: %s.", "已对平 %s、%s；待对 %s 笔；已销账 %s 项；未结差异共 %s 项。"),
		l.count(r.Counts.MatchedPayments, "payment", "笔收款"), l.count(r.Counts.MatchedRefunds, "refund", "笔退款"),
		grouped(int64(len(r.Waiting))), grouped(int64(len(r.Cleared))), grouped(int64(len(r.Open))))
	if len(r.Dropped) > 0 {
		text += fmt.Sprintf(l.pick(" Dropped unresolved: %s.", "另有 %s 项超期未结，不再结转。"), grouped(int64(len(r.Dropped))))
	}
	if aside := setAside(r); aside > 0 {
		text += fmt.Sprintf(l.pick(" Set aside by prefix: %s.", "另有 %s 笔按订单号前缀排除，未核对。"), grouped(aside))
	}
	return text
}

// setAside counts the records that are out of scope. A mistyped prefix would otherwise look like a clean day.
func setAside(r *reconcile.Result) (count int64) {
	for _, b := range r.Bridges {
		for _, step := range b.Steps {
			if step.Class == reconcile.ClassOutOfScope {
				count += step.Count
			}
		}
	}
	return count
}

// gapNote answers the first question about a day that has no findings, and totals that differ.
var gapNote = phrase{
	"A difference may be mere timing. The workbook's bridge accounts for all of it.",
	"差额不一定是差错（例如跨日），其构成详见对账报告的差异调节表。",
}

func totalsDiffer(r *reconcile.Result) bool {
	return slices.ContainsFunc(r.Bridges, func(b reconcile.Bridge) bool { return b.Books.Amount != b.Statement.Amount })
}

func (l Language) warning(w reconcile.Warning) string {
	if l != Chinese {
		return w.Text
	}
	switch w.Code {
	case reconcile.WarnEarlierDayNotChecked:
		return fmt.Sprintf("%s 在 %s 未核对，请带上当日账单重新对账。", l.account(w.Account), w.Day)
	case reconcile.WarnNoCarry:
		return fmt.Sprintf("未提供前一日的结转文件：有 %s 项差异发生在日初，可能只是跨日。", grouped(w.Count))
	case reconcile.WarnUnbalanced:
		return w.File + " 的明细与其自身合计不符，已按要求继续对账。"
	case reconcile.WarnRowsOutsideDays:
		return fmt.Sprintf("%s 中有 %s 行不在对账日期内，未参与核对。", w.File, grouped(w.Count))
	case reconcile.WarnUnusedFeeRate:
		return fmt.Sprintf("已指定 %s 的费率，但账单和订单中都没有该账户。", w.Account)
	case reconcile.WarnEmptyScope:
		return "按订单号前缀排除后，没有可核对的记录。请检查前缀的拼写和大小写。"
	}
	return w.Text
}

// whyNotChecked names the input that was lacking, and the days if it lacked only on some.
func (l Language) whyNotChecked(check reconcile.Check, r *reconcile.Result) string {
	why := fmt.Sprintf(l.pick("no %s given", "未提供%s"), strings.ToLower(term(l, roleTerms, check.Missing)))
	if len(check.Days) == 0 || len(check.Days) > int(r.To-r.From) {
		return why
	}
	var spans []string
	for days := check.Days; len(days) > 0; {
		n := 1
		for n < len(days) && days[n] == days[n-1]+1 {
			n++
		}
		spans = append(spans, l.period(&reconcile.Result{From: days[0], To: days[n-1]}))
		days = days[n:]
	}
	return why + fmt.Sprintf(l.pick(" for %s", "（%s）"), strings.Join(spans, l.pick(", ", "、")))
}

// A coverage is a group of checks with the same outcome.
type coverage struct {
	subjects string // such as "Payments, Refunds (Alipay, WeChat Pay)"
	why      string // empty if they were checked
}

// coverages folds the checks into a few lines, those that were made first.
func (l Language) coverages(r *reconcile.Result) []coverage {
	type group struct {
		why            string
		legs, accounts []string
	}
	var byLeg, groups []group
	for _, check := range r.Checks {
		g := group{legs: []string{term(l, legTerms, check.Leg)}}
		if !check.Checked {
			g.why = l.whyNotChecked(check, r)
		}
		at := slices.IndexFunc(byLeg, func(other group) bool { return other.why == g.why && other.legs[0] == g.legs[0] })
		if at < 0 {
			at, byLeg = len(byLeg), append(byLeg, g)
		}
		if check.Account != "" {
			byLeg[at].accounts = append(byLeg[at].accounts, l.account(check.Account))
		}
	}
	for _, g := range byLeg {
		if at := slices.IndexFunc(groups, func(other group) bool { return other.why == g.why && slices.Equal(other.accounts, g.accounts) }); at >= 0 {
			groups[at].legs = append(groups[at].legs, g.legs...)
		} else {
			groups = append(groups, g)
		}
	}
	var made, lacking []coverage
	for _, g := range groups {
		c := coverage{strings.Join(g.legs, l.pick(", ", "、")), g.why}
		if len(g.accounts) > 0 {
			c.subjects += fmt.Sprintf(l.pick(" (%s)", "（%s）"), strings.Join(g.accounts, l.pick(", ", "、")))
		}
		if g.why == "" {
			made = append(made, c)
		} else {
			lacking = append(lacking, c)
		}
	}
	return append(made, lacking...)
}

func (c coverage) outcome(l Language) (string, tone) {
	if c.why == "" {
		return l.pick("Checked", "已核对"), toneGood
	}
	return l.pick("Not checked", "未核对"), toneCaution
}

func (c coverage) detail(l Language) string {
	if c.why == "" {
		return c.subjects
	}
	return c.subjects + l.pick(": ", "：") + c.why
}
