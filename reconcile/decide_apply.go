package reconcile

import "slices"

// plan says what each ruling does to its subject, and which are still of use.
func (d *decider) plan() {
	for _, r := range d.rulings {
		s := d.subjects[r.Key]
		if !r.isNew && s.applied && !s.isOpen {
			d.kept = append(d.kept, r)
			continue
		}
		if !d.hasRetired(r) {
			d.holding = append(d.holding, r)
		}
		switch {
		case r.Over:
		case r.Paired != nil && !r.isNew && s.isOpen: // as when the bank reverses the credit
			r.Over = true
		case r.Paired != nil:
			d.listedPairs = append(d.listedPairs, r)
			for _, name := range append([]string{r.Key}, r.With...) {
				d.paired[name] = d.paired[name] || r.isNew && !d.subjects[name].isOpen
			}
		case s.seen != r.About && (d.isRecent(r) || r.About.Count == 0):
			r.Over, s.reopens = true, true
		case s.isOpen:
			s.ruling = r
		}
		if d.isRecent(r) || r.given || s.ruling != nil {
			d.kept = append(d.kept, r)
		}
	}
}

func (d *decider) isRecent(r *ruling) bool { return d.To < r.Day+memoryDays }

func (d *decider) list(r *ruling, f *Finding, add func(*Decided)) {
	if d.isRecent(r) {
		decided := &Decided{Finding: *f, Action: r.Action, Reason: r.Reason, By: r.By, With: r.With, DecidedOn: r.Day}
		if r.Key != f.Key {
			decided.together = r.Key
		}
		add(decided)
	}
}

// apply takes what is decided out of a batch, and gives it to add.
func (d *decider) apply(b *batch, add func(*Decided)) {
	reported := make(map[string]*Finding, len(b.reported))
	for i := range b.reported {
		reported[b.reported[i].Key] = &b.reported[i]
	}
	decided, rebooked := map[string]bool{}, map[*Finding]bool{}
	var reopened []Finding
	for i := range b.open {
		f, as := &b.open[i], reported[b.open[i].Key]
		s, reopens := d.deciding(f)
		if s == nil {
			if reopens && as == nil {
				reopened = append(reopened, *f)
			}
			continue
		}
		r := s.ruling
		if decided[f.Key] = true; r.isNew && r.Action != Pair {
			rebooked[as] = as != nil && as.Kind == f.Kind && as.Amount == f.Amount
			d.moves.rebook(f, r.Action, rebooked[as])
		}
		share := f.difference(0, 1)
		share.Decision = r.Action
		s.held.add(share)
		d.list(r, f, add)
	}
	settled := func(f Finding) bool { return decided[f.Key] || d.paired[f.Key] }
	for i := range b.reported { // a range may have reported a finding before it changed or was paired
		if f := &b.reported[i]; settled(*f) && !rebooked[f] {
			d.moves.add(f, Class(f.Kind), ClassCleared)
		}
	}
	b.reported, b.open = append(slices.DeleteFunc(b.reported, settled), reopened...), slices.DeleteFunc(b.open, settled)
	b.cleared = slices.DeleteFunc(b.cleared, func(f Finding) bool { return d.paired[f.Key] })
}

// deciding gives the subject whose ruling decides a finding, or else says whether one has just lapsed.
// A decision on one finding outranks one on its day and kind.
func (d *decider) deciding(f *Finding) (_ *subject, reopens bool) {
	for _, s := range d.subjectsOf(f) {
		if s != nil && s.ruling != nil {
			return s, false
		}
		reopens = reopens || s != nil && s.reopens
	}
	return nil, reopens
}

// finish follows the last batch.
func (d *decider) finish(add func(*Decided)) {
	for _, r := range d.listedPairs {
		d.list(r, r.Paired, add)
	}
	for _, r := range d.holding {
		d.noteHeld(r, d.subjects[r.Key].held)
	}
	d.moves.apply(d.Bridges)
	if d.Carry != nil {
		d.Carry.keep(d.kept)
	}
}
