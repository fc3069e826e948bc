package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxErrors is how many faults of one table are listed before reading stops.
const MaxErrors = 20

// maxShown is how many characters of a value an error quotes.
const maxShown = 60

// Error is a fault in a file, and where it is. Fields that do not apply are empty.
type Error struct {
	File    string
	Line    int // from 1
	Column  string
	Value   string
	Problem string // worded to follow the value
	Advice  string // what to do
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.File)
	if e.Line > 0 {
		fmt.Fprintf(&text, ":%d", e.Line)
	}
	text.WriteString(": ")
	if e.Column != "" {
		fmt.Fprintf(&text, "column %q: ", e.Column)
	}
	if value := []rune(e.Value); len(value) > maxShown {
		fmt.Fprintf(&text, "%q... ", string(value[:maxShown]))
	} else if len(value) > 0 {
		fmt.Fprintf(&text, "%q ", e.Value)
	}
	text.WriteString(e.Problem)
	if e.Advice != "" {
		text.WriteString("; " + e.Advice)
	}
	return text.String()
}

// ListError lists the first faults of a file, in line order.
type ListError struct {
	List []*Error
	More bool // reading stopped with faults left unlisted
}

// Join orders faults by line and keeps the first MaxErrors. It returns nil if there are none.
func Join(faults []*Error) error {
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return &ListError{List: faults[:min(len(faults), MaxErrors)], More: len(faults) > MaxErrors}
}

func (e *ListError) Error() string {
	lines := make([]string, len(e.List))
	for i, fault := range e.List {
		lines[i] = fault.Error()
	}
	if e.More {
		lines = append(lines, fmt.Sprintf("stopped after %d errors; there are more", MaxErrors))
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find the first *Error.
func (e *ListError) Unwrap() []error {
	errs := make([]error, len(e.List))
	for i, fault := range e.List {
		errs[i] = fault
	}
	return errs
}
