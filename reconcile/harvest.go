package reconcile

import (
	"maps"
	"strings"
)

// harvest is what a worker has found since it last handed any over. Workers change nothing of the run in any other way.
type harvest struct {
	batch
	waiting []Waiting
	orders  []CarriedOrder
	trades  []*openTrade
	offers  []offer
	byHand  []heldLine // those that a person paired
	matches []Match    // only from a cluster
	sums    *sums      // in a worker's last
}

// harvestSize is how many records a worker gathers before it takes the run's lock.
const harvestSize = 1000

func (h *harvest) isLarge() bool {
	return h.size()+len(h.waiting)+len(h.orders)+len(h.trades)+len(h.offers)+len(h.byHand) >= harvestSize
}

// batch is some findings. All that happened to one finding's key in the run is in the same batch, oldest first.
type batch struct{ reported, open, cleared, setAside []Finding }

func (b *batch) size() int { return len(b.reported) + len(b.open) + len(b.cleared) + len(b.setAside) }

// addVerdict takes one day's, and notes how it changes the money in question.
func (b *batch) addVerdict(v *verdict, all *differences) {
	b.reported, b.cleared, b.setAside = append(b.reported, v.reported...), append(b.cleared, v.cleared...), append(b.setAside, v.putAside...)
	for _, change := range v.changes {
		all.add(change)
	}
	for _, f := range v.putAside {
		all.add(f.difference(f.Day+Day(f.Age), -1))
	}
}

// sums is the part of a stage's work that does not grow with the rows.
type sums struct {
	counts    Counts
	bridges   []Bridge
	rates     []RateSeen
	moneyDays []MoneyDay
	changes   differences
	traded    []tradeTotal
	unchecked []uncheckedSum
	missed    map[NotChecked]bool
	fees      feeDays
	handPairs []handPair

	surveyed []evidence    // by export
	scope    []scopeCounts // by account
	strays   int

	errs     errorList
	overlaps map[[2]int]*InputError // the first line that two statements share, by their ranks
}

type tradeTotal struct {
	account  int
	currency string
	day      Day
	tradeSums
}

func (r *run) newSums() sums {
	return sums{
		missed: map[NotChecked]bool{}, fees: feeDays{}, overlaps: map[[2]int]*InputError{},
		surveyed: make([]evidence, len(r.distinctExports)), scope: make([]scopeCounts, len(r.accounts)),
	}
}

// finish completes the worker's sums.
func (w *worker) finish() *sums {
	s := &w.sums
	s.counts.add(w.judge.matched)
	s.moneyDays, s.handPairs = w.judge.money.list(), w.judge.handPairs
	for number, l := range w.ledgers {
		for _, b := range l.bridges {
			s.bridges = append(s.bridges, *b)
		}
		for at, traded := range l.trades {
			s.traded = append(s.traded, tradeTotal{number, at.currency, at.day, *traded})
		}
		s.rates, s.unchecked = append(s.rates, w.ratesSeen(w.accounts[number], l.rates)...), append(s.unchecked, l.unchecked...)
	}
	return s
}

// take puts a harvest in the run's lists.
func (r *run) take(h *harvest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h.size() > 0 {
		r.batches.Add(&h.batch)
	}
	for i := range h.reported {
		if f := &h.reported[i]; f.Stock != nil {
			r.stockFindings[strings.Clone(f.SKU)]++
		}
	}
	for i := range h.waiting {
		r.lists.waiting.Add(&h.waiting[i])
	}
	for i := range h.orders {
		r.lists.orders.Add(&h.orders[i])
	}
	for _, trade := range h.trades {
		r.lists.trades.Add(trade)
	}
	for i := range h.offers {
		r.pairing.directory.add(&h.offers[i])
	}
	for _, match := range h.matches {
		r.options.Matched(match)
	}
	if r.pairing.byHand = append(r.pairing.byHand, h.byHand...); h.sums != nil {
		r.addSums(h.sums)
	}
}

func (r *run) addSums(part *sums) {
	result, all := r.result, &r.totals
	result.Counts.add(part.counts)
	result.Bridges, result.Rates = append(result.Bridges, part.bridges...), append(result.Rates, part.rates...)
	result.Days, result.Differences = append(result.Days, part.moneyDays...), append(result.Differences, part.changes...)
	for _, t := range part.traded {
		at := tradeKey{r.accounts[t.account], t.currency, t.day}
		r.trades[at] = r.trades[at].plus(t.tradeSums)
	}
	all.unchecked, all.handPairs = append(all.unchecked, part.unchecked...), append(all.handPairs, part.handPairs...)
	maps.Copy(all.missed, part.missed)
	all.fees.add(part.fees)
	for i := range part.surveyed {
		all.surveyed[i].merge(&part.surveyed[i])
	}
	for i, counts := range part.scope {
		all.scope[i].add(counts)
	}
	all.strays += part.strays
	all.errs.merge(part.errs)
	for pair, err := range part.overlaps {
		all.noteOverlap(pair, err)
	}
}
