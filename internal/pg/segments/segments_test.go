package segments

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGatheringCoversTheNeedAndKeepsTheTotal(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		var before Balance
		for i := range before {
			before[i] = chance.Int64N(5)
		}
		after, segment, need := before, chance.IntN(Count), chance.Int64N(before.Total()+1)
		after.Gather(segment, need)
		if after[segment] < need || after.Total() != before.Total() || slices.Min(after[:]) < 0 || before[segment] >= need && after != before {
			t.Fatalf("gathering %d in segment %d turned %v into %v", need, segment, before, after)
		}
	}
}
