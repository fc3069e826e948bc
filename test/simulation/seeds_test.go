package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	seedCount = flag.Uint64("seeds", 0, "run seeds 1 to `N` in place of the fixed few")
	oneSeed   = flag.Uint64("seed", 0, "run only this `SEED`, and log all that happens")
)

// fixedSeeds always run. A seed that has found a fault is added here.
var fixedSeeds = []uint64{1, 8, 9, 46, 51, 68, 86, 89, 159, 165}

func chosenSeeds() (seeds []uint64) {
	switch {
	case *oneSeed != 0:
		return []uint64{*oneSeed}
	case *seedCount == 0:
		return fixedSeeds
	}
	for seed := range *seedCount {
		seeds = append(seeds, seed+1)
	}
	return seeds
}

func TestSeeds(t *testing.T) {
	var mu sync.Mutex
	totals := map[string]int{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(totals)) {
			t.Logf("%7d  %s", totals[what], what)
		}
	})
	for _, seed := range chosenSeeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := simulate(t, seed)
			mu.Lock()
			defer mu.Unlock()
			for what, count := range w.counts {
				totals[what] += count
			}
		})
	}
}

func TestASeedReplays(t *testing.T) {
	seed := chosenSeeds()[0]
	first, second := simulate(t, seed).journal, simulate(t, seed).journal
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			t.Fatalf("after\n%s\none run went on\n%s\nand the other\n%s", strings.Join(first[max(0, i-10):i], "\n"), first[i], second[i])
		}
	}
	if len(first) != len(second) {
		t.Fatalf("one run had %d steps, and the other %d", len(first), len(second))
	}
}
