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

// ruling is a decision as the carry keeps it. Its exported fields are the carry's format.
type ruling struct {
	Decision
	Day    Day      `json:"day"`
	About  Seen     `json:"about"`
	Paired *Finding `json:"paired,omitempty"` // the finding that a pair ended
	// Over says that its finding cleared or changed. It is kept so that the same decision, given again, changes nothing.
	Over bool `json:"over,omitempty"`
	// Held is what it has taken out of question, and gives back if it lapses.
	Held []Difference `json:"held,omitempty"`

	isNew, given bool
}

func (r *ruling) isOf(d *Decision) bool {
	return r != nil && r.Action == d.Action && r.Reason == d.Reason && r.By == d.By && slices.Equal(r.With, d.With) &&
		(d.Saw == nil || r.Saw == nil || *d.Saw == *r.Saw)
}

// hasPaired reports whether an earlier run made the decision's pair, whatever reason it was given then.
func (r *ruling) hasPaired(d *Decision) bool {
	return r != nil && r.Paired != nil && d.Action == Pair && slices.Equal(r.With, d.With)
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

// Withdraw takes the decisions with these keys out of the carry, so that the next day has their findings open.
func (c *Carry) Withdraw(keys ...string) error {
	rulings, err := readRulings(c)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if r := rulings[key]; r != nil && len(r.Held) > 0 { // the next run must still give that back
			rulings[key] = &ruling{Decision: Decision{Key: key}, Day: r.Day, Over: true, Held: r.Held}
		} else {
			delete(rulings, key)
		}
	}
	c.keep(slices.Collect(maps.Values(rulings)))
	return nil
}

func (c *Carry) keep(rulings []*ruling) {
	slices.SortFunc(rulings, func(a, b *ruling) int { return strings.Compare(a.Key, b.Key) })
	if c.Decisions = nil; len(rulings) > 0 {
		c.Decisions, _ = json.Marshal(rulings) // it holds only text, integers and times of ordinary years
	}
}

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
