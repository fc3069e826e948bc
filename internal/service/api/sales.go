package api

import (
	"time"

	"github.com/reconctl/reconctl/fsm"
)

// Sales lists the sales that have not been removed.
type Sales struct {
	Sales []fsm.Sale `json:"sales"`
}

// QueueStatus is what became of a queued order.
type QueueStatus string

// The statuses of a queued order.
const (
	Queued  QueueStatus = "QUEUED"
	Placed  QueueStatus = "PLACED"
	Refused QueueStatus = "REFUSED"
	Lost    QueueStatus = "LOST"
)

// QueuedOrder is an order that was answered with 202.
type QueuedOrder struct {
	SaleID  string        `json:"sale_id"`
	OrderID string        `json:"order_id"`
	Status  QueueStatus   `json:"status"`
	Order   *OrderSummary `json:"order,omitempty"`
	Code    string        `json:"code,omitempty"` // of a refusal
	Detail  string        `json:"detail,omitempty"`
}

// Switch turns one part of every server on or off. It has an author once it has been flipped.
type Switch struct {
	Name    string    `json:"name"`
	On      bool      `json:"on"`
	Meaning string    `json:"meaning"`
	At      time.Time `json:"at,omitzero"`
	Author  string    `json:"author,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// Switches lists every switch.
type Switches struct {
	Switches []Switch `json:"switches"`
}

// Flip sets a switch.
type Flip struct {
	On     *bool  `json:"on"`
	Reason string `json:"reason,omitempty"`
}
