package reports

import (
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

func (l Language) days(from, to reconcile.Day) string {
	if to <= from {
		return from.String()
	}
	return l.say(text.DayRange, from, to)
}

// verdict is what a report opens with. It calls nothing clean that was not checked.
func (l Language) verdict(r *reconcile.Result) (string, tone) {
	t := r.Tally()
	var high int64
	for _, sum := range t.Findings {
		if sum.Kind.Severity() == reconcile.SeverityHigh {
			high += sum.Count
		}
	}
	found, gap := l.count(reconcile.Count(t.Findings), text.NewFindingCount), ""
	if slices.ContainsFunc(r.Checks, reconcile.Check.Wanting) {
		gap = l.say(text.VerdictUnchecked)
	} else if !r.Complete() {
		gap = l.say(text.VerdictUnsettled)
	}
	switch {
	case high > 0:
		return l.sentences(l.say(text.VerdictHigh, found, grouped(high)), gap), toneBad
	case len(r.Findings) > 0:
		return l.sentences(l.say(text.VerdictNoneHigh, found), gap), toneCaution
	case gap != "":
		return l.sentences(gap, l.say(text.VerdictRestClean)), toneCaution
	case len(r.Open) > 0:
		return l.say(text.VerdictStillOpen, l.count(reconcile.Count(t.Open), text.EarlierFindingCount)), toneCaution
	case len(r.Warnings) > 0:
		return l.say(text.VerdictWarned), toneCaution
	case t.DecidedNow > 0:
		return l.say(text.VerdictDecided), toneGood
	case slices.ContainsFunc(r.Checks, func(c reconcile.Check) bool { return !c.Checked }):
		return l.say(text.VerdictCheckedClean), toneGood
	}
	return l.say(text.VerdictClean), toneGood
}

func (l Language) sentences(all ...string) string {
	joined := all[0]
	for _, next := range all[1:] {
		if next != "" {
			joined = l.say(text.TwoSentences, joined, next)
		}
	}
	return joined
}

// tally says what became of the records that are no new finding.
func (l Language) tally(r *reconcile.Result) string {
	t := r.Tally()
	parts := []string{l.say(text.Tally,
		l.count(r.Counts.MatchedPayments, text.PaymentCount), l.count(r.Counts.MatchedRefunds, text.RefundCount),
		grouped(t.Waiting), grouped(t.Cleared), grouped(reconcile.Count(t.Open)))}
	add := func(p text.Phrase, n int64) {
		if n > 0 {
			parts = append(parts, l.say(p, grouped(n)))
		}
	}
	add(text.TallyDecided, t.Decided)
	add(text.TallyDropped, int64(len(r.Dropped)))
	add(text.TallySetAside, setAside(r))
	return l.sentences(parts...)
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

func (l Language) warning(w reconcile.Warning) string {
	chinese, ok := text.ChineseWarnings[string(w.Code)]
	if l != Chinese || !ok {
		return w.Text
	}
	return strings.NewReplacer("{account}", l.account(w.Account), "{days}", l.days(w.Day, w.LastDay), "{file}", w.File,
		"{count}", grouped(w.Count), "{text}", w.Text).Replace(chinese)
}
