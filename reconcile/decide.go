package reconcile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The rules know nothing of decisions to accept or write off: they keep such a finding open, and this stage then takes it
// off the list for as long as it stays what the person saw.

// ruling is a decision as the carry keeps it. Its exported fields are the carry's format.
type ruling struct {
	Decision
	Day    Day      `json:"day"`
	About  Seen     `json:"about"`
	Paired *Finding `json:"paired,omitempty"` // the finding that a pair ended
	// Over says that its finding cleared or changed. It is kept so that the same decision, given again, changes nothing.
	Over bool `json:"over,omitempty"`

	isNew, given bool
}

func (r *ruling) isOf(d *Decision) bool {
	return r != nil && r.Action == d.Action && r.Reason == d.Reason && r.By == d.By && slices.Equal(r.With, d.With) &&
		(d.Saw == nil || r.Saw == nil || *d.Saw == *r.Saw)
}

func readRulings(carry *Carry) (map[string]*ruling, error) {
	var list []ruling
	if carry != nil && carry.Decisions != nil && json.Unmarshal(carry.Decisions, &list) != nil {
		return nil, errors.New("the carry's decisions are damaged; run the day before again")
	}
	rulings := make(map[string]*ruling, len(list))
	for i := range list {
		rulings[list[i].Key] = &list[i]
	}
	return rulings, nil
}

func floodKey(f *Finding) string { return f.Day.String() + "/" + string(f.Kind) }

// isRetired reports whether the finding was decided so long ago that its rows need be carried no further.
func (t *today) isRetired(f *Finding) bool {
	if len(t.rulings) == 0 {
		return false
	}
	r := cmp.Or(t.rulings[f.Key], t.rulings[floodKey(f)])
	return r != nil && !r.Over && t.day >= r.Day+memoryDays && r.About.Kind == f.Kind && (r.About.Count > 0 || r.About.Amount == f.Amount)
}

func checkDecisions(decisions []Decision) error {
	var errs errorList
	first := map[string]*Decision{}
	for i := range decisions {
		d := &decisions[i]
		refuse := func(column, value, problem string) { errs.add(&InputError{d.Source, column, value, problem}) }
		targets, movers := d.sides()
		switch other := first[d.Key]; {
		case d.Action != Accept && d.Action != WriteOff && d.Action != Pair:
			refuse("decision", string(d.Action), "is not accept, write_off or pair")
		case strings.TrimSpace(d.Reason) == "":
			refuse("reason", "", "is empty; say why")
		case strings.TrimSpace(d.By) == "":
			refuse("by", "", "is empty; say who decided")
		case d.Action == Pair && (targets == nil || movers == nil) && !d.IfKnown:
			refuse("with", strings.Join(d.With, " "), "does not name the other side; a pair joins a missing payment, refund or payout with a statement's line or an unclaimed credit")
		case other != nil && !(&ruling{Decision: *other}).isOf(d):
			refuse("key", d.Key, fmt.Sprintf("is decided otherwise on %s; keep one of the two", other.Source))
		default:
			first[d.Key] = d
		}
	}
	return errs.err()
}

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
		if old := d.rulings[decision.Key]; old.isOf(&decision) {
			old.given = true
			continue
		}
		r := &ruling{Decision: decision, Day: d.To, About: d.seen(decision.Key), isNew: true, given: true}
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
					"cannot be paired with %s: one of them is no open finding or unclaimed credit; copy both from the latest report", decision.Key)}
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
	var reopened []Finding
	var kept []*ruling
	// A decision on one finding outranks one on its day and kind.
	for _, r := range slices.SortedFunc(maps.Values(d.rulings), func(a, b *ruling) int {
		return cmp.Or(cmp.Compare(a.About.Count, b.About.Count), strings.Compare(a.Key, b.Key))
	}) {
		recent, findings := d.To < r.Day+memoryDays, d.open[r.Key]
		switch {
		case r.Over:
			findings = nil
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
		for _, f := range findings {
			if decided[f.Key] {
				continue
			}
			if decided[f.Key] = r.Paired == nil; r.isNew && r.Action != Pair {
				d.rebook(f, r.Action, reported[f.Key] != nil)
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
	d.Findings = append(slices.DeleteFunc(slices.Clone(d.Findings), settled), reopened...)
	d.Open, d.Cleared = slices.DeleteFunc(slices.Clone(d.Open), settled), slices.DeleteFunc(slices.Clone(d.Cleared), func(f Finding) bool { return paired[f.Key] })
	if d.Carry == nil {
		return
	}
	if d.Carry.Decisions = nil; kept != nil {
		d.Carry.Decisions, _ = json.Marshal(kept) // it holds only text, integers and times of ordinary years
	}
}

// rebook moves a decided finding's share of the bridge to the decision's step. One of an earlier run is brought in as cleared.
func (d *decider) rebook(f *Finding, action Action, reported bool) {
	from, to := ClassCleared, ClassAccepted
	if reported {
		from = Class(f.Kind)
	}
	if action == WriteOff {
		to = ClassWrittenOff
	}
	d.moveStep(f, from, to)
}

// moveStep takes a finding's share out of one step of its bridge, and puts it in another.
func (r *Result) moveStep(f *Finding, from, to Class) {
	leg, amount := f.bridgeShare()
	at := slices.IndexFunc(r.Bridges, func(b Bridge) bool { return b.Account == f.Account && b.Currency == f.Currency && b.Leg == leg })
	if at < 0 {
		return
	}
	b, count := &r.Bridges[at], int64(-1)
	if from == ClassCleared {
		count = 1
	} else if !slices.ContainsFunc(b.Steps, func(s Step) bool { return s.Class == from }) {
		return
	}
	b.Steps = slices.Clone(b.Steps)
	b.add(from, Total{count, -amount})
	b.add(to, Total{1, amount})
	b.Steps = slices.DeleteFunc(b.Steps, func(s Step) bool { return s.Total == Total{} })
	b.sortSteps()
}

// bridgeShare gives what the finding adds to the statement's lead over the books. The leg is empty if it is in no bridge.
func (f *Finding) bridgeShare() (Leg, int64) {
	leg := f.Kind.Leg()
	switch {
	case f.Kind == FeeMismatch || f.Kind == RefundStuck || f.Kind == OverRefund:
		return "", 0
	case f.Kind == DuplicateLine && f.Statement != nil && f.Statement.Status != LinePayment.String():
		return LegRefunds, f.Amount
	case leg == LegPayments && f.Side == SideShort, leg == LegRefunds && f.Side == SideOver:
		return leg, -f.Amount
	}
	return leg, f.Amount
}
