package disklist

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/reconctl/reconctl/internal/base/flat"
)

// pageSize is about how much of the file is read to find a key.
const pageSize = 4 << 10

// Index finds a list's items by their key, from one goroutine at a time.
type Index[T any] struct {
	list  *List[T]
	pages []page
	read  []byte
	err   error
}

type page struct {
	firstKey []byte
	offset   int64
}

// Index must follow the list's last item.
func (l *List[T]) Index() *Index[T] {
	x, m := &Index[T]{list: l}, l.merge()
	if l.file != nil {
		l.runs = nil
		l.write(0, func() record {
			r := m.next()
			if r != nil && (x.pages == nil || l.size >= x.pages[len(x.pages)-1].offset+pageSize) {
				x.pages = append(x.pages, page{bytes.Clone(r.key()), l.size})
			}
			return r
		})
	}
	x.err = cmp.Or(m.err, l.err)
	return x
}

// Find gives the items with a key, in order.
func (x *Index[T]) Find(key Key) (found []T) {
	l := x.list
	take := func(r record) (more bool) {
		order := bytes.Compare(r.key(), key)
		if order == 0 {
			found = append(found, *flat.Read[T](r.value()))
		}
		return order <= 0
	}
	at, _ := slices.BinarySearchFunc(l.starts, key, func(start uint32, key Key) int { return bytes.Compare(recordAt(l.buffer[start:]).key(), key) })
	for at < len(l.starts) && take(recordAt(l.buffer[l.starts[at]:])) {
		at++
	}
	at, _ = slices.BinarySearchFunc(x.pages, key, func(p page, key Key) int { return bytes.Compare(p.firstKey, key) })
	for at = max(0, at-1); at < len(x.pages); at++ {
		for rest := x.page(at); len(rest) > 0; rest = rest[len(recordAt(rest)):] {
			if !take(recordAt(rest)) {
				return found
			}
		}
	}
	return found
}

func (x *Index[T]) page(at int) []byte {
	end := x.list.size
	if at+1 < len(x.pages) {
		end = x.pages[at+1].offset
	}
	size := int(end - x.pages[at].offset)
	x.read = slices.Grow(x.read[:0], size)[:size]
	if _, err := x.list.file.ReadAt(x.read, x.pages[at].offset); err != nil {
		x.err = Failure(err)
		return nil
	}
	return x.read
}

// Err reports a failure, because of which Find may have given too little.
func (x *Index[T]) Err() error { return x.err }
