package reconcile

import "errors"

// Action is what a person decided to do about a finding.
type Action string

// The actions.
const (
	Accept   Action = "accept"    // nothing is wrong, or it was put right elsewhere
	WriteOff Action = "write_off" // the difference is borne
	Pair     Action = "pair"      // the finding's record pairs with others, and the pair is compared like any other
)

// Decision is a person's word on a finding.
type Decision struct {
	// Key is a finding's or, as in 2026-03-01/FEE_MISMATCH, a day and a kind: all the findings of that kind and day.
	Key    string   `json:"key"`
	Action Action   `json:"decision"`
	Reason string   `json:"reason"`
	By     string   `json:"by"`
	With   []string `json:"with,omitempty"`  // for Pair: findings' keys, or the keys of unclaimed credits
	Source Source   `json:"source,omitzero"` // the row that holds it

	// Saw is the finding as the person saw it, if that is known. The decision then holds for no other kind or amount.
	Saw *Seen `json:"saw,omitempty"`
	// IfKnown lets a key that no finding has pass in silence. Otherwise it stops the run.
	IfKnown bool `json:"-"`
}

// Seen is what a decision was about.
type Seen struct {
	Kind   Kind  `json:"kind"`
	Amount int64 `json:"amount"`
	Count  int64 `json:"count,omitempty"` // of the findings of a day and kind
}

// Decided is a finding that a person has decided.
type Decided struct {
	Finding
	Action    Action   `json:"decision"`
	Reason    string   `json:"reason"`
	By        string   `json:"by"`
	With      []string `json:"with,omitempty"`
	DecidedOn Day      `json:"decided_on"` // the last day of the run that first had the decision

	together string // the decision's key, if that is a day and a kind
}

// Decide moves the findings that the decisions, and those in the carry, settle from Findings and Open to Decided.
// [Engine.Finish] calls it for a whole run. A pair must be known before the matching, so here it only closes its finding.
func (r *Result) Decide(decisions []Decision) error {
	if r.rest != nil {
		return errors.New("an abridged result cannot be decided; give the decisions in Options")
	}
	return r.concludeAgain(func(batches Each[batch]) (*decider, error) {
		return r.newDecider(batches, eachOf(r.Decided), decisions, nil)
	})
}
