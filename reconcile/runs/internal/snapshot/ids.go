package snapshot

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IDs is a set of order ids. The zero value is empty.
type IDs struct {
	seen map[string]struct{}
	list []string
}

// Add copies an id, unless no order could have it, and reports whether it is new.
func (s *IDs) Add(id string) bool {
	if _, known := s.seen[id]; known || id == "" || !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]struct{}{}
	}
	id = strings.Clone(id)
	s.seen[id], s.list = struct{}{}, append(s.list, id)
	return true
}

// Sorted gives the ids in order, until the next Add.
func (s *IDs) Sorted() []string {
	slices.Sort(s.list)
	return s.list
}
