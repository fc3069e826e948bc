package console

import (
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// mostCounted is where the count of a day's undecided tickets stops, so that a flood of them slows no page.
const mostCounted = 100

// tone is a class of the style sheet. Each has a sign as well as a colour.
type tone string

const (
	good    tone = "good"
	caution tone = "caution"
	bad     tone = "bad"
	busy    tone = "busy"
	idle    tone = "idle"
)

// standing is where a day stands for a person. Its Status is zero, but for the day, if it was never started.
type standing struct {
	runs.Status
	Undecided string // a count, or empty
	Tone      tone
	Verdict   string
}

// Missing lists the bills and books that the day still lacks, each once.
func (s standing) Missing() (missing []runs.Awaited) {
	missing = append(missing, s.Unfetched...)
	if len(s.Runs) == 0 {
		return missing
	}
	listed := map[[2]string]bool{}
	for _, a := range missing {
		listed[[2]string{a.Account, a.Kind}] = true
	}
	for _, a := range s.Runs[0].Awaited {
		if !listed[[2]string{a.Account, a.Kind}] {
			missing = append(missing, a)
		}
	}
	return missing
}

// standings gives every one of some days, oldest first.
func (c *Console) standings(v *visit, from, to reconcile.Day, started []runs.Status) ([]standing, error) {
	var dates []string
	all := make([]standing, to-from+1)
	for i := range all {
		all[i].Day = from + reconcile.Day(i)
		dates = append(dates, all[i].Day.String())
	}
	for _, status := range started {
		if from <= status.Day && status.Day <= to {
			all[status.Day-from].Status = status
		}
	}
	undecided, err := tickets.UndecidedByDay(v, c.Pool, dates, mostCounted)
	for i, count := range undecided {
		if count >= mostCounted {
			all[i].Undecided = number(mostCounted-1) + "+"
		} else if count > 0 {
			all[i].Undecided = number(count)
		}
		all[i].Tone, all[i].Verdict = v.verdictOf(all[i])
	}
	return all, err
}

// verdictOf calls nothing reconciled that was not checked.
func (v *visit) verdictOf(s standing) (tone, string) {
	switch {
	case s.State == "":
		return idle, v.say("Not reconciled yet")
	case s.State == runs.Running && s.Problem != "":
		return bad, v.say("A step has failed, and is being tried again")
	case s.State == runs.Running:
		return busy, v.say("Being reconciled")
	case s.State == runs.Skipped:
		return caution, v.say("Skipped, and not checked")
	case s.State == runs.Waiting:
		return caution, v.say("Waiting for files")
	case s.Undecided != "":
		return bad, v.say("Differences to decide: %s", s.Undecided)
	case s.Runs[0].Incomplete:
		return caution, v.say("Not everything could be checked")
	case s.Runs[0].Findings > 0:
		return good, v.say("Reconciled, with every difference dealt with")
	}
	return good, v.say("Reconciled, with no differences")
}
