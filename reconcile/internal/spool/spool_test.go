package spool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const keys, writers = 30_000, 2

// filled gives a spool in which each writer has added each key once, with the key's number as its value.
func filled(t *testing.T, limit int64) *Spool {
	s := New(limit, t.TempDir())
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	var adding sync.WaitGroup
	for range writers {
		w := s.NewWriter()
		adding.Go(func() {
			for n := range keys {
				binary.LittleEndian.PutUint32(w.Add(keyFor(n), 4+n%500), uint32(n))
			}
		})
	}
	adding.Wait()
	return s
}

func keyFor(n int) string { return strconv.Itoa(n) + strings.Repeat("x", n%250) }

func TestEachKeyComesOnceWithAllItsValues(t *testing.T) {
	for _, limit := range []int64{0, 20 << 20, 1 << 30} {
		s := filled(t, limit)
		var visited atomic.Int32
		visit := func(key string, values [][]byte) {
			visited.Add(1)
			for _, value := range values {
				if n := int(binary.LittleEndian.Uint32(value)); key != keyFor(n) || len(value) != 4+n%500 || len(values) != writers {
					t.Errorf("limit %d: %s has %d values, one of them %d", limit, key, len(values), n)
				}
			}
		}
		if err := s.Each(t.Context(), []Visit{visit, visit}); err != nil || visited.Load() != keys {
			t.Errorf("limit %d: visited %d keys, with the error %v", limit, visited.Load(), err)
		}
		if held := s.held.Load(); held > limit+writers*WriterBytes {
			t.Errorf("limit %d: holds %d bytes", limit, held)
		}
	}
}

func TestValuesLargerThanABlockSpillAndTravel(t *testing.T) {
	sender, receiver := New(0, t.TempDir()), NewForShare(0, t.TempDir())
	w, share := sender.NewWriter(), receiver.NewWriter()
	valueFor := func(key string) []byte { return bytes.Repeat([]byte(key), 1+len(key)%3*blockSize/len(key)) }
	for n := range 600 {
		copy(w.Add(keyFor(n), len(valueFor(keyFor(n)))), valueFor(keyFor(n)))
	}
	if w.spill.size == 0 {
		t.Error("nothing was spilled")
	}
	err := sender.Drain(func(_ int, rows []byte) error {
		share.Load(rows, nil)
		return nil
	})
	if err != nil || sender.Len() != 0 || receiver.Len() != 600 {
		t.Fatalf("%d rows stayed and %d arrived: %v", sender.Len(), receiver.Len(), err)
	}
	err = receiver.Each(t.Context(), []Visit{func(key string, values [][]byte) {
		if len(values) != 1 || !bytes.Equal(values[0], valueFor(key)) {
			t.Errorf("%s has other values", key)
		}
	}})
	if err := errors.Join(err, receiver.Close()); err != nil {
		t.Error(err)
	}
}

func TestKeysThatShareAHashStayApart(t *testing.T) {
	var g grouper
	for _, key := range "abab" {
		g.blocks = append(g.blocks, []byte{0, 0, 0, 1, headerSize + 2, 0, 0, 0, byte(key), byte(key)})
	}
	var got []string
	g.index(len(g.blocks))
	g.visit(func(key string, values [][]byte) { got = append(got, key+"="+string(bytes.Join(values, nil))) })
	if slices.Sort(got); !slices.Equal(got, []string{"a=aa", "b=bb"}) {
		t.Errorf("got %q", got)
	}
}
