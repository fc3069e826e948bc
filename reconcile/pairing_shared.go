package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// One payment may be for several orders. They then share its transaction id, and only the books can say whose each refund is.

// refundClaim is a refund that an order's books show, and whose line may be among the strays.
type refundClaim struct {
	claimant
	refundID string // empty for a refunded figure
}

func compareClaimants(a, b claimant) int { return strings.Compare(a.orderID, b.orderID) }

func compareRefundClaims(a, b refundClaim) int {
	return cmp.Or(compareClaimants(a.claimant, b.claimant), strings.Compare(a.refundID, b.refundID))
}

// mayShowRefund reports whether the order's books have the refund, or are of a kind that would not show it.
func (w *worker) mayShowRefund(line *entry) bool {
	if w.options.Books.Refunds {
		return slices.ContainsFunc(w.rows.refunds, func(refund entry) bool { return refund.RefundID == line.RefundID })
	}
	return !w.refundsInColumn || slices.ContainsFunc(w.rows.exported, func(row orderRow) bool { return row.refunded == line.Amount })
}

// claimRefunds adds, to the order's claim on a transaction, its refunds that no earlier day has paired.
func (w *worker) claimRefunds(key, transactionID string) {
	add := func(refundID string, amount int64) {
		*pack[packedMoney](w.lane.to[clues], transactionID, key, refundID) = packedMoney{packedHead: newHead(tableClaims, uint8(LineRefund), key, 0), amount: amount}
	}
	rows, figure := &w.rows, w.rows.sale.Refunded
	for _, refund := range rows.refunds {
		if refund.refundStatus() == RefundPending || refund.Day >= w.first {
			add(refund.RefundID, refund.Amount)
		}
	}
	if c := rows.carried; c != nil {
		for _, refund := range c.Refunds {
			if i, given := findRefund(rows.refunds, refund.RefundID); refund.Lacking && (!given || rows.refunds[i].refundStatus() != RefundPending && rows.refunds[i].Day < w.first) {
				add(refund.RefundID, refund.Amount)
			}
		}
		if len(rows.exported) == 0 {
			figure = c.Refunded
		}
		figure -= c.PaidBack.Amount
		for _, line := range c.Lines {
			if line.Own && line.lineKind() == LineRefund {
				figure -= line.Amount
			}
		}
	}
	if figure > 0 {
		add("", figure)
	}
}

// ownersOfPayment gives all the claimants if the line pays them all, or else the only one of its amount.
func ownersOfPayment(line *entry, claimants []claimant) []claimant {
	if dueOf(claimants) == line.Amount {
		return claimants
	}
	if fitting := slices.DeleteFunc(slices.Clone(claimants), func(c claimant) bool { return c.due != line.Amount }); len(fitting) == 1 {
		return fitting
	}
	return nil
}

// ownersOfRefund gives the orders that the first of the lines refunds, and takes its amount off their claims.
func ownersOfRefund(lines []heldLine, claims []refundClaim) (owners []claimant) {
	line := &lines[0]
	open := func(fits func(*refundClaim) bool) (found []*refundClaim, sum int64) {
		for i := range claims {
			if c := &claims[i]; c.due > 0 && fits(c) {
				found, sum = append(found, c), sum+c.due
			}
		}
		return found, sum
	}
	numbered, _ := open(func(c *refundClaim) bool { return c.refundID != "" && c.refundID == line.RefundID })
	equal, _ := open(func(c *refundClaim) bool { return c.due == line.Amount })
	larger, _ := open(func(c *refundClaim) bool { return c.due > line.Amount })
	all, sum := open(func(*refundClaim) bool { return true })
	alike := 0
	for i := range lines {
		alike += int(bit(lines[i].Code == line.Code && lines[i].Amount == line.Amount))
	}
	var chosen []*refundClaim
	switch {
	case numbered != nil:
		chosen = numbered
	case equal != nil && len(equal) <= alike: // each has a line, so it is no guess
		chosen = equal[:1]
	case sum == line.Amount || len(all) == 1:
		chosen = all
	case equal == nil && len(larger) == 1:
		chosen = larger
	}
	for _, c := range chosen {
		if owners = append(owners, c.claimant); line.lineKind() == LineRefund {
			c.due -= min(c.due, line.Amount)
		}
	}
	return owners
}
