package statement

import (
	"errors"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// ErrNotNeeded matches the errors that [NotNeeded] makes.
var ErrNotNeeded = errors.New("a known file that is not needed")

// NotNeeded refuses a file that comes with the statements, and adds nothing to them.
func NotNeeded(e *table.Entry, problem, advice string) error {
	return notNeededError{e.Fail(problem, advice)}
}

type notNeededError struct{ refusal *table.Error }

func (n notNeededError) Error() string   { return n.refusal.Error() }
func (n notNeededError) Unwrap() []error { return []error{n.refusal, ErrNotNeeded} }
