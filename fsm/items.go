package fsm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

const (
	maxItems    = 100
	maxQuantity = 1_000_000_000
)

func checkItems(items []Item) error {
	if len(items) > maxItems {
		return refusal.ErrInvalidField.With("must be at most %d items", maxItems).At("items")
	}
	for i, item := range items {
		if refusal.CheckName("sku", item.SKU) != nil {
			return refusal.CheckName(fmt.Sprintf("items[%d].sku", i), item.SKU)
		}
		if item.Quantity < 1 || item.Quantity > maxQuantity {
			return refusal.ErrInvalidField.With("must be from 1 to %d, not %d", maxQuantity, item.Quantity).At(fmt.Sprintf("items[%d].quantity", i))
		}
		if item.Price != nil && (*item.Price < 0 || *item.Price > refusal.MaxAmount) {
			return refusal.ErrInvalidAmount.With("must be a whole number of minor units from 0 to %d", refusal.MaxAmount).At(fmt.Sprintf("items[%d].price", i))
		}
	}
	return nil
}

func hasPrice(item Item) bool { return item.Price != nil }

func samePriced(a, b Item) bool {
	return a.SKU == b.SKU && a.Quantity == b.Quantity && hasPrice(a) == hasPrice(b) && (!hasPrice(a) || *a.Price == *b.Price)
}

// checkReturned is checkItems for goods that come back, which have no use for a price.
func checkReturned(items []Item) error {
	if i := slices.IndexFunc(items, hasPrice); i >= 0 {
		return refusal.ErrInvalidField.With("is not used for goods that come back; leave it out").At(fmt.Sprintf("items[%d].price", i))
	}
	return checkItems(items)
}

// mergeItems gives one item for each SKU, in SKU order and with no price.
func mergeItems(items []Item) []Item {
	sorted := slices.Clone(items)
	slices.SortFunc(sorted, func(a, b Item) int { return cmp.Compare(a.SKU, b.SKU) })
	merged := sorted[:0]
	for _, item := range sorted {
		if last := len(merged) - 1; last >= 0 && merged[last].SKU == item.SKU {
			merged[last].Quantity += item.Quantity
		} else {
			merged = append(merged, Item{SKU: item.SKU, Quantity: item.Quantity})
		}
	}
	return merged
}

// withoutItems subtracts by SKU. What was not there comes out negative.
func withoutItems(items, less []Item) []Item {
	all := slices.Clone(items)
	for _, item := range less {
		all = append(all, Item{SKU: item.SKU, Quantity: -item.Quantity})
	}
	return mergeItems(all)
}

// splitItems and joinItems convert to and from the parallel arrays that the tables hold.
func splitItems(items []Item) (skus []string, quantities []int64) {
	skus, quantities = make([]string, len(items)), make([]int64, len(items))
	for i, item := range items {
		skus[i], quantities[i] = item.SKU, item.Quantity
	}
	return skus, quantities
}

func joinItems(skus []string, quantities []int64) []Item {
	items := make([]Item, len(skus))
	for i := range items {
		items[i] = Item{SKU: skus[i], Quantity: quantities[i]}
	}
	return items
}
