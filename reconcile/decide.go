package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The rules know nothing of decisions to accept or write off: they keep such a finding open, and this stage then takes it
// off the list for as long as it stays what the person saw. It goes through the findings twice: to see what each
// decision is about, and then (decide_apply.go) to move them.

// decider applies decisions to a result.
type decider struct {
	*Result
	rulings  map[string]*ruling
	subjects map[string]*subject   // by each key that a decision or a ruling names
	pairs    map[string][]handPair // by mover; nil if the matching did not have the decisions

	kept, holding, listedPairs []*ruling
	paired                     map[string]bool
	moves                      moves
}

// subject is the finding that a key names, or the findings of a day and kind.
type subject struct {
	isOpen  bool
	seen    Seen     // of what is open
	flood   string   // its day and kind
	ended   *Finding // cleared or set aside in this run
	applied bool     // the result lists it as decided already

	ruling  *ruling // if that decides what is open
	reopens bool
	held    differences
}

// newDecider makes a ruling of each new decision. It gives nil if there is no ruling at all.
func (r *Result) newDecider(batches Each[batch], earlier Each[Decided], decisions []Decision, pairs map[string][]handPair) (*decider, error) {
	rulings, err := readRulings(r.Carry)
	if err = cmp.Or(err, checkDecisions(decisions)); err != nil || len(rulings)+len(decisions) == 0 {
		return nil, err
	}
	d := &decider{Result: r, rulings: rulings, pairs: pairs, subjects: map[string]*subject{}, paired: map[string]bool{}, moves: moves{}}
	for i := range decisions {
		d.watch(&decisions[i])
	}
	for _, old := range rulings {
		d.watch(&old.Decision)
	}
	if err := cmp.Or(batches.note(d.look), earlier.note(d.noteApplied)); err != nil {
		return nil, err
	}
	if err := d.take(decisions); err != nil {
		return nil, err
	}
	d.plan()
	return d, nil
}

func (d *decider) watch(decision *Decision) {
	for _, name := range append([]string{decision.Key}, decision.With...) {
		d.subjects[name] = &subject{}
	}
}

// subjectsOf gives the finding's own and that of its day and kind. Either is nil if no decision names it.
func (d *decider) subjectsOf(f *Finding) [2]*subject {
	return [2]*subject{d.subjects[f.Key], d.subjects[floodKey(f)]}
}

func (d *decider) look(b *batch) {
	for i := range b.open {
		f := &b.open[i]
		for together, s := range d.subjectsOf(f) {
			if s != nil && !s.isOpen {
				s.isOpen, s.flood = true, floodKey(f)
			}
			if s != nil {
				s.seen = Seen{f.Kind, s.seen.Amount + f.Amount, s.seen.Count + int64(together)}
			}
		}
	}
	for _, f := range slices.Concat(b.cleared, b.setAside) {
		for _, s := range d.subjectsOf(&f) {
			if s != nil {
				s.ended = new(f)
			}
		}
	}
}

func (d *decider) noteApplied(decided *Decided) {
	for _, s := range d.subjectsOf(&decided.Finding) {
		if s != nil {
			s.applied = true
		}
	}
}

func (d *decider) take(decisions []Decision) error {
	var errs errorList
	for _, decision := range decisions {
		old, s := d.rulings[decision.Key], d.subjects[decision.Key]
		if old.isOf(&decision) || old.hasPaired(&decision) {
			old.given, old.Reason, old.By = true, decision.Reason, decision.By
			continue
		}
		if decision.IfKnown && s.isOpen && d.rulings[s.flood].isOf(&decision) {
			continue // a report lists the findings of a day and kind one by one
		}
		r := &ruling{Decision: decision, Day: d.To, About: s.seen, isNew: true, given: true}
		if old != nil {
			r.Held = old.Held
		}
		var err *InputError
		switch {
		case decision.Action == Pair && d.pairs != nil:
			r.Paired, err = d.pairedFinding(&decision)
		case s.isOpen:
			r.Over = decision.Saw != nil && (decision.Saw.Kind != r.About.Kind || decision.Saw.Amount != r.About.Amount)
			if r.Over && !decision.IfKnown {
				d.Warnings = append(d.Warnings, Warning{Code: WarnDecisionOutdated, File: decision.Source.File, Count: 1})
			}
		case s.ended != nil || old != nil:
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
	paired := *cmp.Or(d.subjects[decision.Key].ended, found)
	paired.Key = decision.Key
	return &paired, nil
}
