package money

// Sum adds amounts and remembers if they ever left the range of int64. Its zero value is ready.
type Sum struct {
	Value      int64
	Overflowed bool
}

// Add adds an amount.
func (s *Sum) Add(amount int64) {
	total := s.Value + amount
	if (s.Value^total)&(amount^total) < 0 {
		s.Overflowed = true
	}
	s.Value = total
}

// Merge adds another sum.
func (s *Sum) Merge(other Sum) {
	s.Add(other.Value)
	s.Overflowed = s.Overflowed || other.Overflowed
}
