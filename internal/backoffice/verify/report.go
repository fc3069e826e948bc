package verify

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Report is the result of every check.
type Report struct {
	At       time.Time `json:"at"`
	OK       bool      `json:"ok"`
	Orders   int64     `json:"orders"`
	Payments int64     `json:"payments"`
	Refunds  int64     `json:"refunds"`
	Checks   []Check   `json:"checks"`
}

// Check is one rule, and the rows that break it.
type Check struct {
	Name     string  `json:"name"`
	Rule     string  `json:"rule"`
	Advisory bool    `json:"advisory,omitempty"` // what it finds breaks no promise
	Faults   int64   `json:"faults"`
	Examples []Fault `json:"examples"` // the first few
}

// Fault names a row and says what is wrong with it.
type Fault struct {
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Failed reports whether the check found a broken promise.
func (c Check) Failed() bool { return c.Faults > 0 && !c.Advisory }

// Summary is one line that names each failed check with its first row, for a log, an alert or a ticket.
func (r Report) Summary() string {
	if r.OK {
		return fmt.Sprintf("The promises hold over %d orders, %d payments and %d refunds.", r.Orders, r.Payments, r.Refunds)
	}
	var failed []string
	for _, check := range r.Checks {
		if check.Failed() {
			first := check.Examples[0]
			failed = append(failed, fmt.Sprintf("%s has %d at fault, first %s (%s)", check.Name, check.Faults, first.Subject, first.Detail))
		}
	}
	return "A promise is broken: " + strings.Join(failed, "; ") + "."
}

// Print writes a line for each check, the rows at fault, and the verdict.
func (r Report) Print(w io.Writer) {
	for _, check := range r.Checks {
		status := "ok"
		if check.Failed() {
			status = "FAIL"
		} else if check.Faults > 0 {
			status = "warn"
		}
		fmt.Fprintf(w, "%-4s  %-15s  %s\n", status, check.Name, check.Rule)
		for _, fault := range check.Examples {
			fmt.Fprintf(w, "        %s: %s\n", fault.Subject, fault.Detail)
		}
		if more := check.Faults - int64(len(check.Examples)); more > 0 {
			fmt.Fprintf(w, "        and %d more\n", more)
		}
	}
	if r.OK {
		fmt.Fprintln(w, r.Summary())
	} else {
		fmt.Fprintln(w, "A promise is broken. Amounts are in minor units. Correct nothing by hand: keep a backup, and work from the tickets.")
	}
}
