package reports

import (
	"bufio"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/reconctl/reconctl/reconcile"
)

// Matches gathers the pairs that agree, from any number of goroutines, and writes them as CSV. The zero value is empty.
type Matches struct {
	mu   sync.Mutex
	rows []string // each already as CSV, which takes less memory and sorts by day, leg and order
	row  strings.Builder
	out  *csv.Writer
}

// Add is for [reconcile.Options.Matched].
func (m *Matches) Add(match reconcile.Match) {
	cells := []string{match.Day.String(), string(match.Leg), Inert(match.OrderID), Inert(match.RefundID)}
	cells = appendEvidence(appendEvidence(cells, &match.Books, true), &match.Statement, true)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.out == nil {
		m.out = csv.NewWriter(&m.row)
	}
	_ = m.out.WriteAll([][]string{cells}) // a strings.Builder never fails
	m.rows = append(m.rows, m.row.String())
	m.row.Reset()
}

// Write writes a header, and a row for each pair.
func (m *Matches) Write(w io.Writer) error {
	slices.Sort(m.rows)
	out := bufio.NewWriter(w) // it keeps its first error for Flush
	_, _ = out.WriteString(strings.Join(append([]string{"date", "leg", "order_id", "refund_id"}, evidenceHeader()...), ",") + "\n")
	for _, row := range m.rows {
		_, _ = out.WriteString(row)
	}
	return out.Flush()
}
