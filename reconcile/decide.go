package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The rules know nothing of decisions to accept or write off: they keep such a finding open, and this stage then takes it
// off the list for as long as it stays what the person saw.

// decider applies decisions to a result.
type decider struct {
	*Result
	rulings map[string]*ruling
	open    map[string][]*Finding // by key, and by day and kind
	ended   map[string]*Finding   // cleared or set aside in this run, likewise
	pairs   map[string][]handPair // by mover; nil if the matching did not have the decisions
}

func (r *Result) decide(decisions []Decision, pairs map[string][]handPair) error {
	rulings, err := readRulings(r.Carry)
	if err = cmp.Or(err, checkDecisions(decisions)); err != nil {
		return err
	}
	if len(rulings)+len(decisions) > 0 {
		d := &decider{Result: r, rulings: rulings, pairs: pairs, open: map[string][]*Finding{}, ended: map[string]*Finding{}}
		if err := d.take(decisions); err != nil {
			return err
		}
		d.apply()
	}
	r.suggest()
	r.sort()
	return nil
}

// take makes a ruling of each decision that is new.
func (d *decider) take(decisions []Decision) error {
	for i := range d.Open {
		f := &d.Open[i]
		d.open[f.Key], d.open[floodKey(f)] = append(d.open[f.Key], f), append(d.open[floodKey(f)], f)
	}
	for _, f := range slices.Concat(d.Cleared, d.SetAside) {
		d.ended[f.Key], d.ended[floodKey(&f)] = &f, &f
	}
	var errs errorList
	for _, decision := range decisions {
		if old := d.rulings[decision.Key]; old.isOf(&decision) || old.hasPaired(&decision) {
			old.given, old.Reason, old.By = true, decision.Reason, decision.By
			continue
		}
		if found := d.open[decision.Key]; decision.IfKnown && found != nil && d.rulings[floodKey(found[0])].isOf(&decision) {
			continue // a report lists the findings of a day and kind one by one
		}
		r := &ruling{Decision: decision, Day: d.To, About: d.seen(decision.Key), isNew: true, given: true}
		if old := d.rulings[decision.Key]; old != nil {
			r.Held = old.Held
		}
		var err *InputError
		switch {
		case decision.Action == Pair && d.pairs != nil:
			r.Paired, err = d.pairedFinding(&decision)
		case d.open[decision.Key] != nil:
			r.Over = decision.Saw != nil && (decision.Saw.Kind != r.About.Kind || decision.Saw.Amount != r.About.Amount)
			if r.Over && !decision.IfKnown {
				d.Warnings = append(d.Warnings, Warning{Code: WarnDecisionOutdated, File: decision.Source.File, Count: 1})
			}
		case d.ended[decision.Key] != nil || d.rulings[decision.Key] != nil:
			r.Over = true
		default:
			err = &InputError{decision.Source, "key", decision.Key, "is the key of no finding; copy it from the latest list of open findings, and give that day's carry"}
		}
		if err == nil {
			d.rulings[decision.Key] = r
		} else if !decision.IfKnown {
			errs.add(err)
		}
	}
	return errs.err()
}

func (d *decider) seen(cause string) (seen Seen) {
	for _, f := range d.open[cause] {
		seen.Kind, seen.Amount, seen.Count = f.Kind, seen.Amount+f.Amount, seen.Count+int64(bit(f.Key != cause))
	}
	return seen
}

// pairedFinding gives the finding that a decision to pair ended, or kept from being raised.
func (d *decider) pairedFinding(decision *Decision) (*Finding, *InputError) {
	var found *Finding
	targets, movers := decision.sides()
	for _, mover := range movers {
		for n, to := range targets {
			at := slices.IndexFunc(d.pairs[mover], func(p handPair) bool {
				return p.booked.OrderID == to.orderID && (to.payout == "" || p.booked.Key == to.payout)
			})
			switch {
			case at < 0:
				return nil, &InputError{decision.Source, "with", strings.Join(decision.With, " "), fmt.Sprintf(
					"cannot be paired with %s: one of them is no open finding or unclaimed credit, or its account has no statement in this run; "+
						"copy both from the latest report, and give that statement", decision.Key)}
			case mover == decision.Key:
				found = &d.pairs[mover][at].line
			case n == 0 && found == nil:
				found = &d.pairs[mover][at].booked
			}
		}
	}
	if found == nil {
		return nil, &InputError{decision.Source, "with", "", "is empty; name what to pair with"}
	}
	paired := *cmp.Or(d.ended[decision.Key], found)
	paired.Key = decision.Key
	return &paired, nil
}

// apply moves the decided findings, and carries the rulings that are still of use.
func (d *decider) apply() {
	reported := map[string]*Finding{}
	for i := range d.Findings {
		reported[d.Findings[i].Key] = &d.Findings[i]
	}
	decided, paired := map[string]bool{}, map[string]bool{}
	rebooked := map[*Finding]bool{}
	var reopened []Finding
	var kept []*ruling
	applied := map[string]bool{} // by an earlier call on this result
	for i := range d.Decided {
		applied[d.Decided[i].Key], applied[floodKey(&d.Decided[i].Finding)] = true, true
	}
	// A decision on one finding outranks one on its day and kind.
	for _, r := range slices.SortedFunc(maps.Values(d.rulings), func(a, b *ruling) int {
		return cmp.Or(cmp.Compare(a.About.Count, b.About.Count), strings.Compare(a.Key, b.Key))
	}) {
		if !r.isNew && applied[r.Key] && d.open[r.Key] == nil {
			kept = append(kept, r)
			continue
		}
		recent, findings, retired := d.To < r.Day+memoryDays, d.open[r.Key], d.hasRetired(r)
		switch {
		case r.Over:
			findings = nil
		case r.Paired != nil && !r.isNew && findings != nil: // as when the bank reverses the credit
			r.Over, findings = true, nil
		case r.Paired != nil:
			findings = []*Finding{r.Paired}
			for _, name := range append([]string{r.Key}, r.With...) {
				paired[name] = paired[name] || r.isNew && d.open[name] == nil
			}
		case d.seen(r.Key) != r.About && (recent || r.About.Count == 0):
			for _, f := range findings {
				if reported[f.Key] == nil && !decided[f.Key] {
					reopened = append(reopened, *f)
				}
			}
			r.Over, findings = true, nil
		}
		findings = slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return decided[f.Key] })
		if !retired {
			d.noteHeld(r, findings)
		}
		for _, f := range findings {
			if decided[f.Key] = r.Paired == nil; r.isNew && r.Action != Pair {
				as := reported[f.Key]
				same := as != nil && as.Kind == f.Kind && as.Amount == f.Amount
				d.rebook(f, r.Action, same)
				rebooked[as] = same
			}
			if recent {
				d.Decided = append(d.Decided, Decided{*f, r.Action, r.Reason, r.By, r.With, r.Day})
			}
		}
		if recent || r.given || r.Paired == nil && findings != nil {
			kept = append(kept, r)
		}
	}
	settled := func(f Finding) bool { return decided[f.Key] || paired[f.Key] }
	for i := range d.Findings { // a range may have reported a finding before it changed or was paired
		if f := &d.Findings[i]; settled(*f) && !rebooked[f] {
			d.moveStep(f, Class(f.Kind), ClassCleared)
		}
	}
	d.Findings = append(slices.DeleteFunc(slices.Clone(d.Findings), settled), reopened...)
	d.Open, d.Cleared = slices.DeleteFunc(slices.Clone(d.Open), settled), slices.DeleteFunc(slices.Clone(d.Cleared), func(f Finding) bool { return paired[f.Key] })
	if d.Carry != nil {
		d.Carry.keep(kept)
	}
}
