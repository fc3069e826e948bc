package reconcile

import (
	"math/rand/v2"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/reconcile/internal/prefetch"
)

// flowSums are units of one SKU.
type flowSums struct{ ordered, reserved, confirmed, released, returned, adjusted int64 }

// skuSums fills one cache line. A SKU is known by a 128-bit hash, so that its text need not be fetched as well.
type skuSums struct {
	hash xxh3.Uint128
	flowSums
}

// skuTable sums by SKU. Streaming rows keep pushing it out of the cache, where a Go map cost a fifth of the whole run,
// so each addition is queued until its slot has been fetched.
type skuTable struct {
	slots []skuSums // open addressing
	names []string  // of each slot
	used  int
	queue [8]queuedSums
	next  uint
}

type queuedSums struct {
	skuSums
	sku []byte
}

var skuSeed = rand.Uint64()

// add gives zero sums for the caller to set, before its next call.
func (t *skuTable) add(sku string) *flowSums {
	q := &t.queue[t.next%uint(len(t.queue))]
	t.next++
	t.apply(q)
	q.hash, q.sku = xxh3.HashString128Seed(sku, skuSeed), append(q.sku[:0], sku...)
	q.hash.Hi |= 1 // zero marks what is free
	prefetch.Lines(unsafe.Pointer(&t.slots[q.hash.Lo&uint64(len(t.slots)-1)]), 2*int(unsafe.Sizeof(q.skuSums)))
	return &q.flowSums
}

func (t *skuTable) apply(q *queuedSums) {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	if q.hash.Hi == 0 {
		return
	}
	at := t.find(q.hash)
	sums := &t.slots[at]
	if sums.hash.Hi == 0 {
		sums.hash, t.names[at] = q.hash, string(q.sku)
		t.used++
	}
	sums.ordered += q.ordered
	sums.reserved += q.reserved
	sums.confirmed += q.confirmed
	sums.released += q.released
	sums.returned += q.returned
	sums.adjusted += q.adjusted
	q.skuSums = skuSums{}
}

func (t *skuTable) find(hash xxh3.Uint128) uint64 {
	mask := uint64(len(t.slots) - 1)
	at := hash.Lo & mask
	for t.slots[at].hash != hash && t.slots[at].hash.Hi != 0 {
		at = (at + 1) & mask
	}
	return at
}

func (t *skuTable) grow() {
	slots, names := t.slots, t.names
	t.slots = make([]skuSums, max(64, 2*len(slots)))
	t.names = make([]string, len(t.slots))
	for i, sums := range slots {
		if sums.hash.Hi != 0 {
			at := t.find(sums.hash)
			t.slots[at], t.names[at] = sums, names[i]
		}
	}
}

func (t *skuTable) totals() (totals []SKUTotal) {
	for i := range t.queue {
		t.apply(&t.queue[i])
	}
	for i, s := range t.slots {
		if s.hash.Hi != 0 {
			totals = append(totals, SKUTotal{
				SKU: t.names[i], Ordered: s.ordered, Reserved: s.reserved, Confirmed: s.confirmed,
				Released: s.released, Returned: s.returned, Adjusted: s.adjusted,
			})
		}
	}
	return totals
}

func (t *SKUTotal) add(other *SKUTotal) {
	t.Ordered += other.Ordered
	t.Reserved += other.Reserved
	t.Confirmed += other.Confirmed
	t.Released += other.Released
	t.Returned += other.Returned
	t.Adjusted += other.Adjusted
	t.Findings += other.Findings
}

func (t *skuTable) addTotals(totals []SKUTotal) {
	for _, s := range totals {
		*t.add(s.SKU) = flowSums{s.Ordered, s.Reserved, s.Confirmed, s.Released, s.Returned, s.Adjusted}
	}
}

// stockTotals gives each lane's, not yet added up.
func (e *Engine) stockTotals() (totals []SKUTotal) {
	for _, l := range e.lanes {
		totals = append(totals, l.stock.totals()...)
	}
	return totals
}
