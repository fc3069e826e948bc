package api

import (
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// Tickets is a page of tickets.
type Tickets struct {
	Tickets    []Ticket `json:"tickets"`
	Total      int64    `json:"total"`                 // on all pages
	NextCursor string   `json:"next_cursor,omitempty"` // absent from the last page
}

// Ticket is a ticket with its age: up to now, or to its closing.
type Ticket struct {
	tickets.Ticket
	AgeSeconds int64 `json:"age_seconds"`
}

// Assignment gives a ticket an owner, or none.
type Assignment struct {
	Owner string `json:"owner"`
}

// Comment adds to a ticket's history.
type Comment struct {
	Text string `json:"text"`
}

// Resolution says what is to be done about a ticket, and why.
type Resolution struct {
	Action string   `json:"action"`
	Reason string   `json:"reason"`
	With   []string `json:"with,omitempty"` // for pair; the suggestion if absent
}

// ManyDecision resolves, approves or rejects several tickets.
type ManyDecision struct {
	ticketflow.Selection
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// ManyAssignment gives several tickets one owner, or none.
type ManyAssignment struct {
	ticketflow.Selection
	Owner string `json:"owner"`
}

// Approval may name the action that it means to approve, and is then refused if another is proposed.
type Approval struct {
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Grounds is the body of a request that needs only a reason.
type Grounds struct {
	Reason string `json:"reason"`
}

// Reversal asks to undo a wallet's movement.
type Reversal struct {
	MovementID string `json:"movement_id"`
	Reason     string `json:"reason"`
}

// Brakes lists every brake.
type Brakes struct {
	Brakes []brake.Status `json:"brakes"`
}
