package api

import "github.com/reconctl/reconctl/internal/backoffice/periods"

// Closing asks for a month to be closed.
type Closing struct {
	Reason string `json:"reason,omitempty"` // for going on, if anything is unchecked or open
}

// Vouchers is what the vouchers of a day or a month are written from.
type Vouchers struct {
	periods.Vouchers
	Language string `json:"language"` // the configured one
}

// PeriodHistory lists the closings and reopenings of months.
type PeriodHistory struct {
	Events []periods.Event `json:"events"`
}
