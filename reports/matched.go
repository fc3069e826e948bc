package reports

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"strings"
	"sync"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/reconcile"
)

// matchesMemory is how much of the pairs is held before they go to a temporary file.
const matchesMemory = 8 << 20

// Matches gathers the pairs that agree, from any number of goroutines, and writes them as CSV. The zero value is empty. Close it after use.
type Matches struct {
	mu    sync.Mutex
	store disklist.Store
	rows  *disklist.List[string] // each already as CSV, which sorts by day, leg and order
	row   strings.Builder
	out   *csv.Writer
}

// Add is for [reconcile.Options.Matched].
func (m *Matches) Add(match reconcile.Match) {
	cells := []string{match.Day.String(), string(match.Leg), Inert(match.OrderID), Inert(match.RefundID)}
	cells = appendEvidence(appendEvidence(cells, &match.Books, true), &match.Statement, true)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.out == nil {
		m.store.Memory = matchesMemory
		m.out, m.rows = csv.NewWriter(&m.row), disklist.New(&m.store, func(k disklist.Key, row *string) disklist.Key { return k.Text(*row) })
	}
	_ = m.out.WriteAll([][]string{cells}) // a strings.Builder never fails
	m.rows.Add(new(m.row.String()))
	m.row.Reset()
}

// Write writes a header, and a row for each pair.
func (m *Matches) Write(w io.Writer) (err error) {
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	_, _ = out.WriteString(strings.Join(append([]string{"date", "leg", "order_id", "refund_id"}, evidenceHeader()...), ",") + "\n")
	if m.rows != nil {
		err = m.rows.Each(context.Background(), func(row *string) error {
			_, err := out.WriteString(*row)
			return err
		})
	}
	return cmp.Or(err, out.Flush())
}

// Close removes the temporary file, if there is one.
func (m *Matches) Close() error { return m.store.Close() }
