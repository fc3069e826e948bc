package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// InputError is a row that stops the run. Several may be joined.
type InputError struct {
	Source  Source
	Column  string
	Value   string
	Problem string // what is wrong and what to do, worded to follow the value
}

func (e *InputError) Error() string {
	if e.Value == "" {
		return fmt.Sprintf("%s: column %q %s", e.Source, e.Column, e.Problem)
	}
	return fmt.Sprintf("%s: column %q: %q %s", e.Source, e.Column, e.Value, e.Problem)
}

func (s Source) String() string { return fmt.Sprintf("%s:%d", s.File, s.Row) }

func (s Source) compare(other Source) int {
	return cmp.Or(cmp.Compare(s.File, other.File), cmp.Compare(s.Row, other.Row))
}

const maxListedErrors = 20

// errorList keeps the errors that come first in their files, in whatever order they were met.
type errorList struct {
	first []*InputError
	count int
}

func (l *errorList) add(err *InputError) {
	at, _ := slices.BinarySearchFunc(l.first, err, func(a, b *InputError) int { return a.Source.compare(b.Source) })
	l.first = slices.Insert(l.first, at, err)
	l.first = l.first[:min(len(l.first), maxListedErrors)]
	l.count++
}

func (l *errorList) merge(other errorList) {
	for _, err := range other.first {
		l.add(err)
	}
	l.count += other.count - len(other.first)
}

func (l *errorList) err() error {
	var all []error
	for _, err := range l.first {
		all = append(all, err)
	}
	if more := l.count - len(l.first); more > 0 {
		all = append(all, fmt.Errorf("and %d more", more))
	}
	return errors.Join(all...)
}

func (s *sums) noteOverlap(statements [2]int, err *InputError) {
	if first := s.overlaps[statements]; first == nil || err.Source.compare(first.Source) < 0 {
		s.overlaps[statements] = err
	}
}

// inputErrors lists what the workers met. Two statements that overlap are named once, by the first line that they share.
func (r *run) inputErrors() error {
	for _, err := range r.totals.overlaps {
		r.totals.errs.add(err)
	}
	return r.totals.errs.err()
}
