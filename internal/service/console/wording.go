package console

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

// wording puts data into a person's words.
type wording struct {
	language text.Language
	zone     *time.Location
}

// functions are what templates call.
func (w wording) functions() template.FuncMap {
	functions := template.FuncMap{
		"say": w.say, "reword": w.language.Reword, "language": func() text.Language { return w.language },
		"amount": amount, "number": number, "size": size, "time": w.time, "days": w.days, "kind": w.kind,
		"warning": func(warning reconcile.Warning) string {
			return reports.WordWarning(warning, reports.Language(w.language))
		},
		"static": staticPath, "digits": digits, "code": func(code any) string { return fmt.Sprint(code) },
	}
	for name, terms := range map[string]text.Terms{
		"account": text.Accounts, "action": text.TicketActions, "basis": text.Bases, "column": text.BookFields,
		"effect": text.ActionEffects, "event": text.TicketEvents, "input": text.Roles, "leg": text.Legs,
		"origin": text.Origins, "person": text.Authors, "role": text.StaffRoles, "severity": text.Severities,
		"side": text.Sides, "state": text.TicketStates, "status": text.Statuses, "bill": text.BillKinds, "meaning": text.WordMeanings,
	} {
		functions[name] = func(code any) string { return terms.In(w.language, fmt.Sprint(code)) }
	}
	return functions
}

func (w wording) say(english string, args ...any) string { return w.language.Say(english, args...) }

// sentence words a refusal or a problem so that it can stand alone.
func (w wording) sentence(english string) string {
	if reworded := w.language.Reword(english); reworded != english || english == "" {
		return reworded
	}
	if word, _, _ := strings.Cut(english, " "); strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return english // it starts with a file's name, or an id
	}
	first, length := utf8.DecodeRuneInString(english)
	return string(unicode.ToUpper(first)) + english[length:]
}

// kind names a kind of finding or ticket, or a step of a bridge.
func (w wording) kind(code any) string {
	if guidance, known := text.Kinds[fmt.Sprint(code)]; known {
		return guidance.Name.In(w.language)
	}
	return text.Classes.In(w.language, fmt.Sprint(code))
}

func (w wording) time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(w.zone).Format("2006-01-02 15:04")
}

func (w wording) days(from, to reconcile.Day) string {
	switch {
	case from == 0:
		return ""
	case to <= from:
		return from.String()
	}
	return text.DayRange.In(w.language, from, to)
}

func (w wording) source(s reconcile.Source) string {
	if s.Row == 0 {
		return s.File
	}
	return text.FileAndLine.In(w.language, s.File, s.Row)
}

// amount is empty for what has no currency, such as a ticket about stock.
func amount(minor int64, currency string) string {
	if currency == "" {
		return ""
	}
	figure, negative := strings.CutPrefix(reports.GroupedMoney(minor, currency), "-")
	if currency == "CNY" {
		figure = "¥" + figure
	} else {
		figure = currency + " " + figure
	}
	if negative {
		return "−" + figure
	}
	return figure
}

// digits tells the script how many places a currency has.
func digits(currency string) int {
	places, _ := money.Digits(currency)
	return places
}

// number takes an int or an int64, as templates have both.
func number(n any) string {
	if small, ok := n.(int); ok {
		return reports.Grouped(int64(small))
	}
	return reports.Grouped(n.(int64))
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
}
