package statement

import (
	"fmt"
	"slices"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Running checks the running balance of one account in one currency. The zero value is ready to use.
//
// Rows may run oldest first or newest first. Channels also list the rows of one second in any order, and
// people sort by other columns, so it is enough that the rows can be linked from the earliest to the latest.
type Running struct {
	previous          step
	skipped           int64 // by rows with no balance since the previous one
	forward, backward breaks
	// loose counts, for each balance, the rows that end on it less those that start from it.
	// In a file that is in order it holds two entries.
	loose            map[int64]int
	earliest, latest edge
}

type step struct{ row, time, amount, balance int64 }

// breaks remembers where a reading of the rows in one direction fails.
type breaks struct {
	compared         bool
	count            int
	row              int64
	stated, expected int64
}

// edge holds the balances at one end of the period.
type edge struct {
	time     int64
	balances []int64
}

// Add takes the next row of the file.
func (r *Running) Add(m *reconcile.Movement) {
	if !m.HasBalance {
		r.skipped += m.Amount
		return
	}
	before := m.Balance - m.Amount
	first := r.loose == nil
	if first {
		r.loose = map[int64]int{}
	} else {
		r.forward.compare(m.Row, m.Balance, r.previous.balance+r.skipped+m.Amount)
		r.backward.compare(r.previous.row, r.previous.balance, m.Balance+r.skipped+r.previous.amount)
	}
	r.link(before, -1)
	r.link(m.Balance, 1)
	r.earliest.add(m.Time, before, first || m.Time < r.earliest.time)
	r.latest.add(m.Time, m.Balance, first || m.Time > r.latest.time)
	r.previous, r.skipped = step{m.Row, m.Time, m.Amount, m.Balance}, 0
}

// Check records the first break in the balance, if there were two rows to compare.
func (r *Running) Check(out *Output, file, currency string) {
	out.Checked = out.Checked || r.forward.compared
	if r.forward.count == 0 || r.backward.count == 0 || r.links() {
		return
	}
	at := r.forward
	if r.backward.count < at.count || r.backward.count == at.count && r.previous.time < r.latest.time {
		at = r.backward
	}
	out.Unbalanced(&table.Error{File: file, Line: int(at.row),
		Problem: fmt.Sprintf("the balance is %s, but the balance before it and the row's amount give %s",
			money.Format(at.stated, currency), money.Format(at.expected, currency))})
}

// links reports whether the rows join into one chain from the earliest time to the latest.
func (r *Running) links() bool {
	// With no times to go by, a chain that returns to its start would hide a missing row.
	if r.earliest.time == r.latest.time {
		return false
	}
	for balance, surplus := range r.loose {
		opens := surplus == -1 && slices.Contains(r.earliest.balances, balance)
		closes := surplus == 1 && slices.Contains(r.latest.balances, balance)
		if len(r.loose) > 2 || !opens && !closes {
			return false
		}
	}
	return true
}

func (r *Running) link(balance int64, change int) {
	if r.loose[balance] += change; r.loose[balance] == 0 {
		delete(r.loose, balance)
	}
}

func (b *breaks) compare(row, stated, expected int64) {
	b.compared = true
	if stated == expected {
		return
	}
	if b.count++; b.count == 1 {
		b.row, b.stated, b.expected = row, stated, expected
	}
}

func (e *edge) add(time, balance int64, further bool) {
	if further {
		e.time, e.balances = time, e.balances[:0]
	}
	if time == e.time {
		e.balances = append(e.balances, balance)
	}
}
