package api

import (
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// NewRun asks for a day to be run.
type NewRun struct {
	Date string `json:"date"`
}

// RunPage lists days, newest first.
type RunPage struct {
	Days       []runs.Status `json:"days"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Run is where a day stands, with what its last pass found.
type Run struct {
	Day    runs.Status       `json:"day"`
	Result *reconcile.Result `json:"result,omitempty"`
}

// Findings is a page of one of a run's lists.
type Findings struct {
	Findings   []reconcile.Finding `json:"findings"`
	Total      int                 `json:"total"` // on all pages
	NextCursor string              `json:"next_cursor,omitempty"`
}
