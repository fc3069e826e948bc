package reports

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// whyNotChecked names the input that was lacking, and the days if it lacked only on some.
func (l Language) whyNotChecked(check reconcile.Check, r *reconcile.Result) string {
	if check.Account == reconcile.ChannelWallet {
		return l.say(text.WalletHasNoStatement)
	}
	why := l.say(text.NotGiven, strings.ToLower(term(l, text.Roles, check.Missing)))
	if len(check.Days) == 0 || len(check.Days) > int(r.To-r.From) {
		return why
	}
	return why + l.say(text.ForDays, WordDays(check.Days, l))
}

// WordDays lists days that are in order, and joins those that follow one another.
func WordDays(days []reconcile.Day, l Language) string {
	var spans []string
	for len(days) > 0 {
		n := 1
		for n < len(days) && days[n] == days[n-1]+1 {
			n++
		}
		spans = append(spans, l.days(days[0], days[n-1]))
		days = days[n:]
	}
	return l.list(spans)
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
		g := group{legs: []string{term(l, text.Legs, check.Leg)}}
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
		c := coverage{l.list(g.legs), g.why}
		if len(g.accounts) > 0 {
			c.subjects += l.say(text.Aside, l.list(g.accounts))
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
		return l.say(text.Checked), toneGood
	}
	return l.say(text.NotChecked), toneCaution
}

func (c coverage) detail(l Language) string {
	if c.why == "" {
		return c.subjects
	}
	return c.subjects + l.say(text.Colon) + c.why
}
