package spool

import "errors"

// Rows go from one process to another as they lie in a spool, partition by partition.

// shipmentSize is about the most bytes of rows that travel together.
const shipmentSize = 512 << 10

// Len counts the rows. No writer may be in use.
func (s *Spool) Len() (rows int64) {
	for _, w := range s.writers {
		for p := 0; p < partitions && w.held > 0; p++ {
			rows += int64(w.open[p].rows)
		}
	}
	return rows
}

// Drain hands over every row, and leaves the spool empty. The bytes are reused once ship returns.
func (s *Spool) Drain(ship func(partition int, rows []byte) error) error {
	if err := s.failure(); err != nil || s.Held() == 0 {
		return err
	}
	var g grouper
	var rows []byte
	for p := range partitions {
		_, err := g.load(s, p)
		for _, block := range g.blocks {
			for ; err == nil && len(block) > 0; block = block[sizeOf(block):] {
				if rows = append(rows, block[:sizeOf(block)]...); len(rows) >= shipmentSize {
					rows, err = rows[:0], ship(p, rows)
				}
			}
		}
		if err == nil && len(rows) > 0 {
			rows, err = rows[:0], ship(p, rows)
		}
		if err != nil {
			return errors.Join(err, s.Close())
		}
	}
	return s.Close()
}

// NewForShare is New for the rows of a few partitions of other spools, which it spreads over all of its own.
func NewForShare(limit int64, tempDir string) *Spool {
	return &Spool{Limit: limit, tempDir: tempDir, seed: 1}
}

// Load adds rows that Drain gave. Unless mend is nil, it may change each value in place.
func (w *Writer) Load(rows []byte, mend func(value []byte)) {
	for ; len(rows) > 0; rows = rows[sizeOf(rows):] {
		value := w.Add(keyOf(rows), len(valueOf(rows)))
		if copy(value, valueOf(rows)); mend != nil {
			mend(value)
		}
	}
}
