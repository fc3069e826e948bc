package nightly

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports"
)

func (o observer) say(phrase text.Phrase, args ...any) string {
	return phrase.In(text.Language(o.Language), args...)
}

func (o observer) reword(message string) string { return text.Language(o.Language).Reword(message) }

func (o observer) passAlert(pass runs.Pass, brakes []brake.Change) alerts.Message {
	message := alerts.Message{ID: fmt.Sprintf("run/%s/%d/%d", pass.Day, pass.Version, pass.StartedAt.UnixMicro()), Severity: alerts.Info, Title: o.passTitle(pass)}
	lines := reports.WordFloods(pass.Result, reports.Language(o.Language), true)
	for _, change := range brakes {
		lines = append(lines, o.say(text.NightBrake, change.Account, o.reword(change.Reason)))
	}
	for _, bill := range pass.Awaited {
		lines = append(lines, o.missing(bill))
	}
	for _, warning := range pass.Result.Warnings {
		if warning.Incomplete {
			lines = append(lines, reports.WordWarning(warning, reports.Language(o.Language)))
		}
	}
	counts, urgent := map[reconcile.Kind]int64{}, len(brakes) > 0
	for _, sum := range pass.Result.Tally().Findings {
		counts[sum.Kind] += sum.Count
		urgent = urgent || sum.Kind.Severity() == reconcile.SeverityHigh
	}
	for _, kind := range reconcile.Kinds() {
		if counts[kind] > 0 {
			lines = append(lines, fmt.Sprintf("%d × %s (%s)", counts[kind], reports.Explain(kind, reports.Language(o.Language)).Name, kind))
		}
	}
	matched := pass.Result.Counts
	lines = append(lines, o.say(text.NightMatched, matched.MatchedPayments, matched.MatchedRefunds, pass.Open), "reconctl runs show "+pass.Day.String())
	message.Text, message.Page = strings.Join(lines, "\n"), "/days/"+pass.Day.String()
	if urgent {
		message.Severity = alerts.High
	} else if pass.Findings > 0 || pass.Incomplete {
		message.Severity = alerts.Warning
	}
	return message
}

func (o observer) passTitle(pass runs.Pass) string {
	title := o.say(text.NightTitle, pass.Day)
	if pass.Version > 1 {
		title += o.say(text.NightVersion, pass.Version)
	}
	switch {
	case pass.Findings > 0:
		return title + o.say(text.NightFindings.For(int64(pass.Findings)), pass.Findings)
	case pass.Incomplete:
		return title + o.say(text.NightNoFindings) + o.say(text.NightIncomplete)
	}
	return title + o.say(text.NightNoFindings)
}

// overdueAlert is high, unless only a fund-flow bill is missing.
func (o observer) overdueAlert(status runs.Status) alerts.Message {
	message := alerts.Message{ID: fmt.Sprintf("run/%s/overdue", status.Day), Severity: alerts.High, Title: o.say(text.NightOverdue, status.Day)}
	var lines []string
	for _, problem := range []string{status.Problem, status.Refused} {
		if problem != "" {
			lines = append(lines, o.reword(problem))
		}
	}
	lacking := slices.Clone(status.Unfetched)
	if len(status.Runs) > 0 {
		last := status.Runs[0]
		for _, awaited := range last.Awaited { // nobody is asked for the bill of an account that has no keys
			if !slices.ContainsFunc(lacking, func(a runs.Awaited) bool { return a.Account == awaited.Account && a.Kind == awaited.Kind }) {
				lacking = append(lacking, awaited)
			}
		}
		if lines = append(lines, o.say(text.NightSoFar, last.Findings)); last.Complete() && status.State != runs.Waiting {
			message.Severity = alerts.Warning
		}
	}
	for _, awaited := range lacking {
		lines = append(lines, o.missing(awaited))
	}
	if slices.ContainsFunc(lacking, runs.Awaited.IsBooks) {
		lines = append(lines, o.say(text.NightImportBooks, "reconctl books import --date "+status.Day.String()+" --orders FILE"))
	}
	message.Text = strings.Join(append(lines, o.say(text.NightImportBill, "reconctl statement import FILE")), "\n")
	message.Page = "/days/" + status.Day.String()
	return message
}

func (o observer) missing(awaited runs.Awaited) string {
	what := o.say(text.NightNoFundsBill, awaited.Account)
	if awaited.IsTrade() {
		what = o.say(text.NightNoTradeBill, awaited.Account)
	} else if awaited.IsBooks() {
		what = o.say(text.NightNoBooks)
	}
	return strings.TrimSpace(what + " " + o.reword(awaited.Problem))
}
