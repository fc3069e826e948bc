package api

import (
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/shop/flashsale"
	"github.com/reconctl/reconctl/internal/shop/limits"
)

// Sales lists the sales that have not been removed.
type Sales struct {
	Sales []fsm.Sale `json:"sales"`
}

// QueuedOrder is an order that was answered with 202.
type QueuedOrder struct {
	SaleID  string                `json:"sale_id"`
	OrderID string                `json:"order_id"`
	Status  flashsale.QueueStatus `json:"status"`
	Order   *OrderSummary         `json:"order,omitempty"`
	Code    string                `json:"code,omitempty"` // of a refusal
	Detail  string                `json:"detail,omitempty"`
}

// Switch turns one part of every server on or off.
type Switch = limits.SwitchState

// Switches lists every switch.
type Switches struct {
	Switches []Switch `json:"switches"`
}

// Flip sets a switch.
type Flip struct {
	On     *bool  `json:"on"`
	Reason string `json:"reason,omitempty"`
}
