package reconcile

import (
	"cmp"
	"slices"
)

// A Flood is so many open findings of one day and kind that they must have one cause, such as the wrong bill or fee rate.
type Flood struct {
	Key   string `json:"key"` // one decision with this key decides them all
	Day   Day    `json:"day"`
	Kind  Kind   `json:"kind"`
	Count int64  `json:"count"`
	Sums  []Sum  `json:"sums"` // none for findings about goods
}

const (
	leastFlood = 100
	// floodShare is of the findings and the day's matched records together: one in so many.
	floodShare = 10
)

// Floods gives the result's, the latest day's first, and then the largest.
func (r *Result) Floods() (floods []Flood) {
	for _, sum := range r.Tally().Open {
		if last := len(floods) - 1; last < 0 || floods[last].Day != sum.Day || floods[last].Kind != sum.Kind {
			floods = append(floods, Flood{Key: floodKey(&Finding{Day: sum.Day, Kind: sum.Kind}), Day: sum.Day, Kind: sum.Kind, Sums: []Sum{}})
		}
		flood := &floods[len(floods)-1]
		if flood.Count += sum.Count; sum.Currency != "" {
			flood.Sums = addSums(flood.Sums, Sum{sum.Currency, sum.Total})
		}
	}
	floods = slices.DeleteFunc(floods, func(f Flood) bool {
		matched := r.Counts.MatchedPayments
		if f.Kind.Leg() == LegRefunds {
			matched = r.Counts.MatchedRefunds
		}
		// The share of an earlier day's is not known, so it counts only if it is too long to list.
		return f.Count < leastFlood || f.Day < r.From && f.Count <= MaxListed || f.Count*floodShare < f.Count+matched/int64(r.To-r.From+1)
	})
	slices.SortStableFunc(floods, func(a, b Flood) int { return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(b.Count, a.Count)) })
	return floods
}

func floodKey(f *Finding) string { return f.Day.String() + "/" + string(f.Kind) }
