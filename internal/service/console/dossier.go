package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

// dossier is a ticket's evidence and history, worded for the person who looks.
type dossier struct {
	ticketflow.Case
	Guidance    reports.Guidance
	Comparisons []comparison
	Suggestion  *reconcile.Suggestion
	Entries     []entry
	Grounds     string // the reason that was given for the proposal
	LinesPath   string // empty if no run has seen it, or it has no id to look for
}

// comparison sets a finding's two sides next to each other.
type comparison struct {
	reconcile.Finding
	Left, Right string // what the sides are
	Caption     string
	AtStake     bool
	Rows        []comparedRow
}

type comparedRow struct {
	Label, Left, Right string
	Differs            bool
}

type entry struct {
	ticketflow.Entry
	Decision string // the action that the note starts with, if it does
}

func (v *visit) dossierOf(t ticketflow.Case) dossier {
	d := dossier{Case: t, Guidance: ticketflow.Explain(t, reports.Language(v.language))}
	for _, f := range t.Findings {
		d.Comparisons, d.Suggestion = append(d.Comparisons, v.compare(f)), cmp.Or(d.Suggestion, f.Suggestion)
	}
	for _, e := range t.History {
		worded := v.entryOf(e)
		if d.Entries = append(d.Entries, worded); e.Action == "proposed" {
			d.Grounds = worded.Note
		}
	}
	if ids := slices.DeleteFunc([]string{t.OrderID, t.TransactionID, t.RefundID}, func(id string) bool { return id == "" }); len(ids) > 0 && len(t.Findings) > 0 {
		// A record that waited over the cut-off lies in the files of the day before.
		day := t.Findings[0].Day
		d.LinesPath = Root + "/lines?" + url.Values{"q": ids, "first": {(day - 1).String()}, "last": {day.String()}}.Encode()
	}
	return d
}

// entryOf leaves a comment exactly as it was typed.
func (v *visit) entryOf(e ticketflow.Entry) entry {
	worded := entry{Entry: e}
	switch e.Action {
	case "commented":
		return worded
	case "assigned":
		if worded.Note = strings.TrimPrefix(e.Note, "to "); worded.Note == "nobody" {
			worded.Note = v.say("Nobody")
		}
		return worded
	}
	if end := strings.IndexAny(e.Note+":", ":."); text.TicketActions[e.Note[:end]] != (text.Phrase{}) && (e.Action != "opened" || e.Author != fsm.System) {
		worded.Decision, worded.Note = e.Note[:end], strings.TrimLeft(e.Note[end:], ":. ")
	}
	worded.Note = v.language.Reword(worded.Note)
	return worded
}

func (v *visit) compare(f reconcile.Finding) comparison {
	c := comparison{Finding: f, Left: v.say("Books"), Right: v.say("Statement"), AtStake: f.Amount > 0 && f.Kind.RisksMoney()}
	if caption, special := text.Comparisons[string(f.Kind)]; special {
		c.Left, c.Right, c.Caption = v.say("Expected"), v.say("Found"), caption.In(v.language)
	}
	if f.Stock != nil {
		return c
	}
	add := func(label string, compared bool, value func(*reconcile.Evidence) string) {
		row := comparedRow{Label: label}
		if f.Books != nil {
			row.Left = value(f.Books)
		}
		if f.Statement != nil {
			row.Right = value(f.Statement)
		}
		if row.Differs = compared && row.Left != "" && row.Right != "" && row.Left != row.Right; row.Left+row.Right != "" {
			c.Rows = append(c.Rows, row)
		}
	}
	// The two sides have different words for a status, so it is marked only where it is the fault.
	statusIsFault := f.Books != nil && slices.Contains([]string{"INIT", "CANCELLED", "FAILED"}, f.Books.Status)
	add(v.say("Amount"), true, func(e *reconcile.Evidence) string { return amount(e.Amount, e.Currency) })
	add(v.say("Status"), statusIsFault, func(e *reconcile.Evidence) string { return text.Statuses.In(v.language, e.Status) })
	add(v.say("Account"), c.Caption == "", func(e *reconcile.Evidence) string { return text.Accounts.In(v.language, e.Account) })
	add(v.say("Transaction id"), c.Caption == "", func(e *reconcile.Evidence) string { return e.TransactionID })
	add(v.say("Time"), false, func(e *reconcile.Evidence) string { return v.time(e.Time) })
	add(v.say("Source"), false, func(e *reconcile.Evidence) string { return v.source(e.Source) })
	return c
}
