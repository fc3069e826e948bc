package disklist

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

// Order appends an item's key.
type Order[T any] func(Key, *T) Key

// Key is some values as bytes that sort as the values do, the first of them first.
type Key []byte

// Int adds a number: its sign and length, and then its bytes.
func (k Key) Int(n int64) Key {
	const zero = 0x80
	size := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	if n < 0 {
		k = append(k, byte(zero-1-size))
	} else {
		k = append(k, byte(zero+size))
	}
	for size--; size >= 0; size-- {
		k = append(k, byte(n>>(8*size)))
	}
	return k
}

var escaped = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")

// Text adds a text, which a zero ends.
func (k Key) Text(text string) Key {
	if strings.IndexByte(text, 0) >= 0 || strings.IndexByte(text, 1) >= 0 {
		text = escaped.Replace(text)
	}
	return append(append(k, text...), 0)
}

// Sort puts a slice in the order. Items with the same key stay as they are.
func (o Order[T]) Sort(items []T) {
	keys, places := make([]Key, len(items)), make([]int, len(items))
	for i := range items {
		keys[i], places[i] = o(nil, &items[i]), i
	}
	slices.SortStableFunc(places, func(a, b int) int { return bytes.Compare(keys[a], keys[b]) })
	before := slices.Clone(items)
	for i, place := range places {
		items[i] = before[place]
	}
}
