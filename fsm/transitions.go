package fsm

// Status is an order's state.
type Status string

// The states of an order. Cancelled and Refunded are final.
const (
	Init      Status = "INIT"
	Paid      Status = "PAID"
	Cancelled Status = "CANCELLED"
	Refunded  Status = "REFUNDED"
)

type trigger int

const (
	pay trigger = iota
	cancel
	refundInFull
)

// transition is one arrow of the state machine, with what commits beside it.
type transition struct {
	from     Status
	on       trigger
	to       Status
	stock    FlowKind // moved for each of the order's items; none if empty
	announce string
}

// The constraint order_transition_is_legal holds the same arrows.
var transitions = []transition{
	{from: Init, on: pay, to: Paid, stock: Confirm, announce: "order.paid"},
	{from: Init, on: cancel, to: Cancelled, stock: Release, announce: "order.cancelled"},
	{from: Paid, on: refundInFull, to: Refunded, announce: "order.refunded"},
}

// fire takes the order along the arrow for a trigger, and reports false if its state has none.
func (c *changes) fire(o *Order, on trigger, origin Origin) bool {
	arrow := find(transitions, func(t *transition) bool { return t.from == o.Status && t.on == on })
	if arrow == nil {
		return false
	}
	c.moved.add(o.ID, movedOrder{Order: o, wasStatus: o.Status, wasVersion: o.version})
	o.Status = arrow.to
	o.version++
	c.history = append(c.history, historyRow{o.ID, o.version, arrow.from, arrow.to, origin})
	if arrow.stock != "" {
		c.moveStock(o, arrow.stock, o.Items, "")
	}
	news := announcement{kind: arrow.announce, order: o, amount: o.Amount, currency: o.Currency, reason: origin.Cause}
	if kept := o.keptPayment(); kept != nil {
		news.account, news.transactionID = kept.Account, kept.TransactionID
	}
	c.announcements = append(c.announcements, news)
	c.closeAttempts(o)
	return true
}
