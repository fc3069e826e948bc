package reports

import (
	"cmp"
	"strings"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// Guidance tells a person about a finding or a ticket.
type Guidance struct {
	Name    string
	Meaning string
	Action  string
}

// Explain gives the guidance for a kind. One that it does not know has only its code, as its name.
func Explain(kind reconcile.Kind, l Language) Guidance {
	g := text.Kinds[string(kind)]
	return Guidance{cmp.Or(l.say(g.Name), string(kind)), l.say(g.Meaning), l.say(g.Action)}
}

// ExplainFinding gives the guidance for one finding. While the files can be read in another way, its action moves no money.
func ExplainFinding(f *reconcile.Finding, l Language) Guidance {
	g := Explain(f.Kind, l)
	switch {
	case f.Repaid:
		g.Action = l.say(text.AdviceRepaid)
		if f.Kind == reconcile.PaidAfterCancel || f.Kind == reconcile.DuplicatePayment { // their usual words deny the refund
			g.Meaning = l.say(text.MeaningRepaid)
		}
	case f.Suggestion != nil && f.Suggestion.Basis == reconcile.BasisNamed:
		g.Action = l.say(text.AdviceNamed)
	case f.Suggestion != nil:
		g.Action = l.say(text.AdviceSuggested)
	case f.NeedsCarry:
		g.Action = l.say(text.AdviceNeedsCarry)
	case f.Kind == reconcile.AmountMismatch && f.Books != nil && (f.Books.Status == "INIT" || f.Books.Status == "CANCELLED"):
		g.Action = l.say(text.AdviceUnpaidOrder)
	case f.Kind == reconcile.RefundMissing && f.RefundID == "":
		g.Action = l.say(text.AdviceRefundWithoutID)
	}
	return g
}

// suggestion gives the suggested record on one line, and why it is suggested on a second.
func (l Language) suggestion(s *reconcile.Suggestion) string {
	if s == nil {
		return ""
	}
	record := strings.TrimSpace(l.account(s.Other.Account) + " " + sum(s.Other.Amount, s.Other.Currency))
	if !s.Other.Time.IsZero() {
		record += " " + reconcile.DayOf(s.Other.Time).String()
	}
	if id := cmp.Or(s.NearID, s.Other.TransactionID); id != "" {
		record += " " + id
	}
	why := term(l, text.Bases, s.Basis)
	if s.Difference != 0 {
		why += l.say(text.DiffersBy, groupedMoney(s.Difference, s.Other.Currency))
	}
	return record + "\n" + why
}
