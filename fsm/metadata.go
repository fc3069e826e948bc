package fsm

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// Metadata is the shop's own notes on an order. The service only keeps them, and repeats them in the order's events.
type Metadata map[string]string

// Every event carries a copy, so it is kept small.
const maxMetadataKeys, maxMetadataValue, maxMetadataBytes = 20, 500, 4 << 10

func (m Metadata) check() error {
	if len(m) == 0 {
		return nil
	}
	size := 0
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if err := cmp.Or(refusal.CheckName("metadata", key), refusal.CheckText("metadata."+key, m[key], maxMetadataValue)); err != nil {
			return err
		}
		size += len(key) + len(m[key])
	}
	if len(m) > maxMetadataKeys || size > maxMetadataBytes {
		return refusal.ErrInvalidField.With("must be at most %d keys, and %d bytes in all", maxMetadataKeys, maxMetadataBytes).At("metadata")
	}
	return nil
}

// jsonOf gives "" for a value with no elements, which is stored as NULL.
func jsonOf[T any](value T, elements int) string {
	if elements == 0 {
		return ""
	}
	encoded, _ := json.Marshal(value) // text, numbers and times cannot fail
	return string(encoded)
}

func (m Metadata) encode() string { return jsonOf(m, len(m)) }
