package doctor

import (
	"fmt"
	"io"
	"strings"
)

// Status is a check's verdict.
type Status string

// The verdicts.
const (
	OK      Status = "ok"
	Warning Status = "warning" // the service works, but will stop doing so or is exposed
	Failed  Status = "failed"  // the service cannot start, or cannot keep its promises
)

// Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report holds the checks in order, and the worst of their verdicts.
type Report struct {
	Status Status  `json:"status"`
	Checks []Check `json:"checks"`
}

func (r *Report) add(check Check) {
	r.Checks = append(r.Checks, check)
	if r.Status != Failed && (check.Status != OK || r.Status == "") {
		r.Status = check.Status
	}
}

func (r *Report) pass(name, detail string)      { r.add(Check{name, OK, detail, ""}) }
func (r *Report) warn(name, detail, fix string) { r.add(Check{name, Warning, detail, fix}) }
func (r *Report) fail(name, detail, fix string) { r.add(Check{name, Failed, detail, fix}) }

// Print writes the report for a terminal.
func (r Report) Print(w io.Writer) {
	width := 0
	for _, check := range r.Checks {
		width = max(width, len(check.Name))
	}
	for _, check := range r.Checks {
		lead := fmt.Sprintf("%-7s  %-*s  ", check.Status, width, check.Name)
		text := check.Detail
		if check.Fix != "" {
			text += "\n→ " + check.Fix
		}
		fmt.Fprintln(w, lead+strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(lead))))
	}
}
