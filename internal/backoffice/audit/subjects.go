package audit

import (
	"fmt"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// subject is a table of balances with the append-only table that explains them.
type subject struct {
	name      string
	flowTable string
	flow      string      // selects id, name, unit and a signed amount
	balances  string      // selects name, unit and amount
	brakes    bool        // a difference freezes a user's wallet
	title     text.Phrase // of the alert
	format    func(amount int64, unit string) string
	ticket    func(first difference) tickets.Ticket
}

// The effect of each kind is stated here a second time on purpose: an audit does not borrow from what it checks.
var stock = subject{
	name: "stock", flowTable: "stock_flow",
	flow: `
		SELECT id, sku AS name, unit COLLATE "C", quantity * sign AS amount FROM stock_flow JOIN (VALUES
			('ADJUST', 'available', 1),
			('RESERVE', 'available', -1), ('RESERVE', 'locked', 1),
			('CONFIRM', 'locked', -1), ('CONFIRM', 'sold', 1),
			('RELEASE', 'locked', -1), ('RELEASE', 'available', 1),
			('RETURN', 'sold', -1), ('RETURN', 'available', 1)) AS effect (kind, unit, sign) USING (kind)`,
	balances: `
		SELECT sku AS name, unit COLLATE "C", amount
		FROM stock, LATERAL (VALUES ('available', available), ('locked', locked), ('sold', sold)) AS level (unit, amount)`,
	title:  text.StockDiffers,
	format: func(amount int64, _ string) string { return fmt.Sprint(amount) },
	ticket: func(d difference) tickets.Ticket {
		return tickets.Ticket{Kind: kinds.StockBalanceMismatch, SKU: d.Name}
	},
}

var wallets = subject{
	name: "wallets", flowTable: "wallet_entries", brakes: true,
	flow:     `SELECT id, holder AS name, currency AS unit, amount FROM wallet_entries`,
	balances: `SELECT holder AS name, currency AS unit, amount FROM wallet_balances`,
	title:    text.WalletDiffers,
	format:   money.Format,
	ticket: func(d difference) tickets.Ticket {
		gap := d.Closing - d.Opening - d.Flow
		return tickets.Ticket{Kind: kinds.WalletBalanceMismatch, Amount: max(gap, -gap), Currency: d.Unit}
	},
}

// cause is that of the ticket for a SKU or holder.
func (s subject) cause(name string) string { return "audit/" + s.name + "/" + name }

func (s subject) describe(d difference) string {
	return fmt.Sprintf("%s, %s: opening %s and flow %s make %s, but the balance is %s.", d.Name, d.Unit,
		s.format(d.Opening, d.Unit), s.format(d.Flow, d.Unit), s.format(d.Opening+d.Flow, d.Unit), s.format(d.Closing, d.Unit))
}
