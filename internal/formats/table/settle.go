package table

import "sync"

// settled is what a whole column shows about a choice that one of its cells leaves open.
type settled[Choice ~uint8] struct {
	once   sync.Once
	choice Choice
}

// settle gives the choices, as a set of bits, that every cell of the column allows. It reads the table a
// second time, so that the answer is the same whichever cell asks first; most files never need it.
func (s *settled[Choice]) settle(r *Rows, c *Column, allowed func(cell []byte) Choice) Choice {
	s.once.Do(func() {
		s.choice = ^Choice(0)
		// The scan that asked will meet, and report, whatever stops this one.
		_ = r.table.Scan(r.source.ctx, func(rows *Rows) error {
			for rows.Next() {
				if choices := allowed(rows.Cell(c)); choices != 0 {
					s.choice &= choices
				}
			}
			return nil
		})
	})
	return s.choice
}
