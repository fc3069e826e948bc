package reconcile

import (
	"net/url"
	"slices"
	"strings"
)

// handPairs are the decisions to pair, as moves: each line or credit, called a mover, goes to the orders or payouts named with it.
type handPairs struct {
	targets map[string][]target // by the mover's key
	homes   map[string]bool     // the order ids under which lines must be looked for
}

// target is the books' side of a pair.
type target struct {
	orderID, refundID string
	payout            string // its key, in place of the two
}

// handPair is a move that ended in a pair, with the findings that its two sides would otherwise be.
type handPair struct {
	mover        string
	booked, line Finding
}

// splitKey gives what a finding's key is about, and its parts.
func splitKey(cause string) (what string, parts []string) {
	parts = strings.Split(cause, "/")
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // a part that was never escaped matches no order
	}
	if len(parts) < 2 {
		return "", nil
	}
	return parts[0], append(parts[1:], "")
}

// sides parts the keys that a decision names into the books' records and the movers.
func (d *Decision) sides() (targets []target, movers []string) {
	for _, name := range append([]string{d.Key}, d.With...) {
		switch what, parts := splitKey(name); what {
		case "payment", "refunded", "pair":
			targets = append(targets, target{orderID: parts[0]})
		case "refund":
			targets = append(targets, target{orderID: parts[0], refundID: parts[1]})
		case "payout":
			targets = append(targets, target{payout: name})
		default:
			movers = append(movers, name)
		}
	}
	return targets, movers
}

// openHandPairs reads the decisions to pair that no earlier day has carried out.
func (r *run) openHandPairs() {
	h := &r.pairing.hand
	h.targets, h.homes = map[string][]target{}, map[string]bool{}
	for _, d := range r.options.Decisions {
		if d.Action != Pair || r.rulings[d.Key].isOf(&d) || r.rulings[d.Key].hasPaired(&d) {
			continue
		}
		targets, movers := d.sides()
		for _, mover := range movers {
			for _, to := range targets {
				if !slices.Contains(h.targets[mover], to) {
					h.targets[mover] = append(h.targets[mover], to)
				}
			}
			if what, parts := splitKey(mover); what == "line" && targets != nil {
				h.homes[parts[0]] = true
			}
		}
	}
}

// moverOf gives the key under which a line moves: its own, or that of the payment that it refunds.
func (h *handPairs) moverOf(orderID string, line *entry) string {
	if !h.homes[orderID] {
		return ""
	}
	for _, name := range []string{lineKey("line", orderID, line), key("line", orderID, line.Account, line.TransactionID)} {
		if h.targets[name] != nil {
			return name
		}
	}
	return ""
}

func (h *handPairs) moves(orderID string, line *entry) bool {
	return len(h.homes) > 0 && h.moverOf(orderID, line) != ""
}

// owners gives the orders that a person paired the mover with.
func (h *handPairs) owners(mover string, d *directory) (orders []listing) {
	for _, to := range h.targets[mover] {
		if order, _ := d.named(to.orderID); to.payout == "" {
			order.orderID = to.orderID
			orders = append(orders, order)
		}
	}
	return orders
}

// claim marks a line that a person paired, and gives its orders.
func (h *handPairs) claim(line *heldLine, d *directory) []claimant {
	orderID := orderIDOf(line.home)
	mover := h.moverOf(orderID, &line.entry)
	owners := h.owners(mover, d)
	switch {
	case owners == nil:
		return nil
	case mover != lineKey("line", orderID, &line.entry):
		return claimantsOf(owners[:1])
	}
	line.Paired, line.mover = true, mover
	if refundID := h.targets[mover][0].refundID; refundID != "" && !line.isPayment() {
		line.RefundID = refundID
	}
	return claimantsOf(owners)
}

// pairsPayout reports whether a person paired the credit with the payout.
func (h *handPairs) pairsPayout(credit *bankLine, p *payout) bool {
	return slices.Contains(h.targets[credit.Key], target{payout: p.Key})
}
