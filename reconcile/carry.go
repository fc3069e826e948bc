package reconcile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// CarryVersion is the version of the carry's format that this package writes. It reads every earlier one.
const CarryVersion = 2

// Carry is what one day leaves for the next: what waits, every PENDING refund, the open and decided findings,
// and the bank's credits and the refund lines of the last 90 days.
// Keep it as a file, or store its fields and give each [Part] its share.
type Carry struct {
	Version    int             `json:"version"`
	Day        Day             `json:"day"`
	Since      Day             `json:"since,omitzero"`      // the first day whose refund lines it knows; version 1 kept none
	Decisions  json.RawMessage `json:"decisions,omitempty"` // opaque
	NotChecked []NotChecked    `json:"not_checked,omitempty"`
	Settlement json.RawMessage `json:"settlement,omitempty"` // opaque
	Orders     []CarriedOrder  `json:"-"`                    // by order id

	rest *carryRest `flat:"-"`
}

// CarriedOrder is one order's share of a carry.
type CarriedOrder struct {
	OrderID string          `json:"order_id"`
	State   json.RawMessage `json:"state"` // opaque
}

// NotChecked is a day on which an account had something to check, and no statement. Later runs warn of it.
type NotChecked struct {
	Account string `json:"account"`
	Leg     Leg    `json:"leg"`
	Day     Day    `json:"day"`
}

func (c *Carry) sort() {
	slices.SortFunc(c.Orders, func(a, b CarriedOrder) int { return strings.Compare(a.OrderID, b.OrderID) })
	slices.SortFunc(c.NotChecked, func(a, b NotChecked) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), strings.Compare(a.Account, b.Account), compareLegs(a.Leg, b.Leg))
	})
	c.NotChecked = slices.Compact(c.NotChecked)
}

// remembered is a story of which only its refunds' sum is left. Most carried orders are such, and this is quicker to write.
type remembered struct {
	PaidBack paidBack `json:"paid_back"`
}

func encode[State story | remembered | carriedSettlement | openTrade | bankLine](state *State) json.RawMessage {
	text, _ := json.Marshal(state) // it holds only text, integers and times of ordinary years
	return text
}

func checkCarryVersion(version int) error {
	if version < 1 || version > CarryVersion {
		return fmt.Errorf("the carry has format version %d, and this reconctl reads up to version %d; upgrade it", version, CarryVersion)
	}
	return nil
}

// CarryDayError is a carry of any day but the one before.
type CarryDayError struct{ Got, Want Day }

func (e *CarryDayError) Error() string {
	return fmt.Sprintf("the carry is from %s, and %s needs the one from %s; run the days in order, or start afresh without one", e.Got, e.Want+1, e.Want)
}

func (e *Engine) openCarry() error {
	carry := e.options.Carry
	if carry == nil {
		return nil
	}
	if err := checkCarryVersion(carry.Version); err != nil {
		return err
	}
	if carry.Day != e.options.Day-1 {
		return &CarryDayError{Got: carry.Day, Want: e.options.Day - 1}
	}
	var err error
	if e.rulings, err = readRulings(carry); err != nil {
		return err
	}
	if err := carry.EachOrder(e.takeCarriedOrder); err != nil || e.options.Part == PartOrders {
		return err
	}
	return e.takeCarriedSettlement(carry)
}
