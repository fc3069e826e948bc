package disklist

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type item struct {
	number int64
	text   string
	rest   uint8
}

func byNumberAndText(k Key, i *item) Key { return k.Int(i.number).Text(i.text) }

func randomItems(count int) []item {
	r := rand.New(rand.NewPCG(1, 2))
	items := []item{{number: math.MinInt64}, {number: math.MaxInt64}}
	for range count {
		text := strings.Repeat([]string{"\x00", "\x01", "\x02", "é"}[r.IntN(4)], r.IntN(3))
		items = append(items, item{int64(r.Uint64()) >> (48 + r.IntN(16)), text, uint8(r.IntN(3))})
	}
	return items
}

func filled(t *testing.T, memory int, order Order[item], items []item) *List[item] {
	store := &Store{Memory: memory, TempDir: t.TempDir()}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	list := New(store, order)
	for i := range items {
		list.Add(&items[i])
	}
	return list
}

func TestItemsComeInOrderWhateverTheMemory(t *testing.T) {
	items := randomItems(3000)
	sorted := slices.SortedFunc(slices.Values(items), func(a, b item) int {
		return cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.text, b.text), cmp.Compare(a.rest, b.rest))
	})
	for _, memory := range []int{0, 100, 10_000, 1 << 20} {
		list := filled(t, memory, byNumberAndText, items)
		for range 2 {
			if got, err := list.Slice(t.Context()); err != nil || !slices.Equal(got, sorted) {
				t.Errorf("with %d bytes, %d items came out of order: %v", memory, len(got), err)
			}
		}
		if len(list.runs) >= 2*mostRuns {
			t.Errorf("with %d bytes, a reader needs %d buffers", memory, len(list.runs))
		}
		if got, err := filled(t, memory, nil, items).Slice(t.Context()); err != nil || !slices.Equal(got, items) {
			t.Errorf("with %d bytes and no order, %d items did not come as they were added: %v", memory, len(got), err)
		}
	}
}

func TestAnIndexFindsEveryItemOfAKey(t *testing.T) {
	items := append(randomItems(3000), slices.Repeat([]item{{number: 7, text: "on several pages"}}, 500)...)
	counts := map[item]int{{text: "absent"}: 0}
	for _, i := range items {
		counts[item{number: i.number, text: i.text}]++
	}
	for _, memory := range []int{10_000, 1 << 20} {
		index := filled(t, memory, byNumberAndText, items).Index()
		for key, want := range counts {
			if got := index.Find(byNumberAndText(nil, &key)); len(got) != want || index.Err() != nil {
				t.Fatalf("with %d bytes, found %d of the %d items %v: %v", memory, len(got), want, key, index.Err())
			}
		}
	}
}

func TestAListThatCouldNotBeWrittenIsNeverReadShort(t *testing.T) {
	list := New(&Store{Memory: 100, TempDir: t.TempDir() + "/absent"}, byNumberAndText)
	for _, i := range randomItems(50) {
		list.Add(&i)
	}
	_, err := list.Slice(t.Context())
	for _, err := range []error{err, list.Start().Err(), list.Index().Err()} {
		if err == nil || !strings.Contains(err.Error(), "keep rows on disk") {
			t.Errorf("got %v", err)
		}
	}
}
