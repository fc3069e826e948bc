package reconcile

import "github.com/zeebo/xxh3"

// clue is a way to find the order of something that does not name one in a column of its own.
type clue uint8

const (
	clueOrderID clue = iota // as a payer or a clerk typed it
	clueBankID              // a bank's own id for a credit, which the books may have as the transaction id
	clueRefund              // a line's refund number
	cluePayment             // a line's transaction id
)

// plain gives the text under which a clue is known: an order id in lower case.
func (c clue) plain(text string) string {
	for i := 0; c == clueOrderID && i < len(text); i++ {
		if 'A' <= text[i] && text[i] <= 'Z' {
			return string(appendLower(nil, text))
		}
	}
	return text
}

func appendLower(to []byte, text string) []byte {
	for _, c := range []byte(text) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		to = append(to, c)
	}
	return to
}

// clueSet holds any number of clues in 16 MiB, and so may claim a few that it was never given. That costs only time.
type clueSet struct {
	kinds uint8
	few   map[uint32]struct{} // the bits that are set, until that takes more memory than all of them
	bits  []uint64
}

const (
	clueBits = 27
	fewClues = 1 << 18
)

func (c clue) hash(text string) uint32 {
	var buffer [64]byte
	if c == clueOrderID {
		return uint32(xxh3.Hash(appendLower(buffer[:0], text)) >> (64 - clueBits))
	}
	return uint32(xxh3.HashStringSeed(text, uint64(c)) >> (64 - clueBits))
}

func (s *clueSet) isEmpty() bool { return s.kinds == 0 }

func (s *clueSet) add(c clue, text string) {
	if text != "" && len(text) <= MaxIDBytes {
		s.kinds |= 1 << c
		s.set(c.hash(text))
	}
}

func (s *clueSet) set(at uint32) {
	switch {
	case s.bits != nil:
		s.bits[at/64] |= 1 << (at % 64)
	case s.few == nil:
		s.few = map[uint32]struct{}{at: {}}
	default:
		if s.few[at] = (struct{}{}); len(s.few) > fewClues {
			s.widen(make([]uint64, 1<<clueBits/64))
		}
	}
}

// widen takes the bits as its own, and sets those that it had.
func (s *clueSet) widen(bits []uint64) {
	for i, word := range s.bits {
		bits[i] |= word
	}
	few := s.few
	s.bits, s.few = bits, nil
	for at := range few {
		s.set(at)
	}
}

func (s *clueSet) merge(other *clueSet) {
	if s.kinds |= other.kinds; other.bits != nil {
		s.widen(other.bits)
	}
	for at := range other.few {
		s.set(at)
	}
}

func (s *clueSet) mayHave(c clue, text string) bool {
	if s.kinds&(1<<c) == 0 || text == "" {
		return false
	}
	at := c.hash(text)
	if s.bits != nil {
		return s.bits[at/64]&(1<<(at%64)) != 0
	}
	_, has := s.few[at]
	return has
}
