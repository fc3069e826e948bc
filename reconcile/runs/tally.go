package runs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/reconcile"
)

// The engine's bridge shows that it lost nothing that it was given. The tallies show that it was given all that was read.

var errRowsLost = errors.New("rows were lost between reading and matching, so the day is read again")

// roleSettled marks the lines that the settlement's part was given, since the orders' parts count the same ones.
const roleSettled = "settlement"

// source is one of the books, or an account's lines.
type source struct{ role, account string }

// tally counts rows.
type tally map[source]int64

// inputs lets a part's stored result carry its tally.
func (t tally) inputs() (inputs []reconcile.Input) {
	for of, rows := range t {
		inputs = append(inputs, reconcile.Input{Role: of.role, Account: of.account, Rows: rows})
	}
	return inputs
}

// checkNothingLost compares what the parts were given with what the pass read.
func (r *Runner) checkNothingLost(p pass, parts [][]reconcile.Input, whole bool) error {
	want := p.Boundaries.Parts() + 1
	if whole || r.options.Outside != nil {
		want = 1
	}
	if len(parts) != want {
		return fmt.Errorf("%w: the pass has %d of its %d parts", errRowsLost, len(parts), want)
	} else if r.options.Outside != nil { // its rows went straight into one engine
		return nil
	}
	given := tally{}
	for _, part := range parts {
		for _, input := range part {
			given[source{input.Role, input.Account}] += input.Rows
		}
	}
	for _, read := range p.Inputs {
		var roles []string
		if read.Role == reconcile.RoleStatement && !whole {
			roles = []string{read.Role, roleSettled}
		} else if read.Role == reconcile.RoleStatement || slices.Contains(bookRoles, read.Role) {
			roles = []string{read.Role}
		}
		for _, role := range roles {
			if matched := given[source{role, read.Account}]; matched != read.Rows {
				return fmt.Errorf("%w: %d rows of %s were read, and %d matched", errRowsLost, read.Rows, read.Name, matched)
			}
		}
	}
	return nil
}
